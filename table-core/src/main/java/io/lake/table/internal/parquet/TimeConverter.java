package io.lake.table.internal.parquet;

import io.lake.table.internal.parquet.LeafType.Meaning;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import java.math.BigInteger;
import org.apache.avro.Schema;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/**
 * Reads dates, times and timestamps in the unit asked for. It refuses a value that would change.
 */
final class TimeConverter implements Converter {
  private static final long JULIAN_DAY_OF_EPOCH = 2_440_588;

  private final SchemaNode column;
  private final Type physical;
  private final long multiplier;
  private final long divisor;
  private final long unitsPerDay;
  private final long earliest;
  private final boolean timeOfDay;

  /** Null if the target is no type for these values. A bare number gets them as they are stored. */
  static @Nullable Converter of(LeafType source, Schema target, SparkCalendar calendar) {
    String logical = LeafType.logicalName(target);
    int digits =
        logical.endsWith("-millis")
            ? 3
            : logical.endsWith("-micros") ? 6 : logical.endsWith("-nanos") ? 9 : source.scale();
    boolean fits;
    if (logical.isEmpty()) {
      fits =
          target.getType() == Schema.Type.LONG
              || (target.getType() == Schema.Type.INT && source.physical() == Type.INT32);
    } else if (source.meaning() == Meaning.DATE) {
      fits = logical.equals("date");
    } else {
      fits =
          (source.meaning() == Meaning.TIME
                  ? logical.startsWith("time-")
                  : logical.contains("timestamp-"))
              && digits >= Math.min(source.scale(), 6);
    }
    return fits ? new TimeConverter(source, digits, calendar) : null;
  }

  private TimeConverter(LeafType source, int digits, SparkCalendar calendar) {
    column = source.node();
    physical = source.physical();
    multiplier = tenToThe(digits - source.scale());
    divisor = tenToThe(source.scale() - digits);
    unitsPerDay = 86_400 * tenToThe(digits);
    timeOfDay = source.meaning() == Meaning.TIME;
    boolean legacy = physical == Type.INT96 ? calendar.legacyInt96() : calendar.legacy();
    if (legacy && source.meaning() == Meaning.DATE) {
      earliest = SparkCalendar.FIRST_SAFE_DAY.toEpochDay();
    } else if (legacy && source.meaning() == Meaning.INSTANT) {
      earliest = SparkCalendar.FIRST_SAFE_INSTANT.getEpochSecond() * tenToThe(digits);
    } else {
      earliest = Long.MIN_VALUE;
    }
  }

  private static long tenToThe(int exponent) {
    return BigInteger.TEN.pow(Math.max(exponent, 0)).longValueExact();
  }

  @Override
  public void convert(DatumInput plain, DatumOutput avro) {
    long value = physical == Type.INT32 ? plain.readFixedInt() : plain.readFixedLong();
    if (divisor != 1) {
      if (value % divisor != 0) {
        throw column.unsupported(
            "holds a time with nanoseconds, but only microseconds can be kept");
      }
      value /= divisor;
    }
    try {
      value = Math.multiplyExact(value, multiplier);
      if (physical == Type.INT96) {
        value =
            Math.addExact(
                value, Math.multiplyExact(plain.readFixedInt() - JULIAN_DAY_OF_EPOCH, unitsPerDay));
      }
    } catch (ArithmeticException e) {
      throw column.unsupported("holds a time too far from 1970 to be kept");
    }
    if (value < earliest) {
      throw SparkCalendar.refusal(
          column.path().get(0),
          "Parquet column " + column.label(),
          physical == Type.INT96
              ? "parquet.int96RebaseModeInWrite"
              : "parquet.datetimeRebaseModeInWrite");
    }
    if (timeOfDay && (value < 0 || value >= unitsPerDay)) {
      throw column.unsupported("holds a time of day that is negative, or 24:00 or later");
    }
    avro.writeLong(value);
  }
}
