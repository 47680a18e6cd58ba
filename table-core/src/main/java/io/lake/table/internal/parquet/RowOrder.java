package io.lake.table.internal.parquet;

import java.util.Arrays;
import java.util.List;
import org.apache.parquet.format.ConvertedType;

/**
 * Sorts rows by some columns that are not nested, in the order of Parquet's statistics.
 *
 * <p>A value is cut into <em>digits</em> of 64 bits. Rows are sorted by one digit at a time, packed
 * into longs with their numbers, and only those that tie go on to the next digit.
 */
final class RowOrder {
  static final int BYTES_PER_ROW = Integer.BYTES + 2 * Long.BYTES;

  // Many rows are sorted in two counting passes, which is faster than comparing them.
  private static final int FEWEST_COUNTED = 1024;
  private static final int RADIX_BITS = 11;

  /** A digit of a string is seven bytes, and then how many it has left, up to eight. */
  private static final int DIGIT_BYTES = 7;

  /** Bounds the recursion. Strings that agree this far count as equal. */
  private static final int MOST_DIGITS = 64;

  private final List<IndexedColumn> columns;
  private final int[] order;
  private final long[] packed;
  private final long[] spare;
  private final int rowBits;

  private RowOrder(List<IndexedColumn> columns, int rows) {
    this.columns = columns;
    this.order = new int[rows];
    this.packed = new long[columns.isEmpty() ? 0 : rows];
    this.spare = new long[packed.length];
    this.rowBits = Binary.bitWidth(rows);
    Arrays.setAll(order, row -> row);
  }

  /** The numbers of the rows, least first. Equal rows keep their order. */
  static int[] of(List<IndexedColumn> columns, int rows) {
    RowOrder sorter = new RowOrder(columns, rows);
    sorter.sort(0, rows, 0, 0);
    return sorter.order;
  }

  private void sort(int from, int to, int column, int depth) {
    if (to - from < 2 || column == columns.size()) {
      return;
    }
    IndexedColumn values = columns.get(column);
    long least = Long.MAX_VALUE;
    long greatest = Long.MIN_VALUE;
    for (int i = from; i < to; i++) {
      long digit = digit(values, order[i], depth);
      packed[i] = digit;
      least = Math.min(least, digit);
      greatest = Math.max(greatest, digit);
    }
    if (least == greatest) {
      boolean goesOn = isString(values) && (least & 0xFF) > DIGIT_BYTES && depth + 1 < MOST_DIGITS;
      sort(from, to, goesOn ? column : column + 1, goesOn ? depth + 1 : 0);
      return;
    }
    // The digit's low bits may be left out. Ties then look at it again.
    boolean counted = to - from >= FEWEST_COUNTED;
    int bits = counted ? 2 * RADIX_BITS : Long.SIZE - 1 - rowBits;
    int dropped = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(greatest - least) - bits);
    for (int i = from; i < to; i++) {
      packed[i] = (packed[i] - least) >>> dropped << rowBits | order[i];
    }
    if (counted) {
      distribute(packed, spare, from, to, rowBits);
      distribute(spare, packed, from, to, rowBits + RADIX_BITS);
    } else {
      Arrays.sort(packed, from, to);
    }
    for (int start = from, end; start < to; start = end) {
      long digit = packed[start] >>> rowBits;
      for (end = start; end < to && packed[end] >>> rowBits == digit; end++) {
        order[end] = (int) (packed[end] & ((1L << rowBits) - 1));
      }
      if (end - start > 1) {
        sort(start, end, column, depth);
      }
    }
  }

  /** One stable pass of a radix sort, by the bits from {@code shift} on. */
  private static void distribute(long[] source, long[] target, int from, int to, int shift) {
    int mask = (1 << RADIX_BITS) - 1;
    int[] next = new int[mask + 2];
    next[0] = from;
    for (int i = from; i < to; i++) {
      next[((int) (source[i] >>> shift) & mask) + 1]++;
    }
    for (int bucket = 1; bucket <= mask; bucket++) {
      next[bucket] += next[bucket - 1];
    }
    for (int i = from; i < to; i++) {
      target[next[(int) (source[i] >>> shift) & mask]++] = source[i];
    }
  }

  private static boolean isString(IndexedColumn values) {
    return switch (values.source.column.element().getType()) {
      case INT32, INT64, FLOAT, DOUBLE -> false;
      default -> true;
    };
  }

  /** Digits compare as signed numbers. A null comes first. */
  private static long digit(IndexedColumn values, int row, int depth) {
    int start = values.start(row);
    if (start < 0) {
      return Long.MIN_VALUE;
    }
    byte[] data = values.source.plain.array();
    return switch (values.source.column.element().getType()) {
      case INT32 -> Binary.intAt(data, start);
      case INT64 -> Binary.longAt(data, start);
      case FLOAT -> ofReal(Binary.intAt(data, start));
      case DOUBLE -> ofReal(Binary.longAt(data, start));
      default -> ofString(values.source, start, depth);
    };
  }

  /** Takes IEEE 754's bits, extended with their sign. */
  private static long ofReal(long bits) {
    return bits ^ (bits >> 63 & Long.MAX_VALUE);
  }

  private static long ofString(PlainColumn column, int start, int depth) {
    byte[] data = column.plain.array();
    int end = start + column.lengthAt(data, start);
    int at = start + (column.width > 0 ? 0 : Integer.BYTES) + depth * DIGIT_BYTES;
    long digit = Math.min(end - at, DIGIT_BYTES + 1);
    for (int i = 0; i < DIGIT_BYTES && at + i < end; i++) {
      digit |= (data[at + i] & 0xFFL) << (Byte.SIZE * (DIGIT_BYTES - i));
    }
    boolean signed =
        depth == 0 && column.column.element().getConverted_type() == ConvertedType.DECIMAL;
    return signed ? digit : digit ^ Long.MIN_VALUE;
  }
}
