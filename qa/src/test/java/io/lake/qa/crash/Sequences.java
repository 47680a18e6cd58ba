package io.lake.qa.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.qa.workload.Model;
import io.lake.qa.workload.Update;
import io.lake.qa.workload.Workload;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The rows that each commit wrote, oldest first. The final rows would hide a checkpoint that was
 * skipped or applied twice, as later upserts overwrite it; the rows of each commit do not.
 */
record Sequences(List<List<Written>> commits) {

  private static final Comparator<Written> IN_TURN =
      Comparator.comparingInt(Written::run).thenComparingLong(Written::position);

  /** A row, by the run of the job that emitted it and its place in its lane. */
  record Written(String key, int run, long position) {}

  /**
   * Asserts that the commits hold each run's input, from its first step to where it was cut off,
   * with no gap, no repeat and no stale row.
   *
   * @param firstSteps where each run began
   * @param end the steps in all
   */
  void verify(Workload workload, List<Long> firstSteps, long end) {
    for (int lane = 0; lane < Workload.LANES; lane++) {
      String prefix = lane + "-";
      Model model = new Model();
      int run = -1;
      long step = 0;
      for (List<Written> commit : commits) {
        List<Written> actual = commit.stream().filter(row -> row.key().startsWith(prefix)).toList();
        List<Written> accepted = new ArrayList<>();
        Map<String, Written> last = new HashMap<>();
        // The lane's markers tell which steps the commit covers.
        for (Written marker :
            actual.stream().filter(row -> Workload.isMarker(row.key())).sorted(IN_TURN).toList()) {
          if (marker.run() > run) {
            run = marker.run();
            step = firstSteps.get(run);
          }
          for (; marker.run() == run && step <= Workload.stepOf(marker.position()); step++) {
            for (Update row : workload.step(lane, step)) {
              boolean applied = model.apply(row);
              if (applied && row.deleted()) {
                last.remove(row.id());
              } else if (applied) {
                accepted.add(new Written(row.id(), run, row.position()));
                last.put(row.id(), accepted.get(accepted.size() - 1));
              }
            }
          }
        }
        assertHolds(actual, accepted, last.values());
      }
      assertThat(List.of((long) run, step))
          .as("the last run and step of lane %d", lane)
          .containsExactly(firstSteps.size() - 1L, end);
    }
  }

  /** Asserts that {@link #verify} would have noticed one commit left out, or one applied twice. */
  void verifyCanFail(Workload workload, List<Long> firstSteps, long end) {
    // Without its last commit, a run that was cut off would only have been cut off sooner.
    List<Integer> inner =
        IntStream.range(1, commits.size())
            .filter(
                i ->
                    markerRuns(i - 1).size() == Workload.LANES
                        && markerRuns(i - 1).equals(markerRuns(i)))
            .mapToObj(i -> i - 1)
            .toList();
    int victim = inner.get(inner.size() / 2);
    List<List<Written>> skipped = new ArrayList<>(commits);
    skipped.remove(victim);
    List<List<Written>> doubled = new ArrayList<>(commits);
    doubled.add(victim, commits.get(victim));
    for (List<List<Written>> wrong : List.of(skipped, doubled)) {
      assertThatThrownBy(() -> new Sequences(wrong).verify(workload, firstSteps, end))
          .hasMessageContaining("rows of a commit");
    }
  }

  /** The run that wrote each marker in a commit. */
  private Map<String, Integer> markerRuns(int commit) {
    return commits.get(commit).stream()
        .filter(row -> Workload.isMarker(row.key()))
        .collect(Collectors.toMap(Written::key, Written::run, Math::max));
  }

  /** A log leaves out the rows that a later one in it replaces, but never a key's last. */
  private static void assertHolds(
      List<Written> actual, List<Written> accepted, Collection<Written> last) {
    Set<Written> allowed = new HashSet<>(accepted);
    assertThat(actual.stream().filter(row -> !allowed.remove(row)).limit(5))
        .as("rows of a commit that are stale, repeated or another commit's")
        .isEmpty();
    assertThat(last.stream().filter(allowed::contains).limit(5))
        .as("rows of a commit that are missing")
        .isEmpty();
  }
}
