package io.lake.ingest.schema;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A date with, perhaps, a time and an offset.
 *
 * @param time null for a bare date
 */
record DateTimeText(LocalDate date, @Nullable LocalTime time, @Nullable ZoneOffset offset) {
  private static final int LONGEST = 64;
  private static final String COMMON = "0000-00-00T00:00:00.000000000";
  private static final String CLOCK =
      "(?<hour>\\d{1,2}):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?(?: ?(?<half>[AP]M))?";
  private static final String TIME =
      "(?:(?:T|,? )" + CLOCK + "(?: ?(?<offset>Z|UTC|[+-]\\d\\d(?::?\\d\\d)?))?)?";
  private static final Pattern TIME_OF_DAY = Pattern.compile(CLOCK, Pattern.CASE_INSENSITIVE);
  private static final List<Pattern> UNAMBIGUOUS =
      List.of(
          date("(?<year>\\d{4}|-\\d{4,9}|\\+\\d{5,9})-(?<month>\\d\\d?)-(?<day>\\d\\d?)"),
          date("(?<year>\\d{4})/(?<month>\\d\\d?)/(?<day>\\d\\d?)"),
          date("(?<year>\\d{4})\\.(?<month>\\d\\d)\\.(?<day>\\d\\d)"),
          date("(?<day>\\d\\d?)[ -](?<month>[a-z]{3,9})\\.?[ -](?<year>\\d{4})"),
          date("(?<month>[a-z]{3,9})\\.? (?<day>\\d\\d?),? (?<year>\\d{4})"));
  private static final Pattern DAY_FIRST =
      date("(?<day>\\d\\d?)[-/.](?<month>\\d\\d?)[-/.](?<year>\\d{4})");
  private static final Pattern MONTH_FIRST =
      date("(?<month>\\d\\d?)[-/.](?<day>\\d\\d?)[-/.](?<year>\\d{4})");

  private static final Pattern SHORT_YEAR =
      date("(?:\\d\\d?([-/])(?:\\d\\d?|[a-z]{3})\\1\\d\\d|\\d\\d\\.\\d\\d\\.\\d\\d)");

  private static Pattern date(String regex) {
    return Pattern.compile(regex + TIME, Pattern.CASE_INSENSITIVE);
  }

  /** Null if the text is not a real date, or if day and month could be either way round. */
  static @Nullable DateTimeText parse(String text, TextFormats.@Nullable DateOrder order) {
    if (text.length() > LONGEST) {
      return null;
    }
    DateTimeText common = parseCommon(text);
    if (common != null) {
      return common;
    }
    for (Pattern form : UNAMBIGUOUS) {
      Matcher parts = form.matcher(text);
      if (parts.matches()) {
        return of(parts);
      }
    }
    if (order == null) {
      return null;
    }
    Matcher parts = (order == TextFormats.DateOrder.DMY ? DAY_FIRST : MONTH_FIRST).matcher(text);
    return parts.matches() ? of(parts) : null;
  }

  /**
   * A fast path for ISO dates and timestamps, measured at 11 times the speed of {@code
   * DateTimeFormatter} (75 ns against 840 for a timestamp with milliseconds).
   */
  private static @Nullable DateTimeText parseCommon(String text) {
    boolean utc = text.endsWith("Z");
    int length = text.length() - (utc ? 1 : 0);
    boolean hasTime = length == 19 || (length > 20 && length <= COMMON.length());
    if (!hasTime && (length != 10 || utc)) {
      return null;
    }
    for (int i = 0; i < length; i++) {
      char c = text.charAt(i);
      char expected = COMMON.charAt(i);
      if (expected == '0' ? c < '0' || c > '9' : c != expected && !(expected == 'T' && c == ' ')) {
        return null;
      }
    }
    try {
      LocalDate date = LocalDate.of(digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10));
      if (!hasTime) {
        return new DateTimeText(date, null, null);
      }
      int nanos =
          length == 19
              ? 0
              : digits(text, 20, length) * (int) Math.pow(10, COMMON.length() - length);
      LocalTime time =
          LocalTime.of(digits(text, 11, 13), digits(text, 14, 16), digits(text, 17, 19), nanos);
      return new DateTimeText(date, time, utc ? ZoneOffset.UTC : null);
    } catch (DateTimeException noSuchDate) {
      return null;
    }
  }

  private static int digits(String text, int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }

  static @Nullable LocalTime parseTimeOfDay(String text) {
    Matcher parts = TIME_OF_DAY.matcher(text);
    try {
      return parts.matches() ? time(parts) : null;
    } catch (DateTimeException noSuchTime) {
      return null;
    }
  }

  /** The way out for a text that {@link #parse} refuses. */
  static String advice(String text, TextFormats formats) {
    if (SHORT_YEAR.matcher(text).matches()) {
      return " Write the year with four digits.";
    }
    return formats.dateOrder() == null && DAY_FIRST.matcher(text).matches()
        ? " Say whether the day or the month comes first, with --date-order dmy or --date-order mdy."
        : "";
  }

  LocalDateTime dateTime() {
    return date.atTime(time == null ? LocalTime.MIDNIGHT : time);
  }

  private static @Nullable DateTimeText of(Matcher parts) {
    try {
      LocalDate date =
          LocalDate.of(number(parts, "year"), month(parts.group("month")), number(parts, "day"));
      return new DateTimeText(
          date, parts.group("hour") == null ? null : time(parts), offset(parts.group("offset")));
    } catch (DateTimeException noSuchDate) {
      return null;
    }
  }

  private static Month month(String text) {
    if (Character.isDigit(text.charAt(0))) {
      return Month.of(Integer.parseInt(text));
    }
    return Stream.of(Month.values())
        .filter(month -> month.name().startsWith(text.toUpperCase(Locale.ROOT)))
        .findFirst()
        .orElseThrow(() -> new DateTimeException(text));
  }

  private static LocalTime time(Matcher parts) {
    int hour = number(parts, "hour");
    String half = parts.group("half");
    if (half != null) {
      if (hour < 1 || hour > 12) {
        throw new DateTimeException(parts.group());
      }
      hour = hour % 12 + (half.equalsIgnoreCase("PM") ? 12 : 0);
    }
    String fraction = parts.group("fraction");
    int nanos =
        fraction == null ? 0 : Integer.parseInt(fraction + "0".repeat(9 - fraction.length()));
    return LocalTime.of(hour, number(parts, "minute"), number(parts, "second"), nanos);
  }

  private static @Nullable ZoneOffset offset(@Nullable String text) {
    if (text == null) {
      return null;
    }
    return Character.isLetter(text.charAt(0)) ? ZoneOffset.UTC : ZoneOffset.of(text);
  }

  private static int number(Matcher parts, String name) {
    String digits = parts.group(name);
    return digits == null ? 0 : Integer.parseInt(digits);
  }
}
