package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class UpserterTest {

  @Test
  void theGreatestOrderingValueWinsAndOnATieTheLaterRow() throws Exception {
    try (Job job = started("long")) {
      job.upsert(1, "a", 0L, "first");
      job.upsert(1, "a", 0L, "tie");
      job.upsert(1, "b", -1L, "late");
      job.upsert(2, "a", 1L, "old");
      job.upsert(2, "b", 2L, "moved");
      job.delete(2, null, 1L);
      job.upsert(3, "a", 1L, "gone");
      job.delete(3, null, 1L);
      job.delete(4, null, null);
      job.commit();

      assertThat(job.rows()).containsExactly("1 a tie", "2 b moved");
      IndexStats stats = job.subtasks.get(0).upserter().stats();
      assertThat(
              List.of(
                  stats.inserted(),
                  stats.updated(),
                  stats.moved(),
                  stats.deleted(),
                  stats.stale(),
                  stats.unmatchedDeletes(),
                  stats.keys()))
          .containsExactly(3L, 1L, 1L, 1L, 2L, 1L, 2L);
    }
  }

  @Test
  void tombstonesOutrankOlderRowsAfterALoadUntilTheyExpire() throws Exception {
    try (Job job = started("long")) {
      job.delete(1, null, 5L);
      job.upsert(2, "a", 5L, "x");
      job.delete(2, null, null);
      job.delete(3, null, null);
      job.commit(job.retention);
      job.load(Backend.HEAP, 2, 0);

      for (long id = 1; id <= 3; id++) {
        job.upsert(id, "a", 4L, "early");
      }
      job.commit(Duration.ofMinutes(1));
      assertThat(job.rows()).containsExactly("3 a early");

      job.upsert(1, "a", 4L, "expired");
      job.commit();
      assertThat(job.rows()).containsExactly("1 a expired", "3 a early");
    }
  }

  @Test
  void aTableWithNoOrderingFieldHasNoTombstones() throws Exception {
    try (Job job = started("none")) {
      job.upsert(1, "a", 9L, "x");
      job.delete(1, null, 9L);
      job.upsert(1, "a", 1L, "back");
      job.commit();

      assertThat(job.rows()).containsExactly("1 a back");
      assertThat(job.tombstones).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({"long, HEAP, 0", "none, HEAP, 0", "string, HEAP, 0", "none, ROCKSDB, 1"})
  void keysThatComeAndGoLeaveNothingBehind(String type, Backend backend, long memory)
      throws Exception {
    try (Job job = new Job(type)) {
      job.load(backend, 1, memory);
      long[] sizes = new long[24];
      for (int round = 0; round < sizes.length; round++) {
        for (long id = round * 3000L; id < (round + 1) * 3000L; id++) {
          job.upsert(id, "a", type.equals("string") ? "o" : (Object) 1L, "x");
          job.delete(id, null, null);
        }
        job.commit(Duration.ofHours(2));
        sizes[round] = job.total(IndexStats::bytes) + job.blobBytes();
      }

      // Keeping them all would take over three megabytes.
      assertThat(LongStream.of(sizes).max().orElseThrow()).isLessThan(1_500_000);
      assertThat(job.total(IndexStats::overflowEntries)).isZero();
    }
  }

  @Test
  void expiredTombstonesLeaveTheDiskAsRunsAreMerged() throws Exception {
    try (Job job = new Job("long")) {
      job.load(Backend.ROCKSDB, 1, 1);
      long[] ids = idsOfOneShard(4000);
      for (long id : Arrays.copyOf(ids, 2000)) {
        job.delete(id, null, 1L);
      }
      job.commit(Duration.ofHours(2));
      assertThat(job.total(IndexStats::overflowEntries)).isBetween(1950L, 2000L);
      for (long id : Arrays.copyOfRange(ids, 2000, 4000)) {
        job.upsert(id, "a", 1L, "x");
      }
      assertThat(job.total(IndexStats::overflowEntries)).isBetween(1950L, 2000L);
    }
  }

  @Test
  void aDeleteThatHasExpiredStillHidesTheEntryOnDisk() throws Exception {
    try (Job job = new Job("none")) {
      job.load(Backend.NONE, 1, 1);
      long[] ids = idsOfOneShard(1100);
      for (int i = 0; i < ids.length; i++) {
        job.upsert(ids[i], "a", 1L, "x");
        if (i == 1000) {
          job.delete(ids[0], null, null);
        }
      }
      job.upsert(ids[0], "a", 1L, "back");

      assertThat(job.total(IndexStats::inserted)).isEqualTo(1101);
      assertThat(job.total(IndexStats::keys)).isEqualTo(1100);
    }
  }

  @Test
  void aSnapshotAddsOnlyChangesAndStateStaysNearTwiceTheIndex() throws Exception {
    try (Job job = started("long")) {
      upsertAll(job, 100_000, 0);
      long full = job.blobBytes();

      upsertAll(job, 10, 1);
      assertThat(job.blobBytes() - full).isBetween(250L, 1000L);

      for (int round = 2; round < 6; round++) {
        upsertAll(job, 70_000, round);
        assertThat(job.blobBytes()).isLessThan(full * 5 / 2);
      }
    }
  }

  @ParameterizedTest
  @EnumSource(Backend.class)
  void anIndexSpillsWithinItsMemoryAndComesBackAfterARestart(Backend backend) throws Exception {
    try (Job job = new Job("long")) {
      int keys = 150_000;
      job.load(backend, 1, 2 << 20);
      upsertAll(job, keys, 5);
      assertThat(job.total(IndexStats::bytes)).isBetween(1L << 20, 9L << 18);
      assertThat(job.total(IndexStats::overflowEntries)).isGreaterThan(keys / 2);
      if (backend == Backend.HEAP) {
        assertThat(job.blobBytes()).as("state that would fill the heap").isZero();
      }

      job.checkpoint(false);
      if (backend != Backend.NONE) {
        job.restore(backend, 2, 1 << 20);
      }
      upsertAll(job, keys, 4);
      assertThat(job.total(IndexStats::stale)).isEqualTo(keys);
    }
  }

  /** The release fb3b57f kept what did not fit in a map, and not in the blobs. */
  @Test
  void stateWithEntriesInTheMapOfVersion1IsReplacedByTheTablesKeys() throws Exception {
    try (Job job = new Job("long")) {
      job.load(Backend.ROCKSDB, 1, 0);
      upsertAll(job, 2000, 5);
      KeyedStateBackend<Integer> state = job.subtasks.get(0).state();
      new KeyedStore(state).blobs(7).clear();
      state
          .getPartitionedState(
              VoidNamespace.INSTANCE,
              VoidNamespaceSerializer.INSTANCE,
              new MapStateDescriptor<>(
                  "lake-index-overflow", BlobSerializer.INSTANCE, BlobSerializer.INSTANCE))
          .put(new byte[16], new byte[] {1, 1});
      job.checkpoint(true);

      job.restore(Backend.HEAP, 2, 0);

      upsertAll(job, 2000, 4);
      assertThat(job.total(IndexStats::stale)).isEqualTo(2000);
      assertThat(new KeyedStore(job.subtasks.get(0).state()).isIncomplete(7)).isFalse();
    }
  }

  @Test
  void entriesMoveInAndOutOfMemoryWhenTheBudgetChanges() throws Exception {
    try (Job job = new Job("long")) {
      job.load(Backend.ROCKSDB, 1, 0);
      upsertAll(job, 20_000, 5);
      job.checkpoint(false);

      job.restore(Backend.ROCKSDB, 1, 100_000);
      assertThat(job.total(IndexStats::bytes)).isLessThanOrEqualTo(100_000 + 200 * KeyHash.SHARDS);
      assertThat(job.total(IndexStats::overflowEntries)).isBetween(15_000L, 19_000L);
      job.commit();
      job.checkpoint(true);

      job.restore(Backend.HEAP, 1, 100_000);
      assertThat(job.total(IndexStats::keys)).isEqualTo(20_000);
      job.restore(Backend.HEAP, 1, 0);
      assertThat(job.total(IndexStats::overflowEntries)).isZero();
      upsertAll(job, 20_000, 4);
      assertThat(job.total(IndexStats::stale)).isEqualTo(20_000);
    }
  }

  @Test
  void groupsFillToTheTargetWhateverTheParallelismAndAcrossRestarts() throws Exception {
    try (Job job = new Job("long")) {
      String value = "x".repeat(84);
      job.targetGroupBytes = 200_000;
      long id = 1_000_000;
      for (int parallelism : new int[] {1, 3, 2, 4}) {
        if (parallelism == 2) {
          job.restore(Backend.HEAP, parallelism, 0);
        } else {
          job.load(Backend.HEAP, parallelism, 0);
        }
        for (int i = 0; i < 5000; i++) {
          job.upsert(id++, "a", 1L, value);
        }
        job.commit();
        job.checkpoint(false);
      }

      Map<String, Long> rows =
          job.logs.stream()
              .collect(
                  Collectors.groupingBy(
                      log -> log.name().fileId(), Collectors.summingLong(DataFile::records)));
      assertThat(rows)
          .hasSize(1 + 2 + 4 + 8)
          .containsKeys(
              FileIds.groupOf("part=a", 0, 0, 0).fileId(),
              FileIds.groupOf("part=a", 0, 3, 128).fileId());
      rows.forEach(
          (fileId, count) ->
              assertThat(count).as(fileId).isBetween(fileId.contains("-p3-") ? 1L : 1800L, 2200L));
    }
  }

  static void upsertAll(Job job, long keys, long ordering) throws Exception {
    for (long id = 0; id < keys; id++) {
      job.upsert(id, "a", ordering, "x");
    }
    job.commit();
  }

  private static long[] idsOfOneShard(int count) {
    return LongStream.iterate(0, id -> id + 1)
        .filter(id -> KeyHash.of(Bytes.utf8(Long.toString(id))).shard() == 3)
        .limit(count)
        .toArray();
  }

  private static Job started(String orderingType) throws Exception {
    Job job = new Job(orderingType);
    job.load(Backend.HEAP, 1, 0);
    return job;
  }
}
