package io.lake.table.spi.table;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses durations and sizes in the syntax of Flink's options. Other text causes an unchecked
 * exception.
 */
final class Quantities {
  private static final Pattern AMOUNT = Pattern.compile("(\\d+)\\s*(\\S*)");

  private Quantities() {}

  static Duration duration(String text) {
    Matcher amount = match(text);
    if (!amount.matches()) {
      return Duration.parse(text.strip());
    }
    ChronoUnit unit =
        switch (amount.group(2)) {
          case "d", "day", "days" -> ChronoUnit.DAYS;
          case "h", "hour", "hours" -> ChronoUnit.HOURS;
          case "m", "min", "minute", "minutes" -> ChronoUnit.MINUTES;
          case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
          case "", "ms", "milli", "millis", "millisecond", "milliseconds" -> ChronoUnit.MILLIS;
          case "µs", "micro", "micros", "microsecond", "microseconds" -> ChronoUnit.MICROS;
          case "ns", "nano", "nanos", "nanosecond", "nanoseconds" -> ChronoUnit.NANOS;
          default -> throw new IllegalArgumentException("Unknown unit");
        };
    return Duration.of(Long.parseLong(amount.group(1)), unit);
  }

  static long bytes(String text) {
    Matcher amount = match(text);
    if (!amount.matches()) {
      throw new IllegalArgumentException("No number");
    }
    long unit =
        switch (amount.group(2)) {
          case "", "b", "bytes" -> 1L;
          case "k", "kb", "kibibytes" -> 1L << 10;
          case "m", "mb", "mebibytes" -> 1L << 20;
          case "g", "gb", "gibibytes" -> 1L << 30;
          case "t", "tb", "tebibytes" -> 1L << 40;
          default -> throw new IllegalArgumentException("Unknown unit");
        };
    return Math.multiplyExact(Long.parseLong(amount.group(1)), unit);
  }

  private static Matcher match(String text) {
    return AMOUNT.matcher(text.strip().toLowerCase(Locale.ROOT));
  }
}
