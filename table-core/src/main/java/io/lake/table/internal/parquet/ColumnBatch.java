package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.data.DatumOutput;
import java.util.Arrays;

/** One column's values for some consecutive rows, in Avro's encoding with no union branch. */
public final class ColumnBatch implements ColumnBatches.Column {

  final int[] entries;
  final DatumOutput values = new DatumOutput();
  private final Bytes view = new Bytes();
  private byte[] dictionary = new byte[0];
  private int[] dictionaryOffsets = {0};
  private boolean newDictionary;

  /** Starts out as nulls. */
  ColumnBatch(int capacity) {
    entries = new int[capacity];
    Arrays.fill(entries, NULL);
  }

  @Override
  public int entry(int row) {
    return entries[row];
  }

  @Override
  public Bytes values() {
    return values.view(new Bytes());
  }

  @Override
  public boolean hasNewDictionary() {
    return newDictionary;
  }

  @Override
  public int dictionarySize() {
    return dictionaryOffsets.length - 1;
  }

  @Override
  public Bytes dictionaryValue(int index) {
    int start = dictionaryOffsets[index];
    return view.set(dictionary, start, dictionaryOffsets[index + 1] - start);
  }

  /** Each dictionary has its own array of offsets. */
  void setDictionary(byte[] content, int[] offsets) {
    newDictionary = offsets != dictionaryOffsets;
    dictionary = content;
    dictionaryOffsets = offsets;
  }
}
