package io.lake.table.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.admin.Undo;
import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.owner.FullDisk;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Storage that refuses a path, or has no room, leaves a table that the next run or one command puts
 * right.
 */
class StuckTableTest {
  private final Trial trial = new Trial();

  private void refusePartition() {
    trial.storage.watch(
        call -> {
          if (call.path().startsWith("part=refused")) {
            throw new IOException("Permission denied");
          }
        });
  }

  private void writeRefusedRow() throws IOException {
    trial.job.write(
        List.of(
            new Batches.Update(98, new Batches.Value(0, "p0"), false),
            new Batches.Update(99, new Batches.Value(0, "refused"), false)));
  }

  @ParameterizedTest
  @EnumSource
  void aRollbackGivesUpACheckpointThatCannotBePublished(Batches.Kind kind) throws IOException {
    trial.input = new Batches(7, kind);
    trial.start();
    trial.commitBatches(2);
    trial.job.maintain();
    refusePartition();
    writeRefusedRow();
    trial.checkpoint = trial.job.barrier();
    assertThatThrownBy(
            () -> {
              trial.job.notifyComplete(trial.checkpoint);
              trial.job.maintain();
            })
        .hasMessageContaining("Permission denied");
    trial.crash();
    refusePartition();

    assertThat(Verifier.verify(trial.files, 1 << 20))
        .singleElement()
        .asString()
        .contains(".entry is unfinished", "`lake rollback --instant ");
    assertThatThrownBy(trial::start)
        .hasMessageContainingAll("unfinished", "Permission denied", "`lake verify`");
    assertThatThrownBy(
            () ->
                TableOwner.takeOverToRollBack(
                    trial.storage,
                    TestJob.holder("rollback"),
                    trial.clock,
                    InstantTime.ofEpochMilli(1)))
        .hasMessageContaining("unfinished");
    try (TableOwner owner =
        TableOwner.takeOverToRollBack(
            trial.storage, TestJob.holder("rollback"), trial.clock, null)) {
      assertThat(new Undo(owner).rollback(null)).hasSize(1);
    }

    assertThat(trial.assertWholeSnapshot()).isEqualTo(2);
    trial.checkpoint = null;
    trial.start();
    trial.assertFinishesRight();
  }

  @Test
  void aCheckpointIsPublishedOnceTheCauseIsRemoved() throws IOException {
    trial.start();
    trial.checkpointBatch();
    trial.storage.watch(
        call -> {
          if (call.path().startsWith("part=")) {
            throw new IOException("Permission denied");
          }
        });
    assertThatThrownBy(() -> trial.job.notifyComplete(trial.checkpoint))
        .isInstanceOf(IOException.class);
    trial.close();
    assertThatThrownBy(trial::command).hasMessageContaining("unfinished");
    trial.crash();
    trial.start();
    trial.assertFinishesRight();
  }

  @ParameterizedTest
  @EnumSource
  void theNextRunGivesUpALoadThatFailedToPublish(Batches.Kind kind) throws IOException {
    trial.input = new Batches(7, kind);
    refusePartition();
    trial.job = trial.attempt("load", 1, Job.Recovery.RERUN);
    writeRefusedRow();
    assertThatThrownBy(
            () -> {
              trial.job.commitUncheckpointed(trial.job.finishWriting());
              trial.job.drain();
            })
        .hasMessageContaining("Permission denied");
    trial.crash();

    assertThat(Verifier.verify(trial.files, 1 << 20))
        .singleElement()
        .asString()
        .contains("unfinished", "drops its rows");
    // The cause is gone, and the failed load must not take effect after all.
    trial.start();
    assertThat(trial.assertWholeSnapshot()).isZero();
    trial.assertFinishesRight();
  }

  /** From now on nothing can be written while that file is staged. */
  private void fillDiskWith(String staged) {
    trial.storage.watch(
        call -> {
          if (Set.of("create", "createIfAbsent", "replace").contains(call.operation())
              && trial.files.exists(staged)) {
            throw new IOException("No space left on device");
          }
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"RERUN", "BATCH"})
  void aCommandFreesADiskThatAFailedLoadFilled(Job.Recovery recovery) throws IOException {
    trial.job = trial.attempt("load", 1, recovery);
    trial.job.write();
    String staged = PendingWork.filesOf(trial.job.finishWriting()).get(0).stagedPath();
    trial.crash();
    fillDiskWith(staged);

    assertThatThrownBy(trial::command).hasMessageContaining("No space");
    FullDisk.runCommand(trial.storage, false, trial::command).close();
    assertThat(trial.files.under(Staging.ROOT)).isEmpty();
  }

  @Test
  void onAFullDiskOnlyTheFilesOfTheCheckpointStay() throws IOException {
    trial.start();
    trial.checkpointBatch();
    trial.job.write();
    String unneeded = PendingWork.filesOf(trial.job.finishWriting()).get(0).stagedPath();
    trial.crash();
    fillDiskWith(unneeded);

    // A command cannot know which files some checkpoint names.
    assertThatThrownBy(() -> FullDisk.runCommand(trial.storage, false, trial::command))
        .hasMessageContaining("No space");
    trial.start();
    assertThat(trial.assertWholeSnapshot()).isEqualTo(1);
    trial.assertFinishesRight();
  }

  @Test
  void aLoadThatStopsBeforeItsCommitTakesItsFilesAlong() throws IOException {
    trial.job = trial.attempt("load", 1, Job.Recovery.RERUN);
    trial.job.write();
    trial.job.finishWriting();
    assertThat(trial.files.under(Staging.ROOT)).isNotEmpty();
    trial.close();
    assertThat(trial.files.under(Staging.ROOT)).isEmpty();
  }
}
