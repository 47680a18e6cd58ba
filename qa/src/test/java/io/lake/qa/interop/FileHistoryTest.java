package io.lake.qa.interop;

import static io.lake.qa.FileHistory.LAST_COMMIT;
import static io.lake.qa.FileHistory.MIDDLE_COMMIT;
import static io.lake.qa.FileHistory.listing;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.FileHistory;
import io.lake.qa.HudiJudge;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every file change in a git repository's history, against git's own listing of its files. */
@Tag("heavy")
@Timeout(600)
class FileHistoryTest {
  @TempDir Path directory;

  @BeforeEach
  void requireData() {
    FileHistory.assumePresent();
  }

  @ParameterizedTest(name = "shuffled: {0}")
  @ValueSource(booleans = {false, true})
  void streamingJobThatCompactsAsItGoes(boolean shuffled) throws Exception {
    table().with("compaction.freshness", "1 s").insert(changes(0, LAST_COMMIT, shuffled), 50);

    CompactionStages.assertViews(
        directory, "at the end", listing(LAST_COMMIT), listing(LAST_COMMIT));
    List<String> timeline = HudiJudge.get().timeline(directory);
    assertThat(timeline)
        .filteredOn(instant -> instant.endsWith(" deltacommit"))
        .hasSizeGreaterThan(20);
    assertThat(timeline).filteredOn(instant -> instant.endsWith(" commit")).hasSizeGreaterThan(2);
  }

  @ParameterizedTest(name = "shuffled: {0}")
  @ValueSource(booleans = {false, true})
  void aroundCompaction(boolean shuffled) throws Exception {
    CompactionStages.verify(
        table(),
        new CompactionStages.Load(changes(0, MIDDLE_COMMIT, shuffled), listing(MIDDLE_COMMIT)),
        new CompactionStages.Load(
            changes(MIDDLE_COMMIT, LAST_COMMIT, shuffled), listing(LAST_COMMIT)));
  }

  private SqlTable table() {
    return new SqlTable(
        directory,
        """
        (path STRING, `blob` STRING, seq BIGINT, committed_at TIMESTAMP(3), yr INT, deleted BOOLEAN,
          PRIMARY KEY (path) NOT ENFORCED) PARTITIONED BY (yr)
        """,
        Map.of("ordering.field", "seq", "delete.field", "deleted"));
  }

  private static List<Row> changes(int afterCommit, int upToCommit, boolean shuffled)
      throws IOException {
    List<Row> rows = new ArrayList<>();
    for (String change : FileHistory.changes()) {
      String[] line = change.split(",", -1);
      long seq = Long.parseLong(line[2]);
      if (seq > afterCommit && seq <= upToCommit) {
        LocalDateTime time = LocalDateTime.parse(line[3].replace(' ', 'T'));
        rows.add(
            Row.of(
                line[0], line[1], seq, time, Integer.valueOf(line[4]), Boolean.valueOf(line[5])));
      }
    }
    if (shuffled) {
      Collections.shuffle(rows, new Random(upToCommit));
    }
    return rows;
  }
}
