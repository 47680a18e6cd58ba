package io.lake.table.internal.scan;

import io.lake.table.internal.merge.VisibleCommits;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Looks up whether an active or archived instant committed, its completion time and its action. */
final class Commits {
  private final ArchivedCommits history;
  private final Map<InstantTime, TimelineInstant> active = new HashMap<>();
  private final InstantTime archivedBefore;

  Commits(Timeline timeline, ArchivedCommits history) {
    this.history = history;
    Set<InstantTime> savepoints = new HashSet<>();
    for (TimelineInstant instant : timeline.instants()) {
      if (instant.action().writesFiles()) {
        active.put(instant.time(), instant);
      } else if (instant.action() == Action.SAVEPOINT) {
        savepoints.add(instant.time());
      }
    }
    // Archiving may leave savepointed commits behind, with a hole after them.
    List<InstantTime> commits = timeline.commits().stream().map(TimelineInstant::time).toList();
    archivedBefore =
        commits.stream()
            .filter(time -> !savepoints.contains(time))
            .findFirst()
            .orElse(commits.isEmpty() ? InstantTime.ZERO : commits.get(0));
  }

  boolean isCommitted(InstantTime time) {
    TimelineInstant instant = active.get(time);
    return instant == null ? time.isBefore(archivedBefore) : instant.isCompleted();
  }

  /** Whether the timeline or its history has a completed commit at exactly this time. */
  boolean isRecorded(InstantTime time) throws IOException {
    return find(time).filter(TimelineInstant::isCompleted).isPresent();
  }

  /** Whether commits at or after this time may have left the active timeline. */
  boolean mayBeArchived(InstantTime time) {
    return time.isBefore(archivedBefore);
  }

  /** When a committed instant completed. */
  InstantTime completionOf(InstantTime time) throws IOException {
    return find(time).map(TimelineInstant::completedAt).orElse(time);
  }

  /** Whether a committed instant of a merge-on-read table is known to be a compaction. */
  boolean isCompaction(InstantTime time) throws IOException {
    return find(time).filter(commit -> commit.action().completesAs() == Action.COMMIT).isPresent();
  }

  /** The commits in a form that can go with a split. */
  VisibleCommits visible() {
    InstantTime bound = archivedBefore;
    Set<InstantTime> completed = new HashSet<>();
    for (TimelineInstant instant : active.values()) {
      if (instant.isCompleted()) {
        completed.add(instant.time());
      } else if (instant.time().isBefore(bound)) {
        bound = instant.time();
      }
    }
    return new VisibleCommits(bound, completed);
  }

  private Optional<TimelineInstant> find(InstantTime time) throws IOException {
    TimelineInstant instant = active.get(time);
    return instant != null ? Optional.of(instant) : history.commit(time);
  }
}
