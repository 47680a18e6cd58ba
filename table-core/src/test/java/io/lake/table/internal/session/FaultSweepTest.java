package io.lake.table.internal.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.lake.LakeException;
import io.lake.table.internal.admin.Undo;
import io.lake.table.internal.compact.BaseFileCommits;
import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.Cleaner;
import io.lake.table.internal.retention.Savepoints;
import io.lake.table.internal.retention.TombstoneCompactor;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.testing.Batches;
import io.lake.table.testing.TableRows;
import io.lake.table.testing.WatchedStorage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Fails each storage call of an operation in turn, before and after it takes effect, once as a
 * passing error and once as the death of the process. Readers must find whole batches at every
 * point, and the job must end with exactly its input.
 */
@Tag("heavy")
@Execution(ExecutionMode.CONCURRENT)
class FaultSweepTest {

  private interface Step {
    void run(Trial trial) throws IOException;
  }

  private enum Fault {
    ERROR_BEFORE,
    ERROR_AFTER,
    /** To die before a call is to die after the one before it. */
    DEATH_AFTER
  }

  @Test
  void creation() throws IOException {
    sweep(new Trial(), trial -> {}, Trial::start, trial -> {}, TableProperties.PATH);
  }

  @Test
  void commit() throws IOException {
    Step commitTwo =
        trial -> {
          trial.checkpointBatch();
          trial.commitBatches(1);
        };
    sweep(stoppedAfter(trial -> {}), Trial::start, commitTwo, trial -> {}, ".deltacommit");
  }

  @ParameterizedTest
  @EnumSource(names = {"COPY_ON_WRITE", "APPEND_ONLY"})
  void commitOfBaseFiles(Batches.Kind kind) throws IOException {
    Step commitAndMerge =
        trial -> {
          trial.commitBatches(1);
          trial.job.maintain();
        };
    sweep(stoppedAfter(kind, commitAndMerge), Trial::start, commitAndMerge, trial -> {}, ".commit");
  }

  @Test
  void commitOfTwoInstantsWithAPosition() throws IOException {
    Trial table =
        stoppedAfter(
            Batches.Kind.APPEND_ONLY,
            trial -> {
              trial.positions = true;
              trial.job.trackPosition();
              trial.commitBatches(1);
            });
    Step commitTwo =
        trial -> {
          trial.checkpointBatch();
          trial.commitBatches(1);
        };
    sweep(table, Trial::start, commitTwo, trial -> {}, ".commit");
  }

  @Test
  void mergingSmallFilesAndCleaningThem() throws IOException {
    Step mergeAndClean =
        trial -> {
          trial.compact();
          trial.clock.advance(trial.settings.retention());
          trial.job.maintain();
        };
    sweep(
        stoppedAfter(Batches.Kind.APPEND_ONLY, trial -> trial.commitBatches(2)),
        Trial::start,
        mergeAndClean,
        trial -> {},
        ".clean");
  }

  @ParameterizedTest
  @EnumSource
  void truncation(Batches.Kind kind) throws IOException {
    Step truncate =
        trial -> {
          try (TableOwner owner = trial.command()) {
            new BaseFileCommits(owner).drop(Intent.Overwrite.TABLE, 1 << 20);
          }
        };
    sweep(
        stoppedAfter(
            kind,
            trial -> {
              trial.commitBatches(1);
              trial.job.maintain();
            }),
        trial -> {},
        truncate,
        againLeaving(0, truncate),
        ".replacecommit");
  }

  @Test
  void compaction() throws IOException {
    Trial table =
        stoppedAfter(
            trial -> {
              trial.commitBatches(2);
              trial.compact();
              trial.commitBatches(2);
            });
    sweep(table, Trial::start, Trial::compact, trial -> {}, ".commit");
  }

  @Test
  void clean() throws IOException {
    Trial table =
        stoppedAfter(
            trial -> {
              trial.commitBatches(2);
              trial.compact();
            });
    table.clock.advance(table.settings.retention());
    sweep(
        table, FaultSweepTest::startServices, trial -> trial.job.maintain(), trial -> {}, ".clean");
  }

  @Test
  void archive() throws IOException {
    Trial table =
        stoppedAfter(
            trial -> {
              trial.commitBatches(58);
              trial.close();
              try (TableOwner owner = trial.command()) {
                new Compactions(owner).compactAll(1 << 20);
                new Cleaner(owner, Optional.empty()).clean(Duration.ZERO);
                new TombstoneCompactor(owner).fold(Duration.ofDays(1));
                owner.summarizeJournal();
              }
            });
    sweep(
        table,
        FaultSweepTest::startServices,
        trial -> trial.job.maintain(),
        trial -> {},
        "_version_");
  }

  @Test
  void foldingTombstonesAndSummarisingTheJournal() throws IOException {
    Trial table =
        stoppedAfter(
            trial -> {
              trial.commitBatches(48);
              trial.close();
              try (TableOwner owner = trial.command()) {
                new Compactions(owner).compactAll(1 << 20);
                new Cleaner(owner, Optional.empty()).clean(Duration.ZERO);
              }
            });
    sweep(
        table,
        FaultSweepTest::startServices,
        trial -> trial.job.maintain(),
        trial -> {},
        ".summary");
  }

  @Test
  void recoveryOfAHalfPublishedCheckpoint() throws IOException {
    Trial table =
        stoppedAfter(
            trial -> {
              trial.commitBatches(1);
              trial.checkpointBatch();
              trial.checkpointBatch();
              trial.job.write();
              trial.job.barrier();
              trial.storage.watch(
                  call -> {
                    if (call.path().startsWith("part=p1")) {
                      throw new IOException("injected");
                    }
                  });
              assertThatIOException().isThrownBy(() -> trial.job.notifyComplete(trial.checkpoint));
            });
    sweep(table, trial -> {}, Trial::start, trial -> {}, ".deltacommit");
  }

  @ParameterizedTest
  @EnumSource
  void restoreWithANewColumnAndPendingBadRows(Batches.Kind kind) throws IOException {
    Trial table =
        stoppedAfter(
            kind,
            trial -> {
              trial.badRows = true;
              trial.job.setRowsAside();
              trial.checkpointBatch();
              trial.job.write();
              trial.job.barrier();
            });
    table.input = table.input.withNewColumn();
    sweep(table, trial -> {}, Trial::start, trial -> {}, ".jsonl");
  }

  @Test
  void endOfInput() throws IOException {
    sweep(
        stoppedAfter(trial -> trial.commitBatches(2)),
        Trial::start,
        trial -> {
          trial.job.finish();
          trial.close();
        },
        trial -> {},
        ".commit");
  }

  @Test
  void rollback() throws IOException {
    Trial table = stoppedAfter(trial -> trial.commitBatches(3));
    InstantTime newest = TableSnapshot.latest(table.files).settledUpTo();
    table.start();
    table.compact();
    table.crash();
    Step rollBack =
        trial -> {
          try (TableOwner owner = trial.command()) {
            if (owner.exclusively(
                state ->
                    state.instants().stream()
                        .anyMatch(put -> put.instant().time().equals(newest)))) {
              new Undo(owner).rollback(newest);
            }
          }
        };
    sweep(table, trial -> {}, rollBack, againLeaving(2, rollBack), ".rollback");
  }

  @Test
  void restore() throws IOException {
    Trial table = stoppedAfter(trial -> trial.commitBatches(2));
    InstantTime savepoint;
    try (TableOwner owner = table.command()) {
      savepoint = new Savepoints(owner).create(null, "");
    }
    table.start();
    table.commitBatches(1);
    table.compact();
    table.commitBatches(2);
    table.crash();
    Step restore =
        trial -> {
          try (TableOwner owner = trial.command()) {
            new Undo(owner).restore(savepoint);
          }
        };
    sweep(table, trial -> {}, restore, againLeaving(2, restore), ".restore");
  }

  /** An operator runs an interrupted command again, and then starts the job with no state. */
  private static Step againLeaving(int batches, Step command) {
    return trial -> {
      command.run(trial);
      assertThat(trial.assertWholeSnapshot()).isEqualTo(batches);
      trial.checkpoint = null;
    };
  }

  private static void startServices(Trial trial) throws IOException {
    trial.start();
    trial.idle();
  }

  private static Trial stoppedAfter(Step history) throws IOException {
    return stoppedAfter(Batches.Kind.MERGE_ON_READ, history);
  }

  private static Trial stoppedAfter(Batches.Kind kind, Step history) throws IOException {
    Trial trial = new Trial();
    trial.input = new Batches(7, kind);
    trial.start();
    history.run(trial);
    trial.crash();
    return trial;
  }

  /**
   * Runs the sweep.
   *
   * @param proof the end of a path that the operation must write, so that the sweep is of the real
   *     thing
   */
  private static void sweep(Trial table, Step prepare, Step operation, Step recover, String proof)
      throws IOException {
    List<WatchedStorage.Call> calls = new CopyOnWriteArrayList<>();
    try (Trial trial = table.copy()) {
      prepare.run(trial);
      trial.storage.watch(calls::add);
      operation.run(trial);
      trial.storage.watch(call -> {});
    }
    assertThat(calls).anyMatch(call -> call.changesFiles() && call.path().endsWith(proof));

    for (int position = 0; position < calls.size(); position++) {
      for (Fault fault : Fault.values()) {
        // Before or after makes no difference to a call that changes nothing.
        if (calls.get(position).changesFiles() || fault == Fault.ERROR_BEFORE) {
          try (Trial trial = table.copy()) {
            prepare.run(trial);
            tryWith(new Injector(position, fault), trial, operation, recover);
          } catch (IOException | RuntimeException | AssertionError e) {
            throw new AssertionError(
                fault + " at call " + position + ", " + calls.get(position), e);
          }
        }
      }
    }
  }

  private static void tryWith(Injector injector, Trial trial, Step operation, Step recover)
      throws IOException {
    trial.storage.watch(injector);
    boolean survived = false;
    try {
      operation.run(trial);
      survived = !injector.kills();
    } catch (IOException | LakeException e) {
      assertThat(injector.struck).as("an error with no fault: %s", e).isTrue();
    }
    if (survived && trial.job != null) {
      trial.storage.watch(call -> {});
    } else {
      trial.crash();
    }
    assertThat(trial.assertWholeSnapshot()).isLessThanOrEqualTo(trial.completedBatches());

    if (trial.job == null) {
      if (trial.positions) {
        trial.assertPositionMatchesRows();
      }
      recover.run(trial);
      trial.start();
      if (trial.checkpoint != null) {
        assertThat(TableRows.committed(trial.files))
            .isEqualTo(trial.input.after(trial.completedBatches()));
        assertThat(trial.job.session().isIndexValid()).isTrue();
      }
    }
    trial.assertFinishesRight();
  }

  private static final class Injector implements WatchedStorage.Watcher {
    private final int position;
    private final Fault fault;
    private final AtomicInteger calls = new AtomicInteger();
    private volatile WatchedStorage.Call victim;
    private volatile boolean struck;

    Injector(int position, Fault fault) {
      this.position = position;
      this.fault = fault;
    }

    boolean kills() {
      return fault == Fault.DEATH_AFTER;
    }

    @Override
    public void before(WatchedStorage.Call call) throws IOException {
      if (calls.getAndIncrement() == position) {
        victim = call;
        strikeIf(fault == Fault.ERROR_BEFORE);
      } else {
        strikeIf(struck && kills());
      }
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // The very call, not one like it.
    public void after(WatchedStorage.Call call) throws IOException {
      strikeIf(call == victim);
    }

    private void strikeIf(boolean due) throws IOException {
      if (due) {
        struck = true;
        throw new IOException("injected");
      }
    }
  }
}
