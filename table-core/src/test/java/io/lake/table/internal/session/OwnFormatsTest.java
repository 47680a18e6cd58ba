package io.lake.table.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.LakeException;
import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.journal.Journal;
import io.lake.table.testing.Mutations;
import io.lake.table.testing.TableRows;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The table and checkpoint in {@code table-v1.zip} were written by version 1 of the journal, the
 * tombstone files and the committer's state. They must open in every later release, so they are
 * never written again.
 */
class OwnFormatsTest {
  private static final String CHECKPOINT = "checkpoint";
  private static final int BATCHES = 45;

  private final Trial trial = new Trial();
  private byte[] committer;

  @BeforeEach
  void unpack() throws IOException {
    try (ZipInputStream zip =
        new ZipInputStream(OwnFormatsTest.class.getResourceAsStream("table-v1.zip"))) {
      for (ZipEntry file = zip.getNextEntry(); file != null; file = zip.getNextEntry()) {
        trial.files.replace(file.getName(), zip.readAllBytes());
      }
    }
    committer = trial.files.read(CHECKPOINT);
    trial.files.delete(CHECKPOINT);
    trial.clock.advance(Duration.ofDays(1));
  }

  @AfterEach
  void stop() {
    trial.close();
  }

  @Test
  void versionOneOpensAndItsCheckpointRestores() throws IOException {
    assertThat(trial.assertWholeSnapshot()).isEqualTo(BATCHES - 1);
    Map<Long, String> index = new HashMap<>();
    Trial.INPUT.after(BATCHES).forEach((id, value) -> index.put(id, value.part()));
    trial.checkpoint = new TestJob.Checkpoint(100, BATCHES, committer, index);

    trial.start();
    assertThat(trial.job.session().isIndexValid()).isTrue();
    assertThat(trial.assertWholeSnapshot()).isEqualTo(BATCHES);
    trial.assertFinishesRight();
  }

  @Test
  void damagedCommitterStateIsAClearError() {
    Random random = new Random(1);
    int refused = 0;
    for (int round = 0; round < 20_000; round++) {
      byte[] damaged = Mutations.of(committer, random);
      if (!Arrays.equals(damaged, committer)) {
        assertThat(refusal(() -> CommitState.fromBytes(damaged))).contains("damaged");
      }
      byte[] plausible = Mutations.behindChecksum(committer, random);
      refused += refusal(() -> CommitState.fromBytes(plausible)).isEmpty() ? 0 : 1;
    }
    assertThat(refused).isGreaterThan(5000);
  }

  @Test
  void aDamagedJournalIsAClearErrorThatNamesTheFile() {
    List<String> paths = List.copyOf(trial.files.under(".hoodie/.lake/journal").keySet());
    String summary =
        paths.stream().filter(path -> path.endsWith(".summary")).findFirst().orElseThrow();
    List<String> inUse = paths.subList(paths.indexOf(summary), paths.size());
    Random random = new Random(2);
    for (int round = 0; round < 1500; round++) {
      String path = inUse.get(random.nextInt(inUse.size()));
      byte[] original = trial.files.under(".hoodie/.lake/journal").get(path);
      byte[] damaged = Mutations.of(original, random);
      if (!Arrays.equals(damaged, original)) {
        trial.files.replace(path, damaged);
        assertThat(refusal(() -> Journal.read(trial.files))).contains(path);
      }
      trial.files.replace(path, Mutations.behindChecksum(original, random));
      assertThat(refusal(() -> Journal.read(trial.files))).matches("(?s)|.*(journal).*");
      trial.files.replace(path, original);
    }
  }

  @Test
  void aJournalThatLacksItsLastEntriesNeverHidesCommits() throws IOException {
    List<String> paths = List.copyOf(trial.files.under(".hoodie/.lake/journal").keySet());
    paths.subList(paths.size() - 2, paths.size()).forEach(trial.files::delete);
    assertThat(TableRows.of(trial.files)).isEqualTo(Trial.INPUT.after(BATCHES - 1));
    assertThat(Verifier.verify(trial.files, 1 << 20)).isNotEmpty();
  }

  /**
   * The message of the call's {@link LakeException}; empty if it succeeds. Any other failure fails
   * the test.
   */
  private static String refusal(Callable<?> call) {
    try {
      call.call();
      return "";
    } catch (LakeException e) {
      return e.getMessage();
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }
}
