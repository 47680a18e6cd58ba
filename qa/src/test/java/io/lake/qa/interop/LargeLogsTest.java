package io.lake.qa.interop;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.lake.qa.HudiJudge;
import io.lake.qa.Readers;
import io.lake.qa.SparkValues;
import io.lake.table.LakeTable;
import io.lake.table.TimelineEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Logs large enough for Parquet blocks, and the sorted and copied row groups that they become. */
@Tag("heavy")
@Timeout(600)
class LargeLogsTest {
  private static final int KEYS = 80_000;

  @TempDir Path directory;

  @Test
  void hudiReadsThemInSnapshotsFiltersAndIncrements() throws Exception {
    SqlTable table =
        new SqlTable(
            directory,
            "(id BIGINT, note STRING, tags ARRAY<INT>, deleted BOOLEAN, PRIMARY KEY (id) NOT ENFORCED)",
            Map.of(
                "delete.field", "deleted", "compaction.enabled", "false", "sink.parallelism", "1"));
    Map<Long, Map<String, Object>> model = new HashMap<>();
    write(table, 0, KEYS, 1, "first", model);
    write(table, KEYS, 2 * KEYS, 1, "second", model);
    String before = lastCommit().completed().orElseThrow();
    write(table, KEYS, 2 * KEYS, 9, "third", model);
    String after = lastCommit().completed().orElseThrow();
    assertThat(LakeTable.open(directory.toString()).snapshot().files())
        .hasSize(3)
        .allMatch(
            log ->
                contentOf(directory.resolve(log.path()).toFile(), ISO_8859_1)
                    .contains("lake.distinct.keys"));

    for (int pass = 0; pass < 2; pass++) {
      Readers.assertSound(directory, List.copyOf(model.values()));
      assertHas(
          HudiJudge.get().incremental(directory, before, after),
          model,
          row -> row.get("note").toString().startsWith("third"));
      HudiJudge.get()
          .sql(
              "CREATE OR REPLACE TEMPORARY VIEW large USING hudi OPTIONS (path '"
                  + directory
                  + "')",
              Map.of());
      assertHas(
          HudiJudge.get().sql("SELECT * FROM large WHERE id BETWEEN 79000 AND 81000", Map.of()),
          model,
          row -> Math.abs((Long) row.get("id") - KEYS) <= 1000);
      LakeTable.open(directory.toString()).maintenance().compact();
    }
  }

  private static void assertHas(
      List<Map<String, Object>> actual,
      Map<Long, Map<String, Object>> model,
      Predicate<Map<String, Object>> wanted) {
    List<Map<String, Object>> expected = model.values().stream().filter(wanted).toList();
    Readers.assertSameRows(
        "Hudi's rows", Readers.select(actual, expected.get(0).keySet()), expected);
  }

  /** One statement, which deletes some of its keys unless it has them all. */
  private static void write(
      SqlTable table, int from, int to, int step, String note, Map<Long, Map<String, Object>> model)
      throws Exception {
    table.execute(
        "CREATE TEMPORARY TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '%d', 'fields.n.end' = '%d', 'number-of-rows' = '%d')"
            .formatted(from, to - 1, to - from),
        "INSERT INTO t SELECT n, '%s' || CAST(n AS STRING), ARRAY[CAST(MOD(n, 5) AS INT), 1], %d > 1 AND MOD(n, 4) = 0 FROM numbers WHERE MOD(n, %d) = 0"
            .formatted(note, step, step));
    for (long id = from; id < to; id++) {
      if (id % step == 0 && step > 1 && id % 4 == 0) {
        model.remove(id);
      } else if (id % step == 0) {
        Row row = Row.withNames();
        row.setField("id", id);
        row.setField("note", note + id);
        row.setField("tags", new Integer[] {(int) (id % 5), 1});
        model.put(id, SparkValues.ofRow(row));
      }
    }
  }

  private TimelineEntry lastCommit() throws IOException {
    List<TimelineEntry> timeline = LakeTable.open(directory.toString()).timeline();
    return timeline.get(timeline.size() - 1);
  }
}
