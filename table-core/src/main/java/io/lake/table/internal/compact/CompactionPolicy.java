package io.lake.table.internal.compact;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.timeline.Action;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Chooses the file groups that are worth compacting. */
final class CompactionPolicy {
  private static final long MEBIBYTE = 1 << 20;

  // Below both of these, reading the logs is cheaper than rewriting even a small base file.
  private static final long FEWEST_LOG_ROWS = 1 << 19;
  private static final long FEWEST_LOG_BYTES = 128 * MEBIBYTE;

  /** What opening a log costs a reader, however small it is. */
  private static final long ROWS_PER_OPEN = 4096;

  /**
   * Logs that became costly within a minute are in a burst, and a base file made now would be
   * outdated at once. They may grow for the rest of that minute, up to this many times the usual
   * limit.
   */
  private static final long BURST_FACTOR = 4;

  private static final Duration BURST = Duration.ofMinutes(1);

  // A plan is published whole, so these bound the work that a restart repeats.
  private static final int MOST_GROUPS_PER_PLAN = 256;
  private static final long MOST_BYTES_PER_PLAN = 8192 * MEBIBYTE;

  private CompactionPolicy() {}

  /**
   * The slices for one plan, longest waiting first.
   *
   * @param dueAt a group is compacted, whatever the cost, if it has a log published by this time
   */
  static List<FileSlice> choose(TableState state, long dueAt, long now) {
    Set<String> planned =
        state.pending(Action.COMPACTION).stream()
            .flatMap(plan -> plan.targets().stream())
            .collect(Collectors.toSet());
    record Candidate(FileSlice slice, long oldestLog) {}
    List<Candidate> due =
        state.slices().stream()
            .filter(slice -> !slice.logs().isEmpty() && !planned.contains(slice.group().toString()))
            .map(slice -> new Candidate(slice, oldestLog(state, slice)))
            .filter(
                candidate ->
                    candidate.oldestLog() <= dueAt
                        || isCostly(candidate.slice(), now - candidate.oldestLog()))
            .sorted(Comparator.comparingLong(Candidate::oldestLog))
            .limit(MOST_GROUPS_PER_PLAN)
            .toList();
    List<FileSlice> chosen = new ArrayList<>();
    long bytes = 0;
    for (int i = 0; i < due.size() && bytes < MOST_BYTES_PER_PLAN; i++) {
      FileSlice slice = due.get(i).slice();
      chosen.add(slice);
      bytes += slice.baseBytes() + slice.logBytes();
    }
    return chosen;
  }

  /** When the first log of a slice that has some was published. */
  static long oldestLog(TableState state, FileSlice slice) {
    DataFile first = slice.logs().get(0);
    return requireNonNull(state.groups().get(slice.group())).stream()
        .filter(tracked -> tracked.file().equals(first))
        .findFirst()
        .orElseThrow()
        .publishedAt();
  }

  /**
   * Whether a reader has as many log rows to merge as a compaction would have base rows to keep.
   */
  private static boolean isCostly(FileSlice slice, long ageMillis) {
    long factor = ageMillis < BURST.toMillis() ? BURST_FACTOR : 1;
    long rows =
        slice.logs().stream()
            .mapToLong(log -> Math.max(log.estimatedRecords(), ROWS_PER_OPEN))
            .sum();
    return rows >= factor * slice.baseRows()
        && (rows >= factor * FEWEST_LOG_ROWS || slice.logBytes() >= factor * FEWEST_LOG_BYTES);
  }
}
