package io.lake.table.internal.owner;

import io.lake.table.internal.write.WrittenFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;

/** What became of the changes of an instant, by outcome. A commit keeps it in its metadata. */
public final class Tally {
  public static final List<String> OUTCOMES =
      List.of("inserted", "updated", "deleted", "moved", "stale");

  /** Starts Lake's keys among a commit's extra metadata. */
  public static final String PREFIX = "lake.";

  public static final String WRITER = PREFIX + "writer";
  public static final String MILLIS = PREFIX + "millis";

  private final Map<String, LongSupplier> totals;
  private final Map<String, Long> reported = new HashMap<>();

  /** Follows a writer's running totals. */
  public Tally(Map<String, LongSupplier> totals) {
    this.totals = totals;
  }

  /**
   * The counts since they were last taken.
   *
   * @param commits whether the instant is committed anyway. If not, stale rows alone make no
   *     commit, and are counted in the next
   */
  public Map<String, Long> take(boolean commits) {
    Map<String, Long> counts = new TreeMap<>();
    for (String outcome : OUTCOMES) {
      LongSupplier total = totals.get(outcome);
      long count = total == null ? 0 : total.getAsLong() - reported.getOrDefault(outcome, 0L);
      if (count > 0) {
        counts.put(outcome, count);
      }
    }
    if (!commits && counts.keySet().equals(Set.of("stale"))) {
      return Map.of();
    }
    counts.forEach((outcome, count) -> reported.merge(outcome, count, Long::sum));
    return counts;
  }

  /** The sum over some work; empty if no writer has counted. */
  public static Map<String, Long> of(List<PendingWork> work) {
    Map<String, Long> sum = new TreeMap<>();
    work.forEach(
        part -> part.tally().forEach((outcome, count) -> sum.merge(outcome, count, Long::sum)));
    if (!sum.isEmpty()) {
      OUTCOMES.forEach(outcome -> sum.putIfAbsent(outcome, 0L));
    }
    return sum;
  }

  /** What files say by themselves, where a row that has moved is a delete and an insert. */
  public static Map<String, Long> ofLogs(List<WrittenFile> logs) {
    return Map.of(
        "inserted",
        logs.stream().mapToLong(WrittenFile::inserts).sum(),
        "updated",
        logs.stream().mapToLong(WrittenFile::updates).sum(),
        "deleted",
        logs.stream().mapToLong(WrittenFile::deletes).sum());
  }
}
