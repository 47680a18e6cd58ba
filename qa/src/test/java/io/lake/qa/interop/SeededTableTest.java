package io.lake.qa.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.HudiJudge;
import io.lake.qa.Readers;
import io.lake.qa.workload.Model;
import io.lake.qa.workload.Workload;
import io.lake.table.LakeTable;
import io.lake.table.internal.admin.Undo;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.Archiver;
import io.lake.table.internal.retention.Cleaner;
import io.lake.table.internal.retention.Savepoints;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A table of seeded upserts, deletes, moves and late rows, through every table service. */
@Tag("heavy")
@Timeout(600)
class SeededTableTest {
  private static final Workload WORKLOAD = new Workload(1);

  @TempDir Path directory;

  @Test
  void aroundCompaction() throws Exception {
    CompactionStages.verify(
        table(),
        new CompactionStages.Load(changes(0, 100), after(100)),
        new CompactionStages.Load(changes(100, 200), after(200)));
  }

  @Test
  void afterCleaningAndArchiving() throws Exception {
    table().insert(changes(0, 40), 35);
    table().insert(changes(40, 80), 35);
    withoutCompaction().insert(changes(80, 120), 65);
    try (TableOwner owner = Services.takeOver(directory)) {
      assertThat(new Cleaner(owner, Optional.empty()).clean(Duration.ZERO)).isNotEmpty();
      new Archiver(owner).archive(Optional.empty());
    }

    // Some of the live logs belong to archived commits.
    CompactionStages.assertViews(directory, "cleaned and archived", after(120), after(80));
    List<String> timeline = HudiJudge.get().timeline(directory);
    assertThat(timeline).doesNotHaveDuplicates().anyMatch(instant -> instant.endsWith(" clean"));
    assertThat(timeline)
        .filteredOn(instant -> instant.endsWith(" deltacommit"))
        .hasSizeGreaterThan(135);
    assertThat(LakeTable.open(directory.toString()).timeline()).hasSizeLessThan(65);
  }

  @Test
  void afterSavepointAndRestore() throws Exception {
    table().insert(changes(0, 20), 2);
    withoutCompaction().insert(changes(20, 40), 2);
    InstantTime savepoint;
    try (TableOwner owner = Services.takeOver(directory)) {
      savepoint = new Savepoints(owner).create(null, "before more changes");
    }
    table().insert(changes(40, 60), 2);
    try (TableOwner owner = Services.takeOver(directory)) {
      new Cleaner(owner, Optional.empty()).clean(Duration.ZERO);
    }
    CompactionStages.assertViews(directory, "saved", after(60), after(60));

    try (TableOwner owner = Services.takeOver(directory)) {
      new Undo(owner).restore(savepoint);
    }
    CompactionStages.assertViews(directory, "restored", after(40), after(20));
    assertThat(HudiJudge.get().timeline(directory))
        .contains(savepoint + " savepoint")
        .anyMatch(instant -> instant.endsWith(" restore"));

    table().insert(changes(40, 50), 2);
    CompactionStages.assertViews(directory, "written after the restore", after(50), after(50));
  }

  @Test
  void afterRollback() throws Exception {
    table().insert(changes(0, 20), 2);
    withoutCompaction().insert(changes(20, 40), 2);
    withoutCompaction().insert(List.of(Row.of(Workload.marker(0), 1L, "r9", 0, 0L, false)), 1);
    Services.compact(directory);
    assertThat(Readers.readOptimized(directory)).anyMatch(row -> row.get("region").equals("r9"));

    rollBack();
    CompactionStages.assertViews(
        directory, "a move and the compaction after it rolled back", after(40), after(20));
    assertThat(HudiJudge.get().timeline(directory))
        .filteredOn(instant -> instant.endsWith(" rollback"))
        .hasSize(1);
  }

  private void rollBack() throws IOException {
    try (TableOwner owner = Services.takeOver(directory)) {
      new Undo(owner).rollback(null);
    }
  }

  private SqlTable table() {
    return new SqlTable(
        directory,
        """
        (id STRING, version BIGINT, region STRING, run INT, `position` BIGINT, deleted BOOLEAN,
          PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (region)
        """,
        Map.of("ordering.field", "version", "delete.field", "deleted"));
  }

  private SqlTable withoutCompaction() {
    return table().with("compaction.enabled", "false");
  }

  private static List<Row> changes(long fromStep, long toStep) {
    return WORKLOAD.steps(fromStep, toStep).stream()
        .map(row -> Row.of(row.id(), row.version(), row.region(), 0, row.position(), row.deleted()))
        .toList();
  }

  private static List<Map<String, Object>> after(long steps) {
    return Model.of(WORKLOAD.steps(0, steps)).liveRows().stream()
        .map(row -> row.columns(0))
        .toList();
  }
}
