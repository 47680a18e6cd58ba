package io.lake.flink.internal.types;

import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.stream.LongStream;
import org.apache.flink.table.data.DecimalData;

/** Flink's decimals to and from Avro's big-endian two's complement, never rounding. */
final class Decimals {
  private static final int COMPACT_DIGITS = 18;
  private static final long[] POWERS_OF_TEN =
      LongStream.iterate(1, power -> power * 10).limit(COMPACT_DIGITS + 1).toArray();

  private Decimals() {}

  static void write(DecimalData value, ValueLayout layout, DatumOutput out) {
    if (!value.isCompact() || value.scale() != layout.scale) {
      writeLarge(value.toBigDecimal(), layout, out);
      return;
    }
    long unscaled = value.toUnscaledLong();
    if (layout.precision <= COMPACT_DIGITS && !fits(unscaled, layout)) {
      throw layout.doesNotFit(value);
    }
    int size = layout.size;
    if (size == ValueLayout.VARIABLE) {
      size = (Long.SIZE - Long.numberOfLeadingZeros(unscaled ^ (unscaled >> 63))) / 8 + 1;
      out.writeLong(size);
    }
    int start = out.reserve(size);
    byte[] target = out.array();
    for (int i = start + size - 1; i >= start; i--) {
      target[i] = (byte) unscaled;
      unscaled >>= 8;
    }
  }

  static DecimalData read(DatumInput in, ValueLayout layout) {
    int size = layout.size == ValueLayout.VARIABLE ? in.readInt() : layout.size;
    int start = in.skip(size);
    byte[] source = in.array();
    if (size == 0) {
      throw new MalformedDataException(
          "a decimal in column " + Text.quote(layout.column) + " has no bytes");
    }
    if (size <= Long.BYTES && layout.precision <= COMPACT_DIGITS) {
      long unscaled = source[start];
      for (int i = start + 1; i < start + size; i++) {
        unscaled = (unscaled << 8) | (source[i] & 0xFF);
      }
      if (!fits(unscaled, layout)) {
        throw layout.doesNotFit(BigDecimal.valueOf(unscaled, layout.scale));
      }
      return DecimalData.fromUnscaledLong(unscaled, layout.precision, layout.scale);
    }
    BigInteger unscaled = new BigInteger(source, start, size);
    if (unscaled.bitLength() >= 2 * Long.SIZE) {
      throw layout.doesNotFit("a number of " + size + " bytes");
    }
    BigDecimal number = new BigDecimal(unscaled, layout.scale);
    DecimalData value = DecimalData.fromBigDecimal(number, layout.precision, layout.scale);
    if (value == null) {
      throw layout.doesNotFit(number);
    }
    return value;
  }

  private static void writeLarge(BigDecimal value, ValueLayout layout, DatumOutput out) {
    BigDecimal scaled;
    try {
      scaled = value.setScale(layout.scale);
    } catch (ArithmeticException e) {
      throw layout.doesNotFit(value);
    }
    if (scaled.precision() > layout.precision) {
      throw layout.doesNotFit(value);
    }
    byte[] digits = scaled.unscaledValue().toByteArray();
    if (layout.size == ValueLayout.VARIABLE) {
      out.writeLong(digits.length);
    }
    for (int i = digits.length; i < layout.size; i++) {
      out.writeByte(digits[0] >> 7);
    }
    out.writeRaw(digits);
  }

  private static boolean fits(long unscaled, ValueLayout layout) {
    long limit = POWERS_OF_TEN[layout.precision];
    return unscaled > -limit && unscaled < limit;
  }
}
