package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;

/** One column's values for the picked rows of a batch, in Avro's encoding with no union branch. */
public final class ColumnBatch implements ColumnBatches.Column {
  final int[] entries = new int[Picks.MOST_ROWS];
  final DatumOutput values = new DatumOutput();
  private final Bytes view = new Bytes();
  private final DatumOutput dictionary = new DatumOutput(0);
  private int[] dictionaryOffsets = {0};
  private Dictionary source = Dictionary.NONE;
  private boolean newDictionary;

  /** Starts a batch that is filled value by value. */
  public void clear() {
    values.clear();
    newDictionary = false;
  }

  /** Gives a row its value, after the rows before it. A negative start is a null. */
  public void set(int row, byte[] array, int start, int end) {
    entries[row] = start < 0 ? NULL : INLINE;
    if (start >= 0) {
      values.writeRaw(array, start, end - start);
    }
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
    return view.set(dictionary.array(), start, dictionaryOffsets[index + 1] - start);
  }

  void setDictionary(Dictionary current, Converter converter) {
    newDictionary = current != source;
    if (newDictionary) {
      source = current;
      dictionary.clear();
      dictionaryOffsets = new int[current.size() + 1];
      DatumInput plain = new DatumInput().reset(Bytes.of(current.plain));
      for (int i = 1; i < dictionaryOffsets.length; i++) {
        converter.convert(plain, dictionary);
        Limits.checkBytes("dictionary", dictionary.size());
        dictionaryOffsets[i] = dictionary.size();
      }
    }
  }
}
