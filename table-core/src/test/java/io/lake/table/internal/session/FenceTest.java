package io.lake.table.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TestJob;
import io.lake.table.testing.WatchedStorage;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A writer that has lost the table changes nothing, however long it was frozen and wherever. */
@Timeout(120)
class FenceTest {

  @Test
  void aSecondWriterIsRefusedWithTheHoldersName() throws IOException {
    try (Trial trial = new Trial()) {
      trial.start();
      // Stands in for the holder's timer.
      WatchedStorage rival = new WatchedStorage(trial.files);
      rival.watch(
          call -> {
            if (call.operation().equals("open") && call.path().contains("/lease/")) {
              trial.clock.advance(Duration.ofMillis(1));
              trial.files.replace(call.path(), ("1 " + trial.clock.millis()).getBytes(US_ASCII));
            }
          });

      assertThatThrownBy(
              () -> new TestJob("rival", rival, trial.clock, trial.settings, Trial.INPUT, null))
          .isInstanceOf(LakeException.class)
          .hasMessageContaining("being written by job (process " + ProcessHandle.current().pid());
      trial.assertFinishesRight();
    }
  }

  /** After 100 commits the journal is pruned, so the zombie's next number is free again. */
  @ParameterizedTest(name = "successor makes {0} commits")
  @ValueSource(ints = {1, 100})
  void aJobFrozenAtAnyCallOfACommitChangesNothing(int successorCommits) throws Exception {
    int frozenAt = 0;
    while (freezeAndTakeOver(
        frozenAt, successorCommits, zombie -> zombie.job.notifyComplete(zombie.checkpoint))) {
      frozenAt++;
    }
    assertThat(frozenAt).isGreaterThan(10);
  }

  @Test
  void aJobFrozenAtAnyCallOfItsServicesChangesNothing() throws Exception {
    Work compactAndClean =
        zombie -> {
          zombie.job.notifyComplete(zombie.checkpoint);
          zombie.compact();
          zombie.clock.advance(zombie.settings.retention());
          zombie.job.maintain();
        };
    int frozenAt = 0;
    while (freezeAndTakeOver(frozenAt, 2, compactAndClean)) {
      frozenAt++;
    }
    assertThat(frozenAt).isGreaterThan(40);
  }

  private interface Work {
    void run(Trial zombie) throws IOException;
  }

  /** Returns false if the work has no such call. */
  private static boolean freezeAndTakeOver(int position, int successorCommits, Work work)
      throws Exception {
    try (Trial zombie = new Trial()) {
      zombie.start();
      zombie.commitBatches(2);
      zombie.checkpointBatch();

      CompletableFuture<Boolean> frozen = new CompletableFuture<>();
      CompletableFuture<Void> thawed = new CompletableFuture<>();
      AtomicInteger changes = new AtomicInteger();
      zombie.storage.watch(
          call -> {
            if (call.changesFiles() && changes.getAndIncrement() >= position) {
              frozen.complete(true);
              thawed.join();
            }
          });
      FutureTask<Void> working =
          new FutureTask<>(
              () -> {
                try {
                  work.run(zombie);
                } finally {
                  frozen.complete(false);
                }
                zombie.job.commitBatch();
                return null;
              });
      new Thread(working).start();
      if (!frozen.get()) {
        thawed.complete(null);
        working.get();
        return false;
      }

      zombie.clock.advance(Duration.ofMinutes(1));
      try (TestJob successor =
          new TestJob(
              "successor", zombie.files, zombie.clock, zombie.settings, Trial.INPUT, null)) {
        int batches = 0;
        for (int i = 0; i < successorCommits; i++) {
          batches = successor.commitBatch().batches();
          successor.maintain();
        }
        Set<String> visible = visibleFiles(zombie.files);

        thawed.complete(null);
        assertThatThrownBy(working::get)
            .as("frozen at change %d", position)
            .hasCauseInstanceOf(Exception.class);
        assertThat(visibleFiles(zombie.files))
            .as("frozen at change %d", position)
            .isEqualTo(visible);
        assertThat(zombie.assertWholeSnapshot()).isEqualTo(batches);

        successor.commitBatch();
        successor.finish();
        assertThat(zombie.assertWholeSnapshot()).isEqualTo(batches + 1);
        assertThat(Verifier.verify(zombie.files, 1 << 20)).isEmpty();
      }
      return true;
    }
  }

  private static Set<String> visibleFiles(MemoryStorage files) {
    Set<String> paths = new TreeSet<>(files.under("").keySet());
    paths.removeIf(
        path -> path.startsWith(".hoodie/.lake/") && !path.startsWith(TombstoneFile.DIRECTORY));
    return paths;
  }
}
