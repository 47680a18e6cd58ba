package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas;
import org.apache.avro.Schema;

/**
 * Moves one top-level field that is not nested from each row of a batch into its column. Each type
 * has a tight loop, in which no row waits for the one before.
 */
final class FlatShredder {
  private static final int NOT_NULLABLE = -1;
  private static final long CONTINUATION_BITS = 0x8080808080808080L;

  private final PlainColumn column;

  /** The byte of the union branch that holds a value. */
  private final int valueTag;

  private final DatumInput in = new DatumInput();

  FlatShredder(Schema type, PlainColumn column) {
    this.column = column;
    this.valueTag = type.isUnion() ? Schemas.valueBranch(type) << 1 : NOT_NULLABLE;
  }

  /**
   * @param present scratch, for the numbers of the rows that have a value
   */
  void write(DatumBatch rows, int[] present) {
    int values = readBranches(rows, present);
    switch (column.column.element().getType()) {
      case INT32, INT64 -> writeIntegers(rows, present, values);
      case BYTE_ARRAY -> writeStrings(rows, present, values);
      default -> writeFixed(rows, present, values);
    }
  }

  private int readBranches(DatumBatch rows, int[] present) {
    byte[] data = rows.array();
    int[] positions = rows.positions;
    int values = 0;
    for (int row = 0; row < rows.count; row++) {
      present[values] = row;
      values += valueTag == NOT_NULLABLE || data[positions[row]++] == valueTag ? 1 : 0;
    }
    if (values < rows.count) {
      markNulls(rows.count, present, values);
    }
    column.entries += rows.count;
    return values;
  }

  private void markNulls(int rows, int[] present, int values) {
    for (int row = 0, next = 0; row < rows; row++) {
      if (next < values && present[next] == row) {
        next++;
      } else {
        column.definitions.set(column.entries + row, 0);
      }
    }
    column.nulls += rows - values;
  }

  private void writeIntegers(DatumBatch rows, int[] present, int values) {
    byte[] data = rows.array();
    int[] positions = rows.positions;
    int width = column.width;
    int at = column.plain.reserve(values * width + Long.BYTES);
    byte[] target = column.plain.array();
    for (int i = 0; i < values; i++, at += width) {
      int row = present[i];
      long word = Binary.longAt(data, positions[row]);
      long ends = ~word & CONTINUATION_BITS;
      if (ends == 0) {
        Binary.putLong(target, at, readSlowly(rows, row));
      } else {
        Binary.putLong(target, at, numberOf(word & (ends ^ (ends - 1))));
        positions[row] += (Long.numberOfTrailingZeros(ends) + 1) / Byte.SIZE;
      }
    }
    column.plain.truncate(at);
  }

  private void writeStrings(DatumBatch rows, int[] present, int values) {
    byte[] data = rows.array();
    int[] positions = rows.positions;
    int at = column.plain.reserve(rows.bytes() + values * Integer.BYTES);
    byte[] target = column.plain.array();
    for (int i = 0; i < values; i++) {
      int row = present[i];
      long word = Binary.longAt(data, positions[row]);
      long ends = ~word & CONTINUATION_BITS;
      int length = (int) numberOf(word & (ends ^ (ends - 1)));
      int start = positions[row] + (Long.numberOfTrailingZeros(ends) + 1) / Byte.SIZE;
      Binary.putInt(target, at, length);
      System.arraycopy(data, start, target, at + Integer.BYTES, length);
      positions[row] = start + length;
      at += Integer.BYTES + length;
    }
    column.plain.truncate(at);
  }

  private void writeFixed(DatumBatch rows, int[] present, int values) {
    byte[] data = rows.array();
    int[] positions = rows.positions;
    int width = column.width;
    int at = column.plain.reserve(values * width + Long.BYTES);
    byte[] target = column.plain.array();
    for (int i = 0; i < values; i++, at += width) {
      int row = present[i];
      if (width <= Long.BYTES) {
        Binary.putLong(target, at, Binary.longAt(data, positions[row]));
      } else {
        System.arraycopy(data, positions[row], target, at, width);
      }
      positions[row] += width;
    }
    column.plain.truncate(at);
  }

  private long readSlowly(DatumBatch rows, int row) {
    long value = rows.read(row, in).readLong();
    rows.positions[row] = in.position();
    return value;
  }

  /**
   * Decodes an Avro number of at most eight bytes, by closing the gaps between its groups of bits.
   */
  private static long numberOf(long bytes) {
    long bits = (bytes & 0x007F007F007F007FL) | (bytes & 0x7F007F007F007F00L) >>> 1;
    bits = (bits & 0x00003FFF00003FFFL) | (bits & 0x3FFF00003FFF0000L) >>> 2;
    bits = (bits & 0x000000000FFFFFFFL) | (bits & 0x0FFFFFFF00000000L) >>> 4;
    return (bits >>> 1) ^ -(bits & 1);
  }
}
