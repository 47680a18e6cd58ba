package io.lake.table.internal.view;

import static java.util.Objects.requireNonNullElse;

import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.PropertyFiles;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How a sync last went. It serves only the table's status, so a failure to write it fails nothing.
 *
 * @param through the target has every commit that had completed by this time
 * @param failure why the last attempt failed; empty if it did not
 */
public record SyncReport(InstantTime through, String failure) {
  private static final Logger LOG = LoggerFactory.getLogger(SyncReport.class);
  private static final String DIRECTORY = ".hoodie/.lake/sync-reports/";
  private static final int LONGEST_FAILURE = 300;

  public static Optional<SyncReport> read(Storage storage, String target) throws IOException {
    Map<String, String> values = PropertyFiles.read(storage, DIRECTORY + target);
    return Optional.ofNullable(values.get("through"))
        .map(time -> new SyncReport(new InstantTime(time), values.getOrDefault("failure", "")));
  }

  /** The completion of a timeline's last commit. */
  public static InstantTime endOf(Timeline timeline) {
    return timeline.commits().stream()
        .map(TimelineInstant::completedAt)
        .reduce(InstantTime.ZERO, InstantTime::max);
  }

  /** Runs an attempt that will show the table as of a time or later, and records how it went. */
  public static <T> T of(
      Storage storage, String target, InstantTime through, Threads.IoSupplier<T> attempt)
      throws IOException {
    T result;
    try {
      result = attempt.get();
    } catch (IOException | RuntimeException e) {
      String reason =
          requireNonNullElse(e.getMessage(), e.toString()).lines().findFirst().orElse(e.toString());
      if (!Thread.currentThread().isInterrupted()) {
        record(
            storage,
            target,
            InstantTime.ZERO,
            reason.substring(0, Math.min(reason.length(), LONGEST_FAILURE)));
      }
      throw e;
    }
    record(storage, target, through, "");
    return result;
  }

  private static void record(Storage storage, String target, InstantTime through, String failure) {
    try {
      Optional<SyncReport> before = read(storage, target);
      SyncReport now =
          new SyncReport(
              InstantTime.max(through, before.map(SyncReport::through).orElse(through)), failure);
      if (!before.equals(Optional.of(now))) {
        storage.replace(
            DIRECTORY + target,
            PropertyFiles.encode(Map.of("through", now.through.text(), "failure", failure)));
      }
    } catch (IOException | RuntimeException e) {
      LOG.debug("Could not record how the sync of table {} went.", storage.location(), e);
    }
  }
}
