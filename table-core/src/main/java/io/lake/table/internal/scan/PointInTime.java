package io.lake.table.internal.scan;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.table.InstantTime;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;

/** Parses a user's reference to a point on the timeline. */
final class PointInTime {
  private static final int LAST_YEAR = 9999;

  private PointInTime() {}

  /** A time with no offset is taken to be in the timeline's own zone, which is UTC for Lake. */
  static InstantTime parse(String text, boolean utcTimeline) {
    if (text.matches("\\d{14}|\\d{17}")) {
      return InstantTime.ofEpochMilli(new InstantTime(text).epochMilli());
    }
    String iso = text.trim().replace(' ', 'T');
    try {
      if (!iso.contains("T")) {
        return of(LocalDate.parse(iso).atStartOfDay(), text);
      }
      if (!iso.matches(".*T.*[Z+-].*")) {
        return of(LocalDateTime.parse(iso), text);
      }
      OffsetDateTime time = OffsetDateTime.parse(iso).withOffsetSameInstant(ZoneOffset.UTC);
      if (!utcTimeline) {
        throw new LakeException(
            "The table does not record the time zone of its timeline, so "
                + Text.quote(text)
                + " cannot be placed on it. Give an instant, or the writer's local time with no"
                + " offset.");
      }
      return of(time.toLocalDateTime(), text);
    } catch (DateTimeParseException e) {
      throw new LakeException(
          Text.quote(text)
              + " is neither an instant, such as 20260131120000000, nor a time, such as"
              + " 2026-01-31 12:00:00 or 2026-01-31T13:00:00+01:00.",
          e);
    }
  }

  private static InstantTime of(LocalDateTime time, String text) {
    if (time.getYear() < 1970 || time.getYear() > LAST_YEAR) {
      throw new LakeException(Text.quote(text) + " is not in the years 1970 to " + LAST_YEAR + ".");
    }
    return InstantTime.ofEpochMilli(time.toInstant(ZoneOffset.UTC).toEpochMilli());
  }
}
