package io.lake.table.internal.compact;

import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.timeline.Action;
import io.lake.table.spi.table.TableDefinition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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

  // A plan is published whole, so these bound the work that a restart repeats. Linked groups may
  // exceed them.
  private static final int MOST_GROUPS_PER_PLAN = 256;
  private static final long MOST_BYTES_PER_PLAN = 8192 * MEBIBYTE;

  private CompactionPolicy() {}

  /**
   * The slices for one plan, longest waiting first. Linked groups are judged as one.
   *
   * @param dueAt a group is compacted, whatever the cost, if it has a log published by this time
   */
  static List<FileSlice> choose(TableState state, TableDefinition table, long dueAt, long now) {
    Set<String> planned =
        state.pending(Action.COMPACTION).stream()
            .flatMap(plan -> plan.targets().stream())
            .collect(Collectors.toSet());
    record Candidate(List<FileSlice> slices, long oldestLog) {}
    Set<FileSlice> outdated = Set.copyOf(state.slicesWithOldColumns());
    Stream<Candidate> logged =
        LoggedGroup.linkedSets(LoggedGroup.allOf(state), table).stream()
            .map(
                set ->
                    new Candidate(
                        set.stream().map(LoggedGroup::slice).toList(),
                        set.stream().mapToLong(LoggedGroup::oldestLog).min().orElseThrow()));
    Stream<Candidate> unlogged =
        outdated.stream()
            .filter(slice -> slice.logs().isEmpty() && !table.mergesOnWrite())
            .map(slice -> new Candidate(List.of(slice), now));
    List<Candidate> due =
        Stream.concat(logged, unlogged)
            .filter(
                set ->
                    set.slices().stream()
                        .noneMatch(slice -> planned.contains(slice.group().toString())))
            .filter(
                set ->
                    set.oldestLog() <= dueAt
                        || set.slices().stream().anyMatch(outdated::contains)
                        || isCostly(set.slices(), now - set.oldestLog()))
            .sorted(Comparator.comparingLong(Candidate::oldestLog))
            .toList();
    List<FileSlice> chosen = new ArrayList<>();
    long bytes = 0;
    for (int i = 0;
        i < due.size() && chosen.size() < MOST_GROUPS_PER_PLAN && bytes < MOST_BYTES_PER_PLAN;
        i++) {
      for (FileSlice slice : due.get(i).slices()) {
        chosen.add(slice);
        bytes += slice.baseBytes() + slice.logBytes();
      }
    }
    return chosen;
  }

  /**
   * Whether a reader has as many log rows to merge as a compaction would have base rows to keep.
   */
  private static boolean isCostly(List<FileSlice> slices, long ageMillis) {
    long factor = ageMillis < BURST.toMillis() ? BURST_FACTOR : 1;
    return slices.stream().mapToLong(CompactionPolicy::logRows).sum()
            >= factor * slices.stream().mapToLong(FileSlice::baseRows).sum()
        && slices.stream()
            .anyMatch(
                slice ->
                    logRows(slice) >= factor * FEWEST_LOG_ROWS
                        || slice.logBytes() >= factor * FEWEST_LOG_BYTES);
  }

  private static long logRows(FileSlice slice) {
    return slice.logs().stream()
        .mapToLong(log -> Math.max(log.estimatedRecords(), ROWS_PER_OPEN))
        .sum();
  }
}
