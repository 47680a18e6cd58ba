package io.lake.table.spi.data;

import java.io.Closeable;
import java.io.IOException;

/** Rows read a batch at a time, column by column. */
public interface ColumnBatches extends Closeable {
  /** One column's values for the rows of a batch, in Avro's encoding with no union branch. */
  interface Column {
    /** The entry of a row that holds a null. */
    int NULL = -1;

    /** The entry of a row whose value is the next one in {@link #values()}. */
    int INLINE = -2;

    /** {@link #NULL}, {@link #INLINE}, or an index into the dictionary. */
    int entry(int row);

    /** The values that are not in the dictionary, one after another. */
    Bytes values();

    /** Whether the dictionary differs from that of the batch before. */
    boolean hasNewDictionary();

    int dictionarySize();

    /** Valid until the next call. */
    Bytes dictionaryValue(int index);
  }

  /** Moves to the next batch and returns its number of rows, which is 0 at the end. */
  int next() throws IOException;

  /** By position in the read schema; valid until the next batch. */
  Column column(int index);
}
