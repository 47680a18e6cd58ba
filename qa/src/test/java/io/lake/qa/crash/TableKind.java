package io.lake.qa.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.LakeSink;
import io.lake.qa.Readers;
import io.lake.qa.workload.Model;
import io.lake.qa.workload.Update;
import io.lake.qa.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** What the crash test does differently for each kind of table. The faults are the same for all. */
enum TableKind {
  MERGE_ON_READ(".deltacommit", 20) {
    @Override
    void configure(LakeSink sink) {
      keyed(sink).option("compaction.freshness", "2 s");
    }

    @Override
    void check(List<Map<String, Object>> rows, KeptFiles files, Input input) throws IOException {
      Sequences published = CommittedLogs.read(files);
      published.verify(input.workload(), input.firstSteps(), input.steps());
      published.verifyCanFail(input.workload(), input.firstSteps(), input.steps());
      checkLiveRows(rows, input);
    }
  },

  COPY_ON_WRITE(".commit", 6) {
    @Override
    void configure(LakeSink sink) {
      keyed(sink).option("table.type", "copy-on-write");
    }

    @Override
    void check(List<Map<String, Object>> rows, KeptFiles files, Input input) throws IOException {
      CommittedSnapshots.verify(files, input);
      checkLiveRows(rows, input);
    }
  },

  APPEND_ONLY(".commit", 6) {
    @Override
    void configure(LakeSink sink) {}

    /**
     * Nothing hides a lost or doubled row: each run's input is there, up to where it was cut off.
     */
    @Override
    void check(List<Map<String, Object>> rows, KeptFiles files, Input input) {
      List<Map<String, Object>> expected = new ArrayList<>();
      for (int lane = 0; lane < Workload.LANES; lane++) {
        for (int run = 0; run < input.runs().size(); run++) {
          long first = input.runs().get(run).firstStep();
          long cut = input.steps();
          if (run + 1 < input.runs().size()) {
            cut = first + markers(rows, lane, run);
            assertThat(cut).isGreaterThanOrEqualTo(input.runs().get(run + 1).firstStep());
          }
          for (long step = first; step < cut; step++) {
            for (Update row : input.workload().step(lane, step)) {
              expected.add(row.columns(run));
            }
          }
        }
      }
      Readers.assertSameRows("appended", rows, expected);
    }
  };

  /** How the name of a completed commit of rows ends. */
  final String commitSuffix;

  final int defaultKills;

  TableKind(String commitSuffix, int defaultKills) {
    this.commitSuffix = commitSuffix;
    this.defaultKills = defaultKills;
  }

  Path pathIn(Path directory) {
    return directory.resolve(name().toLowerCase(Locale.ROOT));
  }

  /** Runs where the job is planned. */
  abstract void configure(LakeSink sink);

  /** Asserts that the table's last rows, and the commits on the way, hold the input once. */
  abstract void check(List<Map<String, Object>> rows, KeptFiles files, Input input)
      throws IOException;

  private static LakeSink keyed(LakeSink sink) {
    return sink.key("id").option("ordering.field", "version").option("delete.field", "deleted");
  }

  private static void checkLiveRows(List<Map<String, Object>> rows, Input input) {
    Set<String> columns = Set.of("id", "version", "region", "position", "deleted");
    List<Map<String, Object>> expected =
        Model.of(input.workload().steps(0, input.steps())).liveRows().stream()
            .map(row -> row.columns(0))
            .toList();
    Readers.assertSameRows(
        "live", Readers.select(rows, columns), Readers.select(expected, columns));
  }

  private static long markers(List<Map<String, Object>> rows, int lane, int run) {
    return rows.stream()
        .filter(row -> row.get("id").equals(Workload.marker(lane)) && row.get("run").equals(run))
        .count();
  }
}
