package io.lake.replicate.mysql;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads the log's dates and times as MySQL's text of them. The library's own values lose zero
 * dates, microseconds and negative times.
 */
final class LoggedTimes {
  private static final int[] MICROS_PER_UNIT = {0, 10_000, 100, 1};

  private LoggedTimes() {}

  /** Returns null, having read nothing, if the type is no date or time. */
  static @Nullable String read(ColumnType type, int digits, ByteArrayInputStream in)
      throws IOException {
    int fractionBytes = (digits + 1) / 2;
    return switch (type) {
      case YEAR -> {
        int year = in.read();
        yield Integer.toString(year == 0 ? 0 : 1900 + year);
      }
      case DATE -> {
        int date = in.readInteger(3);
        yield date(date >> 9, (date >> 5) & 15, date & 31);
      }
      case DATETIME_V2 -> {
        long packed = bigEndian(in, 5) - (1L << 39);
        long months = packed >> 22;
        yield date(months / 13, months % 13, (packed >> 17) & 31)
            + " "
            + time(packed & 0x1FFFF)
            + fraction(bigEndian(in, fractionBytes), digits);
      }
      case TIMESTAMP_V2 -> {
        long seconds = bigEndian(in, 4);
        LocalDateTime time = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
        yield (seconds == 0 ? date(0, 0, 0) : time.toLocalDate())
            + " "
            + time((time.getHour() << 12) | (time.getMinute() << 6) | time.getSecond())
            + fraction(bigEndian(in, fractionBytes), digits);
      }
      case TIME_V2 -> {
        int shift = Byte.SIZE * fractionBytes;
        long signed = bigEndian(in, 3 + fractionBytes) - (1L << (23 + shift));
        long size = Math.abs(signed);
        yield (signed < 0 ? "-" : "")
            + time(size >> shift)
            + fraction(size & ((1L << shift) - 1), digits);
      }
      default -> null;
    };
  }

  private static String date(long year, long month, long day) {
    return padded(year, 4) + "-" + padded(month, 2) + "-" + padded(day, 2);
  }

  private static String time(long packed) {
    return padded(packed >> 12, 2)
        + ":"
        + padded((packed >> 6) & 63, 2)
        + ":"
        + padded(packed & 63, 2);
  }

  private static String fraction(long units, int digits) {
    return digits == 0
        ? ""
        : "." + padded(units * MICROS_PER_UNIT[(digits + 1) / 2], 6).substring(0, digits);
  }

  private static String padded(long number, int digits) {
    return StringUtils.leftPad(Long.toString(number), digits, '0');
  }

  private static long bigEndian(ByteArrayInputStream in, int bytes) throws IOException {
    long value = 0;
    for (int i = 0; i < bytes; i++) {
      value = (value << Byte.SIZE) | in.read();
    }
    return value;
  }
}
