package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;

/** Collects a column chunk's min and max statistics, in the sort order of the column's type. */
final class BoundsBuilder {
  private static final int LONGEST = 256;

  private final Type type;
  private final int width;
  private final boolean decimal;
  private final Bytes low = new Bytes();
  private final Bytes high = new Bytes();
  private final Bytes value = new Bytes();
  private long leastInteger = Long.MAX_VALUE;
  private long greatestInteger = Long.MIN_VALUE;
  private double leastReal = Double.POSITIVE_INFINITY;
  private double greatestReal = Double.NEGATIVE_INFINITY;
  private boolean empty = true;

  BoundsBuilder(SchemaNode column) {
    this.type = column.element().getType();
    this.width = column.width();
    this.decimal = column.element().getConverted_type() == ConvertedType.DECIMAL;
  }

  /** Takes all that another has taken. */
  void add(BoundsBuilder other) {
    if (other.empty) {
      return;
    }
    leastInteger = Math.min(leastInteger, other.leastInteger);
    greatestInteger = Math.max(greatestInteger, other.greatestInteger);
    leastReal = Math.min(leastReal, other.leastReal);
    greatestReal = Math.max(greatestReal, other.greatestReal);
    if (empty || compare(other.low, low) < 0) {
      low.set(other.low.array(), 0, other.low.length());
    }
    if (empty || compare(other.high, high) > 0) {
      high.set(other.high.array(), 0, other.high.length());
    }
    empty = false;
  }

  /** Takes values in plain encoding, but booleans as a byte each. */
  void add(byte[] plain, int count) {
    if (count == 0) {
      return;
    }
    switch (type) {
      case BOOLEAN, INT32, INT64 -> addIntegers(plain, count);
      case FLOAT, DOUBLE -> addReals(plain, count);
      default -> addBinaries(plain, count);
    }
    empty = false;
  }

  private void addIntegers(byte[] plain, int count) {
    long least = leastInteger;
    long greatest = greatestInteger;
    for (int i = 0; i < count; i++) {
      long next =
          width == 8
              ? Binary.longAt(plain, i * 8)
              : width == 4 ? Binary.intAt(plain, i * 4) : plain[i];
      least = Math.min(least, next);
      greatest = Math.max(greatest, next);
    }
    leastInteger = least;
    greatestInteger = greatest;
  }

  private void addReals(byte[] plain, int count) {
    for (int i = 0; i < count; i++) {
      double next =
          width == 8
              ? Double.longBitsToDouble(Binary.longAt(plain, i * 8))
              : Float.intBitsToFloat(Binary.intAt(plain, i * 4));
      if (!(next >= leastReal && next <= greatestReal)) {
        leastReal = Math.min(leastReal, next);
        greatestReal = Math.max(greatestReal, next);
      }
    }
  }

  private void addBinaries(byte[] plain, int count) {
    int at = 0;
    for (int i = 0; i < count; i++) {
      int length = width;
      if (width == 0) {
        length = Binary.intAt(plain, at);
        at += Integer.BYTES;
      }
      value.set(plain, at, length);
      boolean first = empty && i == 0;
      if (first || compare(value, low) < 0) {
        low.set(plain, at, length);
      }
      if (first || compare(value, high) > 0) {
        high.set(plain, at, length);
      }
      at += length;
    }
    detach(low);
    detach(high);
  }

  /**
   * Copies a bound out of its page. Of a long one, a byte more than is stored shows that it is cut.
   */
  private void detach(Bytes bound) {
    int length = decimal ? bound.length() : Math.min(bound.length(), LONGEST + 1);
    bound.set(
        Arrays.copyOfRange(bound.array(), bound.offset(), bound.offset() + length), 0, length);
  }

  private int compare(Bytes a, Bytes b) {
    if (a.length() == 0 || b.length() == 0) {
      return a.length() - b.length();
    }
    byte firstOfA = a.array()[a.offset()];
    byte firstOfB = b.array()[b.offset()];
    if (decimal && width == 0) {
      return new BigInteger(a.copy()).compareTo(new BigInteger(b.copy()));
    }
    if (firstOfA != firstOfB) {
      return decimal ? firstOfA - firstOfB : Byte.compareUnsigned(firstOfA, firstOfB);
    }
    return Arrays.compareUnsigned(a.array(), a.offset(), a.end(), b.array(), b.offset(), b.end());
  }

  Statistics toStatistics(long nulls) {
    Statistics statistics = new Statistics().setNull_count(nulls);
    // Engines disagree on where NaN sorts, so no bounds are safe for a chunk that holds one.
    if (empty || Double.isNaN(leastReal)) {
      return statistics;
    }
    return switch (type) {
      case BOOLEAN, INT32, INT64 ->
          statistics.setMin_value(plain(leastInteger)).setMax_value(plain(greatestInteger));
      case FLOAT, DOUBLE ->
          statistics
              .setMin_value(plainReal(leastReal == 0 ? -0.0 : leastReal))
              .setMax_value(plainReal(greatestReal == 0 ? 0.0 : greatestReal));
      default -> withBinaryBounds(statistics);
    };
  }

  private byte[] plainReal(double real) {
    return plain(width == 8 ? Double.doubleToLongBits(real) : Float.floatToIntBits((float) real));
  }

  private byte[] plain(long bits) {
    return Arrays.copyOf(
        ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(bits).array(),
        width);
  }

  /** Long values are cut so that they still enclose the chunk, and text stays valid UTF-8. */
  private Statistics withBinaryBounds(Statistics statistics) {
    byte[] min = low.copy();
    byte[] max = high.copy();
    if (Math.max(min.length, max.length) > LONGEST && (decimal || width > 0)) {
      return statistics;
    }
    if (min.length > LONGEST) {
      int length = LONGEST;
      while (length > 0 && (min[length] & 0xC0) == 0x80) {
        length--;
      }
      min = Arrays.copyOf(min, length);
    }
    if (max.length > LONGEST) {
      int last = LONGEST - 1;
      while (last >= 0 && (max[last] & 0xFF) >= 0x7F) {
        last--;
      }
      if (last < 0) {
        return statistics;
      }
      max = Arrays.copyOf(max, last + 1);
      max[last]++;
    }
    return statistics
        .setMin_value(min)
        .setMax_value(max)
        .setIs_min_value_exact(min.length == low.length())
        .setIs_max_value_exact(max.length == high.length());
  }
}
