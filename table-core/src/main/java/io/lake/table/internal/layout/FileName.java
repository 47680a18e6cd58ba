package io.lake.table.internal.layout;

import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name of a base file or a log file.
 *
 * @param instant the commit that wrote the file; for a log of table version 6, its slice's instant
 * @param logVersion from 1 for a log; 0 for a base file
 * @param writeToken three numbers that tell apart the writers of one instant
 */
public record FileName(String fileId, InstantTime instant, int logVersion, String writeToken)
    implements Serializable {
  /** The order in which Hudi applies the logs of a file group. */
  public static final Comparator<FileName> MERGE_ORDER =
      Comparator.comparing(FileName::instant)
          .thenComparingInt(FileName::logVersion)
          .thenComparing(FileName::writeToken);

  private static final String TIME = "(\\d{17}|\\d{14})";
  private static final String TOKEN = "(\\d+-\\d+-\\d+)";
  private static final Pattern BASE =
      Pattern.compile("([^_./][^_/]*)_" + TOKEN + "_" + TIME + "\\.parquet");
  private static final Pattern LOG =
      Pattern.compile("\\.([^_/]+)_" + TIME + "\\.log\\.([1-9]\\d{0,8})_" + TOKEN);

  public static FileName base(String fileId, InstantTime instant, String writeToken) {
    return new FileName(fileId, instant, 0, writeToken);
  }

  /** Empty if the name is not a data file's. */
  public static Optional<FileName> parse(String name) {
    Matcher log = LOG.matcher(name);
    if (log.matches()) {
      return Optional.of(
          new FileName(
              log.group(1),
              new InstantTime(log.group(2)),
              Integer.parseInt(log.group(3)),
              log.group(4)));
    }
    Matcher base = BASE.matcher(name);
    return base.matches()
        ? Optional.of(base(base.group(1), new InstantTime(base.group(3)), base.group(2)))
        : Optional.empty();
  }

  public boolean isLog() {
    return logVersion > 0;
  }

  @Override
  public String toString() {
    return isLog()
        ? "." + fileId + "_" + instant + ".log." + logVersion + "_" + writeToken
        : fileId + "_" + writeToken + "_" + instant + ".parquet";
  }
}
