package io.lake.table.internal.journal;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.spi.table.InstantTime;

/**
 * A committed data file that has not been cleaned.
 *
 * @param completion the completion time of its instant
 * @param publishedAt the wall clock, in epoch milliseconds, when it became visible
 */
public record TrackedFile(DataFile file, InstantTime completion, long publishedAt) {

  /** Whether this file's rows are all in a base file written at the given instant. */
  public boolean isSupersededBy(InstantTime base) {
    return (file.isLog() ? completion : file.instant()).isBefore(base);
  }
}
