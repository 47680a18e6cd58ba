package io.lake.table.spi.table;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.io.Serializable;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/**
 * A time on the timeline: {@code yyyyMMddHHmmssSSS}, compared as text. Old tables have 14 digits.
 * Lake writes UTC.
 */
public record InstantTime(String text) implements Comparable<InstantTime>, Serializable {
  /** Before every instant. */
  public static final InstantTime ZERO = ofEpochMilli(0);

  public InstantTime {
    if ((text.length() != 17 && text.length() != 14)
        || !text.chars().allMatch(c -> c >= '0' && c <= '9')) {
      throw new LakeException(
          Text.quote(text)
              + " is not an instant. An instant is 17 digits, such as 20260131120000000.");
    }
  }

  public static InstantTime ofEpochMilli(long millis) {
    LocalDateTime time =
        LocalDateTime.ofEpochSecond(Math.floorDiv(millis, 1000), 0, ZoneOffset.UTC);
    long date = time.getYear() * 10_000L + time.getMonthValue() * 100L + time.getDayOfMonth();
    long clock = time.getHour() * 10_000L + time.getMinute() * 100L + time.getSecond();
    return new InstantTime(
        Long.toString((date * 1_000_000 + clock) * 1000 + Math.floorMod(millis, 1000)));
  }

  public static InstantTime max(InstantTime a, InstantTime b) {
    return a.isAfter(b) ? a : b;
  }

  /** The time read as UTC. */
  public long epochMilli() {
    try {
      LocalDateTime time =
          LocalDateTime.of(
              digits(0, 4),
              digits(4, 6),
              digits(6, 8),
              digits(8, 10),
              digits(10, 12),
              digits(12, 14));
      return time.toEpochSecond(ZoneOffset.UTC) * 1000 + (text.length() == 17 ? digits(14, 17) : 0);
    } catch (DateTimeException e) {
      throw new LakeException(
          "The instant " + text + " is not a date and time (yyyyMMddHHmmssSSS).", e);
    }
  }

  public InstantTime plusMillis(long millis) {
    return ofEpochMilli(epochMilli() + millis);
  }

  public boolean isAfter(InstantTime other) {
    return compareTo(other) > 0;
  }

  public boolean isBefore(InstantTime other) {
    return compareTo(other) < 0;
  }

  @Override
  public int compareTo(InstantTime other) {
    return text.compareTo(other.text);
  }

  @Override
  public String toString() {
    return text;
  }

  private int digits(int from, int to) {
    return Integer.parseInt(text, from, to, 10);
  }
}
