package io.lake.ingest.input;

import static io.lake.ingest.input.ConnectValues.member;

import io.lake.LakeException;
import io.lake.flink.internal.types.BadRows;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.LogPosition;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the log position in the {@code source} block of a Debezium event. */
public final class LogPositions {
  private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");
  private static final Pattern BINLOG = Pattern.compile("(.*)\\.(\\d{1,18})");
  private static final Pattern SQL_SERVER_LSN =
      Pattern.compile("(\\p{XDigit}{8}):(\\p{XDigit}{8}):(\\p{XDigit}{4})");

  /** PostgreSQL's {@code sequence}, which starts with the LSN of the commit before. */
  private static final Pattern LAST_COMMIT = Pattern.compile("\\[\"(\\d{1,18})\".*");

  private static final long NONE = -1;

  private record Offset(String log, long major, long minor, long committedAfter) {}

  private LogPositions() {}

  /** Null if the event has none, as those of an incremental snapshot may not. */
  static @Nullable LogPosition of(@Nullable Object event, boolean snapshot) {
    Object source = member(event, "source");
    if (member(source, BadRows.POSITION) instanceof String encoded) {
      return decode(encoded);
    }
    Offset offset = offsetIn(source);
    if (offset == null || offset.major() == NONE) {
      return null;
    }
    return new LogPosition(
        (text(source, "connector") + "/" + text(source, "name") + "/" + offset.log()).hashCode(),
        Math.max(0, number(source, "ts_ms")),
        offset.major(),
        offset.minor(),
        snapshot,
        offset.committedAfter());
  }

  /** Reads the position of an event that was set aside. */
  public static LogPosition decode(String base64) {
    try {
      return LogPosition.decode(Bytes.of(Base64.getDecoder().decode(base64)));
    } catch (IllegalArgumentException | LakeException e) {
      throw new LakeException(
          "The %s %s is none that Lake has written. Put back what the bad row had, or leave it out."
              .formatted(BadRows.POSITION, Text.quote(base64)),
          e);
    }
  }

  private static @Nullable Offset offsetIn(@Nullable Object source) {
    if (member(source, "lsn") != null) {
      return new Offset("", number(source, "lsn"), 0, lastCommit(source));
    }
    if (member(source, "scn") != null) {
      return new Offset("", number(source, "scn"), 0, number(source, "commit_scn"));
    }
    Matcher binlog = BINLOG.matcher(text(source, "file"));
    if (binlog.matches()) {
      // Not `row`: it starts again in each event, and a compressed transaction has several at one
      // offset.
      return new Offset(
          binlog.group(1), Long.parseLong(binlog.group(2)), number(source, "pos"), NONE);
    }
    Matcher commit = SQL_SERVER_LSN.matcher(text(source, "commit_lsn"));
    Matcher change = SQL_SERVER_LSN.matcher(text(source, "change_lsn"));
    if (!commit.matches()) {
      return null;
    }
    Matcher lsn = change.matches() ? change : commit;
    return new Offset(
        text(source, "db"), block(lsn), HexFormat.fromHexDigits(lsn.group(3)), block(commit));
  }

  private static long lastCommit(@Nullable Object source) {
    if (member(source, "sequence") == null) {
      return NONE;
    }
    // The first transaction that a connector streams names no earlier one.
    Matcher sequence = LAST_COMMIT.matcher(text(source, "sequence"));
    return sequence.matches() ? Long.parseLong(sequence.group(1)) : LogPosition.ANY_TIME;
  }

  private static long block(Matcher lsn) {
    return HexFormat.fromHexDigitsToLong(lsn.group(1) + lsn.group(2));
  }

  private static long number(@Nullable Object source, String name) {
    String text = text(source, name);
    return NUMBER.matcher(text).matches() ? Long.parseLong(text) : NONE;
  }

  private static String text(@Nullable Object source, String name) {
    return Objects.toString(member(source, name), "");
  }
}
