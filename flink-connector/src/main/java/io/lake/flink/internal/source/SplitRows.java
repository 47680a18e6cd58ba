package io.lake.flink.internal.source;

import io.lake.flink.internal.types.BatchDecoder;
import io.lake.flink.internal.types.RowDecoder;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.read.Split;
import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** The rows of a split, which come in the same order however they are read. */
interface SplitRows extends Closeable {
  boolean next() throws IOException;

  /** Whether {@link #next} gave no row, and returned only to let a checkpoint through. */
  default boolean isPause() {
    return false;
  }

  /** What the rows are sorted by, if they are. */
  default byte[] sortKey() {
    return new byte[0];
  }

  RowData row() throws IOException;

  /** If this is a delete, which has no {@link #row}, the datum that identifies it. */
  default @Nullable Bytes deleted() throws IOException {
    return null;
  }

  /** Reads any split, a row at a time. */
  record Merged(RowCursor reader, RowDecoder decoder) implements SplitRows {
    @Override
    public boolean next() throws IOException {
      return reader.next();
    }

    @Override
    public RowData row() throws IOException {
      return decoder.decode(reader.row());
    }

    @Override
    public @Nullable Bytes deleted() throws IOException {
      return reader.isDelete() ? reader.row() : null;
    }

    @Override
    public void close() throws IOException {
      reader.close();
    }
  }

  /** Reads what {@link Split#openBatches} gives, in which there are no deletes. */
  final class Batched implements SplitRows {
    private final ColumnBatches batches;
    private final BatchDecoder decoder;
    private RowData[] rows = new RowData[0];
    private int position;

    Batched(ColumnBatches batches, BatchDecoder decoder) {
      this.batches = batches;
      this.decoder = decoder;
    }

    @Override
    public boolean next() throws IOException {
      if (++position >= rows.length) {
        int count = batches.next();
        if (count == 0) {
          return false;
        }
        rows = decoder.decode(batches, count);
        position = 0;
      }
      return true;
    }

    @Override
    public RowData row() {
      return rows[position];
    }

    @Override
    public void close() throws IOException {
      batches.close();
    }
  }
}
