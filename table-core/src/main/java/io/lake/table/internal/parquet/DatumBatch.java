package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.util.Arrays;

/**
 * Avro rows side by side in one array, so that they can be split into columns a column at a time.
 */
public final class DatumBatch {
  static final int MOST_ROWS = 256;
  private static final int MOST_BYTES = 32 << 10;

  /** Lets a number be read with one load of eight bytes, wherever it is. */
  private static final int PADDING = Long.BYTES;

  private final DatumOutput content = new DatumOutput(0);

  /** Where each row's next field starts. */
  final int[] positions = new int[MOST_ROWS];

  private final int[] ends = new int[MOST_ROWS];
  int count;

  public void add(Bytes datum) {
    int start = content.reserve(datum.length() + PADDING);
    System.arraycopy(datum.array(), datum.offset(), content.array(), start, datum.length());
    content.truncate(start + datum.length());
    positions[count] = start;
    ends[count++] = content.size();
  }

  public boolean isFull() {
    return count == MOST_ROWS || content.size() >= MOST_BYTES;
  }

  byte[] array() {
    return content.array();
  }

  int bytes() {
    return content.size();
  }

  /** Points the input at a row's next field. */
  DatumInput read(int row, DatumInput in) {
    return in.reset(content.array(), positions[row], ends[row] - positions[row]);
  }

  /** Empties the batch, once every field has been read. */
  void finish() {
    if (!Arrays.equals(positions, 0, count, ends, 0, count)) {
      throw new MalformedDataException("a row does not end with its last column");
    }
    content.clear();
    count = 0;
  }
}
