package io.lake.table.internal.journal;

import io.lake.table.spi.table.InstantTime;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * The commit history of checkpointing jobs. It tells whether a restored checkpoint is up to date
 * with the table, behind it, or has diverged from it.
 */
public final class StreamCommits {
  private static final int MOST_ARCHIVED = 1024;

  /** How a checkpoint stands to the commits of its lineage. */
  public enum Standing {
    CURRENT,
    /** The table has later rows of the lineage, which the job will read again. */
    BEHIND,
    /**
     * Rows from before the checkpoint were undone, or written over by a job that went back to an
     * older one.
     */
    ABANDONED
  }

  private final NavigableMap<InstantTime, Edit.AddStreamCommit> commits = new TreeMap<>();

  /**
   * For a checkpoint whose last rows went into the given instant, which is {@link InstantTime#ZERO}
   * if it had none.
   */
  public Standing standingOf(String lineage, InstantTime last) {
    List<Edit.AddStreamCommit> later =
        commits.tailMap(last, true).values().stream()
            .filter(commit -> commit.lineage().equals(lineage))
            .toList();
    if (later.isEmpty()) {
      return last.equals(InstantTime.ZERO) ? Standing.CURRENT : Standing.ABANDONED;
    }
    if (later.stream()
        .anyMatch(commit -> commit.time().isAfter(last) && commit.previous().isBefore(last))) {
      return Standing.ABANDONED;
    }
    return later.get(later.size() - 1).time().equals(last) ? Standing.CURRENT : Standing.BEHIND;
  }

  /**
   * Whether the table still knows of commits at this time. It forgets all but the latest archived
   * lineages.
   */
  public boolean remembers(InstantTime time) {
    return commits.size() < MOST_ARCHIVED || !time.isBefore(commits.firstKey());
  }

  public boolean anyAfter(InstantTime time) {
    return commits.higherKey(time) != null;
  }

  void add(Edit.AddStreamCommit commit) {
    commits.put(commit.time(), commit);
  }

  void dropAfter(InstantTime time) {
    commits.tailMap(time, false).clear();
  }

  /**
   * Of the commits that can no longer be undone, keeps the first after each restart, where a job
   * may have gone back, and each lineage's last.
   */
  void foldThrough(InstantTime time) {
    NavigableMap<InstantTime, Edit.AddStreamCommit> old = commits.headMap(time, true);
    Set<String> seen = new HashSet<>();
    old.descendingMap()
        .values()
        .removeIf(commit -> !seen.add(commit.lineage()) && !commit.afterRestart());
    while (old.size() > MOST_ARCHIVED) {
      old.pollFirstEntry();
    }
  }

  Collection<Edit.AddStreamCommit> asEdits() {
    return commits.values();
  }
}
