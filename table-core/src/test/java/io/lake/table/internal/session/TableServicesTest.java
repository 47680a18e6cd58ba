package io.lake.table.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.admin.Undo;
import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.compact.SchemaChanges;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.Inventory;
import io.lake.table.internal.retention.Pins;
import io.lake.table.internal.retention.Savepoints;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.LongRun;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TableRows;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TableServicesTest {
  private final Trial trial = new Trial();

  @AfterEach
  void stop() {
    trial.close();
  }

  @ParameterizedTest(name = "compaction completes first: {0}")
  @ValueSource(booleans = {true, false})
  void aCompactionPlannedBesideAnOpenCommitLosesNoneOfIt(boolean compactionFirst)
      throws IOException {
    trial.start();
    trial.commitBatches(2);
    trial.job.write();
    trial.clock.advance(trial.settings.freshness());
    trial.job.session().maintain();
    assertThat(actions()).contains("COMPACTION REQUESTED");

    if (compactionFirst) {
      trial.job.maintain();
    }
    trial.commitBatches(1);
    trial.job.maintain();
    assertThat(TableRows.inBaseFiles(trial.files)).isEqualTo(Trial.INPUT.after(2));
    trial.clock.advance(trial.settings.retention().plusSeconds(1));
    trial.job.session().maintain();

    assertThat(actions()).contains("CLEAN COMPLETED");
    assertThat(trial.assertWholeSnapshot()).isEqualTo(4);
    trial.assertFinishesRight();
  }

  @Test
  void retainedCommitsOutliveTheRetentionAndArchiving() throws IOException {
    trial.settings =
        new Job.Services(true, Duration.ZERO, Duration.ZERO, Duration.ofDays(1), 1 << 20, 80);
    trial.start();
    trial.commitBatches(3);
    TableSnapshot early = TableSnapshot.latest(trial.files);
    // A round is two commits: a batch and its compaction.
    for (int round = 0; round < 45; round++) {
      trial.commitBatches(1);
      trial.job.maintain();
      if (round == 37) {
        assertThat(TableRows.of(trial.files, early, ScanRequest.ALL))
            .isEqualTo(Trial.INPUT.after(3));
      }
    }
    assertThatThrownBy(() -> TableRows.of(trial.files, early, ScanRequest.ALL))
        .hasMessageContaining("clean.retention");
  }

  @Test
  void aResumedCompactionLeavesDroppedPartitionColumnsOut() throws IOException {
    MemoryStorage storage = new MemoryStorage();
    ManualClock clock = new ManualClock();
    try (TestJob job =
        new TestJob(
            "job",
            storage,
            clock,
            Job.Services.DEFAULT,
            new Batches(1).withDroppedPartitionColumns(),
            null)) {
      job.commitBatch();
      job.commitBatch();
      clock.advance(Job.Services.DEFAULT.freshness());
      job.session().maintain();
    }
    try (TableOwner owner =
        TableOwner.takeOverForCommand(storage, TestJob.holder("compact"), clock)) {
      assertThat(new Compactions(owner).pending())
          .singleElement()
          .satisfies(
              plan ->
                  assertThat(plan.columns().schema().getFields())
                      .extracting(field -> field.name())
                      .containsExactly("id", "batch"));
      new Compactions(owner).finishPending(1 << 20);
    }
    assertThat(TableRows.inBaseFiles(storage)).isEqualTo(new Batches(1).after(2));
  }

  @Test
  void manyLogsAreCompactedLongBeforeTheyAreDue() throws IOException {
    trial.start();
    trial.commitBatches(127);
    trial.job.maintain();
    assertThat(TableRows.inBaseFiles(trial.files)).isEmpty();

    trial.commitBatches(1);
    trial.job.maintain();
    assertThat(TableRows.inBaseFiles(trial.files))
        .containsEntry(0L, Trial.INPUT.after(128).get(0L));
  }

  @ParameterizedTest
  @EnumSource(Batches.Kind.class)
  void aColumnAddedBetweenACrashAndItsRestoreLosesNoRow(Batches.Kind kind) throws IOException {
    MemoryStorage storage = new MemoryStorage();
    ManualClock clock = new ManualClock();
    Batches input = new Batches(1, kind);
    Batches wider = input.withNewColumn();
    TestJob.Checkpoint unpublished;
    try (TestJob job = new TestJob("job", storage, clock, Job.Services.DEFAULT, input, null)) {
      job.commitBatch();
      job.write();
      unpublished = job.barrier();
    }
    try (TableOwner owner =
        TableOwner.takeOverForCommand(storage, TestJob.holder("alter"), clock)) {
      new SchemaChanges(owner).begin(wider.table().schema());
    }
    try (TestJob job =
        new TestJob("job", storage, clock, Job.Services.DEFAULT, wider, unpublished)) {
      job.finish();
    }
    assertThat(TableRows.byListing(storage)).isEqualTo(input.after(2));
    assertThat(TableRows.inBaseFiles(storage)).isEqualTo(input.after(2));
    assertThat(TableSnapshot.latest(storage).definition().schema())
        .isEqualTo(wider.table().schema());
  }

  @Test
  void anEmptyPlanFileDoesNotBlockARestart() throws IOException {
    trial.start();
    trial.commitBatches(2);
    trial.clock.advance(trial.settings.freshness());
    trial.job.session().maintain();
    trial.crash();
    String plan =
        trial.files.under(TableProperties.TIMELINE).keySet().stream()
            .filter(path -> path.endsWith(".compaction.requested"))
            .findFirst()
            .orElseThrow();
    trial.files.replace(plan, new byte[0]);

    trial.start();
    trial.assertFinishesRight();
  }

  @ParameterizedTest
  @ValueSource(strings = {".compaction.requested", ".clean.requested", ".deltacommit.requested"})
  void anEmptyPlanFileThatLakeDidNotWriteIsRemoved(String suffix) throws IOException {
    trial.start();
    trial.commitBatches(2);
    trial.crash();
    String plan =
        TableProperties.TIMELINE
            + "/"
            + InstantTime.ofEpochMilli(trial.clock.millis() - 1)
            + suffix;
    trial.files.replace(plan, new byte[0]);

    trial.start();
    trial.assertFinishesRight();
    assertThat(trial.files.exists(plan)).isFalse();
  }

  @Test
  void aPausedReadIsWholeWithinTheRetentionAndAnErrorBeyondIt() throws IOException {
    trial.settings =
        new Job.Services(
            true, Duration.ofSeconds(10), Duration.ofMinutes(5), Duration.ofDays(1), 1 << 20, 0);
    trial.start();
    trial.commitBatches(3);
    TableSnapshot planned = TableSnapshot.latest(trial.files);
    for (int i = 0; i < 100; i++) {
      trial.commitBatches(1);
      trial.job.maintain();
    }
    assertThat(TableRows.of(trial.files, planned, ScanRequest.ALL)).isEqualTo(Trial.INPUT.after(3));

    trial.clock.advance(trial.settings.retention());
    trial.job.maintain();
    assertThatThrownBy(() -> TableRows.of(trial.files, planned, ScanRequest.ALL))
        .isInstanceOf(LakeException.class)
        .hasMessageContaining("clean.retention");
    assertThatThrownBy(() -> TableSnapshot.latest(trial.files).asOf(planned.settledUpTo()))
        .hasMessageContaining("clean.retention");
  }

  @Test
  void aPinKeepsItsSnapshotUntilItExpires() throws IOException {
    trial.start();
    trial.commitBatches(2);
    InstantTime pinned = TableSnapshot.latest(trial.files).settledUpTo();
    Pins.put(trial.files, "reader", pinned, trial.clock.millis() + Duration.ofDays(1).toMillis());
    trial.commitBatches(1);
    trial.compact();
    trial.clock.advance(Duration.ofHours(2));
    trial.job.maintain();
    assertThat(
            TableRows.of(
                trial.files, TableSnapshot.latest(trial.files).asOf(pinned), ScanRequest.ALL))
        .isEqualTo(Trial.INPUT.after(2));

    trial.clock.advance(Duration.ofDays(1));
    trial.job.maintain();
    assertThatThrownBy(() -> TableSnapshot.latest(trial.files).asOf(pinned))
        .hasMessageContaining("cleaned");
  }

  @Test
  void aSavepointOutlivesCleaningAndShowsThatItBlocksArchiving() throws IOException {
    trial.start();
    trial.commitBatches(2);
    trial.close();
    InstantTime savepoint;
    try (TableOwner owner = trial.command()) {
      savepoint = new Savepoints(owner).create(null, "");
    }
    trial.start();
    trial.commitBatches(100);
    trial.compact();
    trial.clock.advance(Duration.ofDays(1));
    trial.job.maintain();
    assertThat(trial.job.session().metric("activeInstants")).isGreaterThan(100);
    assertThat(actions()).contains("CLEAN COMPLETED");

    trial.close();
    try (TableOwner owner = trial.command()) {
      new Undo(owner).restore(savepoint);
    }
    assertThat(trial.assertWholeSnapshot()).isEqualTo(2);
  }

  @Test
  void aJobRemovesFilesThatNoCommitWrote() throws IOException {
    trial.start();
    trial.commitBatches(1);
    String stray = "part=p0/group-0_0-0-0_20200101000000000.parquet";
    trial.files.write(stray, new byte[9]);
    trial.files.write("part=p0/notes.txt", new byte[9]);
    trial.clock.advance(Duration.ofDays(1));
    trial.job.maintain();
    assertThat(trial.files.exists(stray)).isFalse();
    assertThat(trial.files.exists("part=p0/notes.txt")).isTrue();
  }

  @Test
  void restoredWorkWhoseFilesAreGoneIsAnError() throws IOException {
    trial.start();
    trial.commitBatches(1);
    trial.checkpointBatch();
    trial.crash();
    trial.files.deleteTree(Staging.ROOT);
    assertThatThrownBy(trial::start)
        .isInstanceOf(LakeException.class)
        .hasMessageContaining("is gone");
    assertThat(trial.assertWholeSnapshot()).isEqualTo(1);
  }

  @Test
  void theLossOfTheNewestTimelineFileIsAnErrorAndDeletesNoRows() throws IOException {
    trial.start();
    trial.commitBatches(2);
    trial.crash();
    List<TimelineInstant> commits = Timeline.load(trial.files, TableProperties.TIMELINE).commits();
    String lost = Staging.pathOf(commits.get(commits.size() - 1));
    byte[] backup = trial.files.read(lost);
    trial.files.delete(lost);

    assertThatThrownBy(() -> TableRows.of(trial.files)).hasMessageContaining(lost);
    assertThatThrownBy(trial::start).isInstanceOf(LakeException.class);

    trial.files.replace(lost, backup);
    trial.start();
    trial.assertFinishesRight();
  }

  @Test
  void aSlowMergeTakesManyCommitsAtOnceAndSlowsTheWritersWhenLogsDominateIt() throws IOException {
    trial.input = new Batches(7, Batches.Kind.COPY_ON_WRITE);
    trial.settings =
        new Job.Services(
            false, Duration.ofHours(1), Duration.ofHours(1), Duration.ofDays(1), 8 << 10, 0);
    trial.start();
    trial.commitBatches(1);
    trial.job.session().maintain();
    assertThat(trial.job.session().isMergeBehind()).isFalse();
    trial.commitBatches(20);
    trial.job.session().maintain();
    assertThat(trial.job.session().isMergeBehind()).isTrue();
    assertThat(trial.assertWholeSnapshot()).isZero();

    trial.job.maintain();
    assertThat(trial.assertWholeSnapshot()).isEqualTo(1);
    trial.job.maintain();
    assertThat(trial.assertWholeSnapshot()).isEqualTo(21);
    assertThat(actions()).filteredOn("COMMIT COMPLETED"::equals).hasSize(3);
    assertThat(trial.job.session().isMergeBehind()).isFalse();
    assertThat(Inventory.listDataFiles(trial.files)).allMatch(path -> path.endsWith(".parquet"));
  }

  @Test
  void anAppendOnlyTableKeepsFewFilesAndArchivesOnlyWhatIsCleaned() throws IOException {
    trial.input = new Batches(7, Batches.Kind.APPEND_ONLY);
    trial.start();
    for (int commit = 1; commit <= 150; commit++) {
      trial.commitBatches(1);
      trial.job.maintain();
      trial.clock.advance(Duration.ofMinutes(1));
      if (commit % 15 == 0) {
        assertThat(trial.assertWholeSnapshot()).isEqualTo(commit);
        assertThat(TableSnapshot.latest(trial.files).slices()).hasSizeLessThan(17);
      }
    }
    assertThat(actions()).hasSizeLessThan(125);
  }

  @Test
  void aClockThatRunsBackwardsReordersNothing() throws IOException {
    trial.start();
    trial.commitBatches(2);
    trial.close();
    trial.clock.advance(Duration.ofDays(-1));
    trial.start();
    trial.commitBatches(2);
    trial.assertFinishesRight();
  }

  @ParameterizedTest(name = "compaction: {0}")
  @ValueSource(booleans = {true, false})
  void theTimelineStaysShortAndCommitsCostTheSame(boolean compaction) throws IOException {
    LongRun run = new LongRun(compaction ? 900 : 300, compaction);
    run.assertBounded();
    assertThat(TableRows.byListing(run.files())).isEqualTo(run.expected());
  }

  private List<String> actions() throws IOException {
    return Timeline.load(trial.files, TableProperties.TIMELINE).instants().stream()
        .map(instant -> instant.action() + " " + instant.state())
        .toList();
  }
}
