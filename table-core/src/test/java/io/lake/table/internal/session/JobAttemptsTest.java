package io.lake.table.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.journal.FencedException;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.owner.Commit;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.Cleaner;
import io.lake.table.internal.retention.Retention;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.commit.Sessions;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.TestJob;
import io.lake.table.testing.WatchedStorage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the attempts of one job, under one leader or several, make of each other. */
@Timeout(120)
class JobAttemptsTest {
  private final Trial trial = new Trial();

  /**
   * Each storage call of the one commit fails in turn, and the job is then run again under a new
   * leader.
   */
  @ParameterizedTest
  @CsvSource({
    "MERGE_ON_READ, RERUN",
    "COPY_ON_WRITE, RERUN",
    "APPEND_ONLY, RERUN",
    "MERGE_ON_READ, BATCH",
    "COPY_ON_WRITE, BATCH",
    "APPEND_ONLY, BATCH"
  })
  void aBoundedJobCommitsOnceWhereverItsLeaderDies(Batches.Kind kind, Job.Recovery recovery)
      throws IOException {
    trial.input = new Batches(7, kind);
    trial.start();
    trial.commitBatches(1);
    trial.job.finish();
    trial.crash();
    int deathAt = 0;
    while (dieAndRunAgain(trial.copy(), recovery, deathAt)) {
      deathAt++;
    }
    assertThat(deathAt).isGreaterThan(10);
  }

  /** Returns false if the job ended before the call at which it was to die. */
  private static boolean dieAndRunAgain(Trial trial, Job.Recovery recovery, int deathAt)
      throws IOException {
    trial.job = trial.attempt("load", 1, recovery);
    trial.job.write();
    List<PendingWork> work = trial.job.finishWriting();
    AtomicInteger changes = new AtomicInteger();
    trial.storage.watch(
        call -> {
          if ((call.changesFiles() ? changes.incrementAndGet() : changes.get()) > deathAt) {
            throw new IOException("The process is dead.");
          }
        });
    boolean committerFinished = false;
    try {
      trial.job.commitUncheckpointed(work);
      committerFinished = true;
      trial.job.drain();
    } catch (IOException | LakeException e) {
      assertThat(changes).hasValueGreaterThan(deathAt);
    }
    trial.crash();

    try (TestJob again = trial.attempt("load", 2, recovery)) {
      if (recovery == Job.Recovery.BATCH && committerFinished) {
        assertThat(again.session().hasEnded()).as("death at %d", deathAt).isTrue();
      } else if (recovery == Job.Recovery.BATCH) {
        again.commitUncheckpointed(work);
      } else {
        again.write(trial.input.get(1));
        again.commitUncheckpointed(again.finishWriting());
      }
      again.drain();
    }
    assertThat(trial.assertWholeSnapshot()).as("death at %d", deathAt).isEqualTo(2);
    long commitsOfRows =
        Journal.read(trial.files).orElseThrow().state().timeline().commits().stream()
            .filter(commit -> commit.action() == Commit.actionFor(trial.input.table()))
            .count();
    assertThat(commitsOfRows)
        .as("commits, the empty first included, after death at %d", deathAt)
        .isEqualTo(3);
    assertThat(Verifier.verify(trial.files, 1 << 20)).isEmpty();
    return changes.get() > deathAt;
  }

  @Test
  void batchWritersOfTwoSessionsMakeOneCommit() throws IOException {
    trial.input = new Batches(7, Batches.Kind.APPEND_ONLY);
    trial.job = trial.attempt("load", 1, Job.Recovery.BATCH);
    InstantTime first = trial.job.session().timeAfter(CommitSession.NO_BARRIER);
    trial.crash();
    try (TestJob again = trial.attempt("load", 2, Job.Recovery.BATCH)) {
      assertThat(again.session().timeAfter(CommitSession.NO_BARRIER)).isEqualTo(first);
    }
  }

  @Test
  void aJobThatHasEndedLeavesTheTableToTheNextOwner() throws IOException {
    Holder load = Holders.inThisProcess("load", 2, Job.Recovery.RERUN, "load");
    try (TestJob job = trial.attempt("load", 1, Job.Recovery.RERUN)) {
      job.write();
      job.commitUncheckpointed(job.finishWriting());
      job.drain();
    }
    assertThat(Sessions.isOver(trial.files, load)).isFalse();
    trial.command().close();
    assertThat(Sessions.isOver(trial.files, load)).isTrue();
    assertThat(Sessions.isOver(trial.files, TestJob.holder("another"))).isFalse();
  }

  @Test
  void anOldLeaderCannotTakeTheTableFromItsSuccessor() throws IOException {
    trial.job = trial.attempt("job", 2, Job.Recovery.CHECKPOINT);
    trial.checkpointBatch();
    WatchedStorage successors = trial.storage;
    trial.storage = new WatchedStorage(trial.files);
    // Stands in for the successor's timer.
    trial.storage.watch(
        call -> {
          if (call.operation().equals("open") && call.path().contains("/lease/")) {
            trial.clock.advance(Duration.ofMillis(1));
            trial.files.replace(call.path(), ("1 " + trial.clock.millis()).getBytes(US_ASCII));
          }
        });
    assertThatThrownBy(() -> trial.attempt("job", 1, Job.Recovery.CHECKPOINT))
        .isInstanceOf(FencedException.class);
    trial.storage = successors;
    trial.job.notifyComplete(trial.checkpoint);
    trial.assertFinishesRight();
  }

  /** The successor may be paused too, or the clocks may make the old leader seem the newer. */
  @ParameterizedTest
  @ValueSource(longs = {1, 3})
  void anOldLeaderThatGetsInDeletesNoFileOfItsSuccessor(long oldLeader) throws IOException {
    trial.job = trial.attempt("job", 2, Job.Recovery.CHECKPOINT);
    trial.commitBatches(1);
    TestJob.Checkpoint old = trial.checkpoint;
    trial.checkpointBatch();
    TestJob.Checkpoint newest = trial.checkpoint;
    trial.crash();

    trial.checkpoint = old;
    trial.job = trial.attempt("job", oldLeader, Job.Recovery.CHECKPOINT);
    trial.job.maintain();
    trial.crash();

    trial.checkpoint = newest;
    trial.job = trial.attempt("job", 2, Job.Recovery.CHECKPOINT);
    assertThat(trial.assertWholeSnapshot()).isEqualTo(2);
    trial.commitBatches(1);
    trial.job.maintain();
    assertThat(trial.files.under(Staging.ROOT)).isEmpty();
    trial.assertFinishesRight();
  }

  @ParameterizedTest
  @EnumSource
  void aStatementIsRefusedIfRowsChangedAfterItBeganToRead(Batches.Kind kind) throws IOException {
    trial.input = new Batches(7, kind);
    trial.start();
    trial.commitBatches(1);
    trial.job.maintain();
    Intent.Basis early = Tables.basis(trial.files);
    trial.commitBatches(1);
    // A copy-on-write table has yet to show that commit.
    Intent.Basis beforeMerge = Tables.basis(trial.files);
    trial.job.finish();
    Intent.Basis current = Tables.basis(trial.files);
    trial.crash();
    try (TableOwner owner = trial.command()) {
      Cleaner.cleanAll(owner, new Retention(Duration.ZERO, 0));
    }

    assertThatThrownBy(() -> statementOn(early)).hasMessageContaining("It has changed nothing");
    if (kind == Batches.Kind.COPY_ON_WRITE) {
      assertThatThrownBy(() -> statementOn(beforeMerge))
          .hasMessageContaining("It has changed nothing");
    }
    statementOn(current).close();
    assertThat(trial.assertWholeSnapshot()).isEqualTo(2);
  }

  private TestJob statementOn(Intent.Basis basis) throws IOException {
    return new TestJob(
        Holders.inThisProcess("statement", 1, Job.Recovery.BATCH, "statement"),
        Intent.INSERT.reading(basis, true),
        trial.storage,
        trial.clock,
        trial.settings,
        trial.input,
        null);
  }
}
