package io.lake.table.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.admin.Undo;
import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.compact.BaseFileCommits;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.TombstoneCompactor;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.TableRows;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Takes a table through seeded commits, rollbacks, archiving and restores of any earlier
 * checkpoint. A restore must either be refused, changing nothing, or let the job end with exactly
 * its input.
 */
class RestoreModelTest {
  private final Trial trial = new Trial();

  @ParameterizedTest
  @EnumSource
  void aRestoreNeitherSkipsNorDoubles(Batches.Kind kind) throws IOException {
    Map<String, Integer> outcomes = new HashMap<>();
    for (int seed = 0; seed < 12; seed++) {
      Random random = new Random(seed);
      Trial table = new Trial();
      table.input = new Batches(seed, kind);
      table.start();
      List<TestJob.Checkpoint> saved = new ArrayList<>();
      for (int step = 0; step < 5; step++) {
        for (int commits = seed == 0 && step == 2 ? 70 : 1 + random.nextInt(3);
            commits > 0;
            commits--) {
          table.commitBatches(1);
          table.job.maintain();
          saved.add(table.checkpoint);
        }
        table.crash();
        if (random.nextInt(3) == 0) {
          try (TableOwner owner = table.command()) {
            new Undo(owner).rollback(null);
          }
        }
        restoreAny(table, saved, random, outcomes);
        assertThat(TableRows.committed(table.files).values())
            .as("seed %d: the checkpoint's last batch", seed)
            .anyMatch(row -> row.batch() >= table.completedBatches() - 1);
        if (kind == Batches.Kind.APPEND_ONLY) {
          assertThat(TableRows.committed(table.files))
              .isEqualTo(table.input.after(table.completedBatches()));
        }
      }
      while (table.completedBatches()
          <= saved.stream().mapToInt(TestJob.Checkpoint::batches).max().orElseThrow()) {
        table.commitBatches(1);
      }
      table.job.finish();
      assertThat(TableRows.of(table.files))
          .as("seed %d", seed)
          .isEqualTo(table.input.after(table.completedBatches()));
    }
    assertThat(outcomes.keySet())
        .contains("skip")
        .hasSize(kind == Batches.Kind.APPEND_ONLY ? 2 : 1);
  }

  /**
   * Tries checkpoints in a random order. One of them must be accepted, or else a start with no
   * state.
   */
  private static void restoreAny(
      Trial table, List<TestJob.Checkpoint> saved, Random random, Map<String, Integer> refusals)
      throws IOException {
    List<TestJob.Checkpoint> candidates = new ArrayList<>(saved);
    Collections.shuffle(candidates, random);
    Map<Long, Batches.Value> before = TableRows.committed(table.files);
    for (TestJob.Checkpoint candidate : candidates) {
      table.checkpoint = candidate;
      try {
        table.start();
        return;
      } catch (LakeException refused) {
        assertThat(refused).hasMessageFindingMatch("would skip them|appended twice");
        refusals.merge(refused.getMessage().contains("skip") ? "skip" : "double", 1, Integer::sum);
        assertThat(TableRows.committed(table.files)).isEqualTo(before);
      }
    }
    assertThat(before).as("the rows of a table that no checkpoint fits").isEmpty();
    table.checkpoint = null;
    table.start();
    table.commitBatches(1);
    saved.add(table.checkpoint);
  }

  @Test
  void anAppendOnlyJobGoesOnAfterAStatementThatStaysOrIsRolledBack() throws IOException {
    trial.input = new Batches(7, Batches.Kind.APPEND_ONLY);
    trial.start();
    trial.commitBatches(2);
    trial.crash();
    try (TestJob backfill = trial.attempt("backfill", 1, Job.Recovery.BATCH)) {
      backfill.write(List.of(new Batches.Update(999, new Batches.Value(0, "p0"), false)));
      backfill.commitUncheckpointed(backfill.finishWriting());
      backfill.drain();
    }
    trial.start();
    assertThat(TableRows.of(trial.files)).containsKey(999L);
    trial.crash();
    try (TableOwner owner = trial.command()) {
      new Undo(owner).rollback(null);
    }
    trial.start();
    trial.assertFinishesRight();
  }

  /** As when the leader dies while the job stops with a savepoint, before any checkpoint. */
  @Test
  void anAppendOnlyJobThatStartsOverAfterItsCommitIsRefused() throws IOException {
    trial.input = new Batches(7, Batches.Kind.APPEND_ONLY);
    trial.job = trial.attempt("job", 1, Job.Recovery.CHECKPOINT);
    trial.commitBatches(1);
    trial.crash();
    trial.checkpoint = null;
    assertThatThrownBy(() -> trial.attempt("job", 2, Job.Recovery.CHECKPOINT))
        .hasMessageContaining("appended twice");
  }

  @Test
  void undoingATruncationBringsTheDeletedKeysBackUntilItIsArchived() throws IOException {
    trial.start();
    trial.commitBatches(6);
    trial.crash();
    List<TombstoneFile> tombstones = state().tombstones();
    assertThat(tombstones).isNotEmpty();
    trial.clock.advance(Duration.ofDays(4000));
    try (TableOwner owner = trial.command()) {
      new TombstoneCompactor(owner).fold(Job.Services.DEFAULT.tombstoneRetention());
      new BaseFileCommits(owner).drop(Intent.Overwrite.TABLE, 1 << 20);
      assertThat(state().tombstones()).isEmpty();
      new Undo(owner).rollback(null);
      assertThat(state().tombstones()).containsExactlyInAnyOrderElementsOf(tombstones);
      assertThat(Verifier.verify(trial.files, 1 << 20)).isEmpty();
      new BaseFileCommits(owner).drop(Intent.Overwrite.TABLE, 1 << 20);
    }
    trial.checkpoint = null;
    trial.start();
    trial.commitBatches(62);
    trial.clock.advance(trial.settings.retention());
    trial.job.maintain();
    assertThat(tombstones).noneMatch(file -> trial.files.exists(file.path()));
  }

  private TableState state() throws IOException {
    return Journal.read(trial.files).orElseThrow().state();
  }
}
