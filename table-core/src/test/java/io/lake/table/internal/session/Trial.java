package io.lake.table.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.Positions;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.Inventory;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.write.BadRowFile;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TableRows;
import io.lake.table.testing.TestJob;
import io.lake.table.testing.WatchedStorage;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A table, its job and the job's last checkpoint, through one fault and the recovery from it. */
final class Trial implements Closeable {
  static final Batches INPUT = new Batches(7);

  Batches input = INPUT;
  boolean badRows;
  boolean positions;
  final MemoryStorage files;
  final ManualClock clock;
  WatchedStorage storage;
  Job.Services settings = Job.Services.DEFAULT;
  private int jobs;
  TestJob job;
  TestJob.Checkpoint checkpoint;

  Trial() {
    this(new MemoryStorage(), new ManualClock());
  }

  private Trial(MemoryStorage files, ManualClock clock) {
    this.files = files;
    this.clock = clock;
    this.storage = new WatchedStorage(files);
  }

  /** The same table and checkpoint, with no job running. */
  Trial copy() {
    Trial copy = new Trial(files.copy(), clock.copy());
    copy.input = input;
    copy.badRows = badRows;
    copy.jobs = jobs;
    copy.positions = positions;
    copy.settings = settings;
    copy.checkpoint = checkpoint;
    return copy;
  }

  void start() throws IOException {
    // With no state it is a new job, which goes on from what the table has.
    if (checkpoint == null) {
      jobs++;
    }
    job =
        new TestJob(
            "job" + (jobs == 1 ? "" : "-" + jobs), storage, clock, settings, input, checkpoint);
    if (badRows) {
      job.setRowsAside();
    }
    if (positions) {
      job.trackPosition();
    }
  }

  /** Checks that a job with no state would go on exactly after the batches that it would find. */
  void assertPositionMatchesRows() throws IOException {
    Trial next = copy();
    String position = Positions.read(next.files).get("batches");
    next.command().close();
    assertThat(TableRows.committed(next.files)).isEqualTo(input.after(Integer.parseInt(position)));
  }

  /** Completes a checkpoint of the next batch, and does not tell the job. */
  void checkpointBatch() throws IOException {
    job.write();
    checkpoint = job.barrier();
  }

  void commitBatches(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      checkpointBatch();
      job.notifyComplete(checkpoint);
    }
  }

  /** Completes a checkpoint with no rows. */
  void idle() throws IOException {
    checkpoint = job.barrier();
    job.notifyComplete(checkpoint);
  }

  /** Lets time pass until every log is due, and compacts. */
  void compact() throws IOException {
    clock.advance(settings.freshness());
    idle();
    job.maintain();
  }

  /**
   * An attempt of a job under the leader that began at a time, with the trial's checkpoint if it
   * takes any.
   */
  TestJob attempt(String name, long leader, Job.Recovery recovery) throws IOException {
    return new TestJob(
        Holders.inThisProcess(name, leader, recovery, name),
        Intent.INSERT,
        storage,
        clock,
        settings,
        input,
        recovery == Job.Recovery.CHECKPOINT ? checkpoint : null);
  }

  TableOwner command() throws IOException {
    return TableOwner.takeOverForCommand(storage, TestJob.holder("command"), clock);
  }

  /** Ends the job as a crash does: nothing more of it reaches storage, and its lease lapses. */
  void crash() {
    storage.watch(
        call -> {
          throw new IOException("The process is dead.");
        });
    close();
    storage = new WatchedStorage(files);
    clock.advance(Duration.ofMinutes(1));
  }

  /** The batches of completed checkpoints. */
  int completedBatches() {
    return checkpoint == null ? 0 : checkpoint.batches();
  }

  /**
   * Checks that readers by journal and by listing find the same whole batches, and returns how
   * many.
   */
  int assertWholeSnapshot() throws IOException {
    MemoryStorage now = files.copy();
    if (!now.exists(TableProperties.PATH)) {
      return 0;
    }
    Map<Long, Batches.Value> rows = TableRows.of(now);
    int batches = Batches.countIn(rows);
    assertThat(rows).as("by journal").isEqualTo(input.after(batches));
    assertThat(TableRows.byListing(now)).as("by listing").isEqualTo(rows);
    assertNoFileMisleadsHudi(now);
    assertThat(badRowsSetAside())
        .doesNotHaveDuplicates()
        .allMatch(batch -> batch <= completedBatches());
    return batches;
  }

  /** Writes one more batch, ends the input, and checks that nothing is left over or left out. */
  void assertFinishesRight() throws IOException {
    commitBatches(1);
    job.finish();
    assertThat(assertWholeSnapshot()).isEqualTo(completedBatches());
    assertThat(TableRows.inBaseFiles(files)).isEqualTo(input.after(completedBatches()));
    assertThat(Verifier.verify(files, 1 << 20)).isEmpty();
    assertThat(badRowsSetAside())
        .containsExactlyInAnyOrderElementsOf(
            IntStream.rangeClosed(1, badRows ? completedBatches() : 0).boxed().toList());
    assertThat(TableSnapshot.latest(files).definition().schema()).isEqualTo(input.table().schema());
    assertThat(files.under(Staging.ROOT)).isEmpty();
    assertThat(files.under(HiddenLogs.DIRECTORY)).isEmpty();
    assertThat(Timeline.load(files, TableProperties.TIMELINE).instants())
        .allMatch(TimelineInstant::isCompleted);
  }

  private List<Integer> badRowsSetAside() {
    return files.under(BadRowFile.DIRECTORY).values().stream()
        .flatMap(content -> new String(content, UTF_8).lines())
        .map(Integer::valueOf)
        .toList();
  }

  @Override
  public void close() {
    if (job != null) {
      job.close();
      job = null;
    }
  }

  /**
   * Hudi misreads a group with an uncommitted file, unless that is a pending compaction's or
   * follows every commit.
   */
  private static void assertNoFileMisleadsHudi(MemoryStorage table) throws IOException {
    Timeline timeline = Timeline.load(table, TableProperties.TIMELINE);
    List<InstantTime> commits = timeline.commits().stream().map(TimelineInstant::time).toList();
    InstantTime archived =
        Journal.read(table)
            .map(journal -> journal.state().mark(Edit.Mark.ARCHIVED_THROUGH))
            .orElse(InstantTime.ZERO);
    for (String path : Inventory.listDataFiles(table)) {
      InstantTime time =
          FileName.parse(path.substring(path.lastIndexOf('/') + 1)).orElseThrow().instant();
      boolean compacting =
          timeline.instants().stream()
              .anyMatch(
                  instant ->
                      instant.time().equals(time)
                          && Set.of(Action.COMPACTION, Action.REPLACE_COMMIT)
                              .contains(instant.action()));
      assertThat(
              commits.contains(time)
                  || !time.isAfter(archived)
                  || compacting
                  || time.isAfter(commits.get(commits.size() - 1)))
          .as("%s is safe for Hudi's readers", path)
          .isTrue();
    }
  }
}
