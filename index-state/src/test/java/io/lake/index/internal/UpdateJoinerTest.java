package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.write.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Updates in two halves, from the encoder's pairing to the committed rows, on a manual clock. */
class UpdateJoinerTest {
  private final Job job = new Job("long");
  private final List<UpdateJoiner> joiners = new ArrayList<>();
  private List<RetractionFile> committed = List.of();
  private UpdatePairs pairs;
  private long millis;
  private boolean inherited;

  @AfterEach
  void close() throws Exception {
    job.close();
  }

  static IntStream seeds() {
    return IntStream.range(0, 4);
  }

  /** The model knows nothing of holding: an update happens when its second half is sent. */
  @ParameterizedTest
  @MethodSource("seeds")
  void everySnapshotHasEveryUpdateWholeOrNotAtAll(int seed) throws Exception {
    Random random = new Random(seed);
    boolean oneInput = seed % 2 == 0;
    Map<Long, Long> versions = new TreeMap<>();
    Map<Long, Long> halfSentAt = new TreeMap<>();
    Map<Long, Long> goneBy = new HashMap<>();
    long nextKey = 0;
    start(1, oneInput, Intent.INSERT);
    for (int step = 0; step < 500; step++) {
      int choice = random.nextInt(100);
      List<Long> keys = versions.keySet().stream().filter(id -> !goneBy.containsKey(id)).toList();
      if (keys.size() < 6) {
        pairs.add(row(nextKey, 1000));
        versions.put(nextKey++, 1000L);
        continue;
      }
      long key = keys.get(random.nextInt(keys.size()));
      if (choice < 15) {
        millis += random.nextInt(3000);
        barrier();
        if (random.nextInt(16) == 0) {
          // What follows the barrier is lost with the attempt.
          pairs.addBefore(old(key, versions.get(key)));
          pairs.flush();
          start(1 + random.nextInt(3), oneInput, Intent.INSERT);
          goneBy.replaceAll((id, time) -> millis + 33_000);
        }
        List<String> rows = job.rows();
        for (long id : List.copyOf(goneBy.keySet())) {
          if (!rows.contains(text(id, versions.get(id)))) {
            goneBy.remove(id);
            versions.remove(id);
          }
        }
        assertThat(rows).as("seed %d, step %d", seed, step).isEqualTo(texts(versions));
        assertThat(goneBy.values()).as("seed %d", seed).allMatch(time -> time > millis);
        for (long id : List.copyOf(halfSentAt.keySet())) {
          if (millis - halfSentAt.get(id) > 6000) {
            halfSentAt.remove(id);
            sendSecondHalf(id, versions, random);
          }
        }
      } else if (halfSentAt.remove(key) != null) {
        sendSecondHalf(key, versions, random);
      } else if (choice >= 90) {
        // Late: it falls or rises, but from a row that is not the stored one.
        pairs.addBefore(old(key, versions.get(key) - 1 - random.nextInt(3)));
        pairs.addAfter(row(key, versions.get(key) - 1 - random.nextInt(3)));
      } else if (choice < 18) {
        pairs.add(old(key, versions.remove(key)));
      } else {
        pairs.addBefore(old(key, versions.get(key)));
        if (choice < 22) {
          goneBy.put(key, millis + 13_000);
        } else if (choice < 40) {
          sendSecondHalf(key, versions, random);
        } else {
          halfSentAt.put(key, millis);
        }
      }
    }
    endInput();
    versions.keySet().removeAll(goneBy.keySet());
    versions.keySet().removeAll(halfSentAt.keySet());
    assertThat(job.rows()).as("seed %d", seed).isEqualTo(texts(versions));
  }

  @Test
  void aLoneRetractionWaitsTenSecondsFromItsFirstBarrier() throws Exception {
    startWithKeys(1, 2);
    pairs.addBefore(old(1, 5));
    pairs.add(row(2, 5));

    assertThat(rowsAfter(60_000)).hasSize(2);
    assertThat(rowsAfter(9_999)).hasSize(2);
    assertThat(rowsAfter(1)).containsExactly(text(2, 5));
  }

  @Test
  void anInheritedRetractionWaitsThirtySeconds() throws Exception {
    startWithHeldKeys(1);
    start(3, true, Intent.INSERT);

    assertThat(rowsAfter(60_000)).hasSize(1);
    assertThat(rowsAfter(29_999)).hasSize(1);
    assertThat(rowsAfter(1)).isEmpty();
  }

  @Test
  void aLateInsertIsNoSecondHalf() throws Exception {
    startWithHeldKeys(1);
    pairs.add(row(1, 3));
    assertThat(rowsAfter(0)).containsExactly(text(1, 5));
    assertThat(rowsAfter(10_000)).isEmpty();
  }

  @Test
  void anInferredBeforeImageLetsNoLateRowWin() throws Exception {
    startWithKeys(1);
    start(1, true, Intent.INSERT.withTraits(Set.of(Intent.Trait.INFERRED_BEFORE_IMAGES)));
    pairs.addBefore(old(1, 5));
    pairs.addAfter(row(1, 3));
    assertThat(rowsAfter(0)).containsExactly(text(1, 5));
  }

  @Test
  void aDeleteThatMayBeAFirstHalfWaitsOnlyForTheBarrier() throws Exception {
    startWithKeys(1, 2);
    pairs.addBeforeOrDelete(old(1, 5));
    pairs.addBeforeOrDelete(old(2, 5));
    pairs.addAfter(row(1, 3));
    assertThat(rowsAfter(0)).containsExactly(text(1, 3));
  }

  @Test
  void aChangeOfKeyWhoseNewRowIsSetAsideKeepsTheOldRow() throws Exception {
    startWithKeys(1, 2);
    Bytes bad = Change.badRow(new byte[] {'{', '}'});
    pairs.addBefore(old(1, 5));
    pairs.addAfter(Change.badUpdate(bad, new Change().wrap(row(10, 5)).hash()));
    pairs.addBefore(old(2, 5));
    pairs.addAfter(bad);
    endInput();
    assertThat(job.rows()).containsExactly(text(1, 5), text(2, 5));
  }

  @Test
  void aRetractionThatAStaleRowCancelledIsNotInherited() throws Exception {
    startWithKeys(1);
    pairs.addBefore(old(1, 7));
    barrier();
    pairs.addAfter(row(1, 3));
    barrier();

    start(1, true, Intent.INSERT);
    endInput();

    assertThat(job.rows()).containsExactly(text(1, 5));
  }

  @Test
  void aDeleteOrASecondRetractionAppliesTheFirst() throws Exception {
    startWithHeldKeys(1, 2);
    pairs.add(old(1, 4));
    pairs.addBefore(old(2, 4));

    assertThat(rowsAfter(0)).isEmpty();
  }

  @Test
  void aChangeOfKeyIsOneCommitOnlyWithOneInput() throws Exception {
    startWithKeys(1);
    pairs.addBefore(old(1, 5));
    pairs.addAfter(row(2, 5));
    assertThat(rowsAfter(0)).containsExactly(text(2, 5));

    start(1, false, Intent.INSERT);
    pairs.addBefore(old(2, 5));
    pairs.addAfter(row(3, 5));
    assertThat(rowsAfter(0)).containsExactly(text(2, 5), text(3, 5));
  }

  @Test
  void theSecondHalfOfAnInheritedUpdateIsNoChangeOfKey() throws Exception {
    startWithKeys(1, 2);
    pairs.addBefore(old(1, 5));
    barrier();
    start(2, true, Intent.INSERT);

    pairs.addBefore(old(2, 5));
    pairs.addAfter(row(1, 6));

    assertThat(rowsAfter(0)).containsExactly(text(1, 6), text(2, 5));
  }

  @Test
  void theSecondHalfOfAForgottenUpdateIsNoChangeOfKey() throws Exception {
    startWithKeys(1, 2);
    pairs.addBefore(old(1, 5));
    for (long id = 100; id < 5000; id++) {
      pairs.addBefore(old(id, 5));
    }
    pairs.addBefore(old(2, 5));
    pairs.addAfter(row(1, 6));

    assertThat(rowsAfter(0)).containsExactly(text(1, 6), text(2, 5));
  }

  @Test
  void theOldestRetractionGivesWayWhenMemoryRunsOut() throws Exception {
    startWithKeys(1, 2);
    pairs.addBefore(old(1, 5));
    for (long id = 100; id < 110_000; id++) {
      pairs.addBefore(old(id, 5));
    }
    pairs.addBefore(old(2, 5));

    assertThat(rowsAfter(0)).containsExactly(text(2, 5));
  }

  @Test
  void anOverwriteAppliesWhatItInheritsAndItsRowsWin() throws Exception {
    startWithHeldKeys(1, 2);
    Intent overwrite = Intent.toOverwrite(new Intent.Overwrite(Map.of("part", "b"), false));
    start(1, true, overwrite);

    pairs.add(upsert(1, "b", 3));
    endInput();

    assertThat(job.rows()).containsExactly("1 b v3");
  }

  @Test
  void anUpdateStatementNeitherCancelsARetractionNorLetsAStaleOneWin() throws Exception {
    startWithKeys(1, 2);
    pairs.addBefore(old(1, 5));
    pairs.addBefore(old(2, 4));
    barrier();
    start(1, true, Intent.UPDATE);

    pairs.addAfter(row(1, 5));
    endInput();

    assertThat(job.rows()).containsExactly(text(2, 5));
  }

  @Test
  void aDamagedFileIsRefused() throws Exception {
    startWithHeldKeys(1);
    String path = committed.get(0).path();
    byte[] content = job.storage.read(path);
    content[10] ^= 1;
    job.storage.replace(path, content);

    assertThatThrownBy(() -> start(1, true, Intent.INSERT))
        .isInstanceOf(DamagedFileException.class)
        .hasMessageContainingAll(path, "checksum");
  }

  private void sendSecondHalf(long key, Map<Long, Long> versions, Random random) {
    long version = versions.get(key) + random.nextInt(5) - 2;
    if (random.nextInt(5) == 0) {
      if (inherited) {
        // An encoder that never saw the first half would take its neighbour's for it.
        pairs.flush();
      }
      Bytes bad = Change.badRow(new byte[] {'{', '}'});
      pairs.addAfter(Change.badUpdate(bad, new Change().wrap(row(key, version)).hash()));
    } else {
      pairs.addAfter(row(key, version));
      versions.put(key, version);
    }
  }

  private void startWithKeys(long... keys) throws Exception {
    start(1, true, Intent.INSERT);
    for (long key : keys) {
      pairs.add(row(key, 5));
    }
    barrier();
  }

  private void startWithHeldKeys(long... keys) throws Exception {
    startWithKeys(keys);
    for (long key : keys) {
      pairs.addBefore(old(key, 5));
    }
    barrier();
  }

  /** Starts with no state. */
  private void start(int parallelism, boolean oneInput, Intent intent) throws Exception {
    job.intent = intent;
    job.load(Backend.NONE, parallelism, 0);
    joiners.clear();
    inherited = !committed.isEmpty();
    for (Job.Subtask subtask : job.subtasks) {
      subtask.upserter().prepare(job.keys(committed), intent.overwrite() == null ? 0 : 1);
      UpdateJoiner joiner =
          new UpdateJoiner(subtask.upserter(), subtask.writer(), intent, () -> millis);
      joiner.inherit(job.keys(committed));
      joiners.add(joiner);
    }
    pairs = new UpdatePairs(oneInput, () -> millis, this::shuffle);
  }

  private void shuffle(Bytes encoded) {
    if (Change.isBadRow(encoded)) {
      return;
    }
    Change[] batch = {new Change().wrap(encoded)};
    try {
      for (int i = 0; i < joiners.size(); i++) {
        if (job.subtasks.get(i).upserter().owns(batch[0])) {
          joiners.get(i).apply(batch, 1);
        }
      }
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private List<String> rowsAfter(long pause) throws Exception {
    millis += pause;
    barrier();
    return job.rows();
  }

  private void barrier() throws Exception {
    pairs.flush();
    for (UpdateJoiner joiner : joiners) {
      joiner.beforeBarrier();
    }
    commit();
  }

  private void endInput() throws Exception {
    pairs.flush();
    for (UpdateJoiner joiner : joiners) {
      joiner.endInput();
    }
    commit();
  }

  /** As in a job, an instant with no work is no commit, and so replaces no retraction file. */
  private void commit() throws Exception {
    job.now = job.now.plusMillis(1);
    List<RetractionFile> files = new ArrayList<>();
    boolean anyWork = false;
    for (Job.Subtask subtask : job.subtasks) {
      StagedWork work = subtask.writer().finish();
      anyWork |= !work.isEmpty();
      job.publish(work);
      for (RetractionFile file : work.retractions()) {
        job.storage.move("staging/" + file.name(), file.path());
        files.add(file);
      }
      subtask.writer().begin(job.now);
    }
    committed = anyWork ? files : committed;
  }

  private Bytes row(long id, long version) {
    return upsert(id, "a", version);
  }

  private Bytes upsert(long id, String part, long version) {
    EncodedRow row = EncodedRow.of(job.table.schema(), id, part, version, "v" + version);
    return Bytes.of(row.upsert(job.encoder).copy());
  }

  private Bytes old(long id, long version) {
    return Bytes.of(
        EncodedRow.of(job.table.schema(), id, "a", version, null).delete(job.encoder).copy());
  }

  private static String text(long id, long version) {
    return id + " a v" + version;
  }

  private static List<String> texts(Map<Long, Long> versions) {
    return versions.entrySet().stream().map(e -> text(e.getKey(), e.getValue())).sorted().toList();
  }
}
