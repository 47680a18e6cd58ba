package io.lake.replicate.model;

import java.time.LocalDate;
import java.time.LocalDateTime;

/**
 * Dates and timestamps as a database writes them in UTC. Each value that is no day stands as a day
 * just outside SQL's years 1 to 9999, so it sorts as it did and equals no other.
 */
final class TimeText {
  private static final LocalDate INFINITY = LocalDate.of(10_000, 1, 1);
  private static final LocalDate MINUS_INFINITY = LocalDate.of(0, 1, 1);
  private static final LocalDate ZERO = MINUS_INFINITY;
  private static final int[] NANOS_PER_UNIT = {
    0, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000
  };

  private TimeText() {}

  static LocalDate dateOf(String text) {
    return timestampOf(text).toLocalDate();
  }

  /** Reads {@code yyyy-MM-dd[ HH:mm:ss[.SSSSSS]][+00][ BC]}, whose year may be longer. */
  static LocalDateTime timestampOf(String text) {
    if (text.endsWith("infinity")) {
      return (text.startsWith("-") ? MINUS_INFINITY : INFINITY).atStartOfDay();
    }
    if (text.startsWith("0000-00-00") && text.chars().noneMatch(c -> c > '0' && c <= '9')) {
      return ZERO.atStartOfDay();
    }
    int dash = text.indexOf('-');
    int year = Integer.parseInt(text, 0, dash, 10);
    LocalDate day =
        LocalDate.of(
            text.endsWith(" BC") ? 1 - year : year, pair(text, dash + 1), pair(text, dash + 4));
    boolean hasTime = text.length() >= dash + 15;
    LocalDateTime time =
        hasTime
            ? day.atTime(
                pair(text, dash + 7),
                pair(text, dash + 10),
                pair(text, dash + 13),
                nanosOf(text, dash + 15))
            : day.atStartOfDay();
    if ((day.equals(INFINITY) || day.equals(ZERO)) && time.equals(day.atStartOfDay())) {
      throw new IllegalArgumentException("That moment stands for an infinite or zero one.");
    }
    return time;
  }

  private static int pair(String text, int at) {
    return Integer.parseInt(text, at, at + 2, 10);
  }

  private static int nanosOf(String text, int point) {
    if (!text.startsWith(".", point)) {
      return 0;
    }
    int end = point + 1;
    while (end < text.length() && Character.isDigit(text.charAt(end))) {
      end++;
    }
    return Integer.parseInt(text, point + 1, end, 10) * NANOS_PER_UNIT[end - point - 1];
  }
}
