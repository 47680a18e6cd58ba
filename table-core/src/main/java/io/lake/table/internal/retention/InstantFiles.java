package io.lake.table.internal.retention;

import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.timeline.TimelineInstant;

/** The timeline files that Lake writes for an action. */
public final class InstantFiles {
  private InstantFiles() {}

  public static TimelineInstant requested(TimelineInstant instant) {
    return TimelineInstant.requested(instant.time(), instant.action());
  }

  public static TimelineInstant inflight(TimelineInstant instant) {
    return TimelineInstant.inflight(instant.time(), instant.action());
  }

  public static FileChange delete(TimelineInstant file) {
    return FileChange.delete(Staging.pathOf(file));
  }
}
