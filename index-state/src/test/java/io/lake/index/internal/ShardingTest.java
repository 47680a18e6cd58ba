package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import java.util.Random;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShardingTest {

  @Test
  void eachShardIsTheKeyGroupOfItsNumber() {
    for (int shard = 0; shard < KeyHash.SHARDS; shard++) {
      assertThat(KeyGroupRangeAssignment.assignToKeyGroup(ShardKeys.keyOf(shard), 1024))
          .isEqualTo(shard);
    }
  }

  @Test
  void aFileIdNamesTheRangeThatHoldsItsShard() {
    for (int position = 0; position < 13; position++) {
      for (int shard = 0; shard < KeyHash.SHARDS; shard += 31) {
        ShardRange range = FileIds.rangeOf(FileIds.idOf(0, position, shard)).orElseThrow();
        assertThat(shard).isBetween(range.first(), range.last());
        assertThat(range.size()).isEqualTo(Math.max(1, 1024 >> position));
      }
    }
    assertThat(FileIds.rangeOf("lake-g7-p1-s0512-1023")).contains(new ShardRange(512, 1023));
  }

  @Test
  void noTwoPartitionsShareAnId() {
    String id = FileIds.groupOf("p=a", 7, 1, 512).fileId();
    assertThat(id).isNotEqualTo(FileIds.groupOf("p=b", 7, 1, 512).fileId());
    assertThat(FileIds.rangeOf(id)).contains(new ShardRange(512, 1023));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"fg7", "lake-g0-p1-s0000-1023", "lake-g0-p10-s2000-2000", "lake-g0-p1-s0001-0512"})
  void otherIdsHaveNoRange(String fileId) {
    assertThat(FileIds.rangeOf(fileId)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"NARROW, 42", "NONE, 30"})
  void aKeyTakesAboutFortyBytesAtMostOnceMemoryIsNotAmple(OrderingKind kind, int most) {
    IndexStats stats = new IndexStats();
    MemoryShards shards =
        new MemoryShards(kind, new MemoryBudget(most * 50_000L, false, stats), number -> {});
    Bytes ordering = Bytes.of(new byte[kind == OrderingKind.NONE ? 0 : 8]);
    Random random = new Random(1);
    for (int keys = 1; keys <= 50_000; keys++) {
      long low = random.nextLong();
      if (!shards.get(0).fits(-1, ordering)) {
        shards.grow(0, ordering, Place.KEEP_ALL, false);
      }
      shards.get(0).put(shards.get(0).find(0, low), 0, low, 1, ordering);
      if (keys >= 30_000) {
        assertThat(stats.bytes()).isBetween(20L * keys, (long) most * keys);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"NONE, 0", "NARROW, 8", "WIDE, 11"})
  void aShardOfManyPagesKeepsEveryEntryAsItGrows(OrderingKind kind, int orderingBytes) {
    MemoryShards shards =
        new MemoryShards(kind, new MemoryBudget(1 << 30, false, new IndexStats()), number -> {});
    Random random = new Random(2);
    long[] lows = random.longs(20_000).toArray();
    byte[][] orderings = new byte[lows.length][orderingBytes];
    for (int i = 0; i < lows.length; i++) {
      random.nextBytes(orderings[i]);
      Bytes ordering = Bytes.of(orderings[i]);
      if (!shards.get(0).fits(-1, ordering)) {
        shards.grow(0, ordering, Place.KEEP_ALL, false);
      }
      shards.get(0).put(shards.get(0).find(i, lows[i]), i, lows[i], i + 1, ordering);
    }
    Shard shard = shards.get(0);
    for (int i = 0; i < lows.length; i++) {
      int slot = shard.find(i, lows[i]);
      assertThat(shard.place(slot)).isEqualTo(i + 1);
      assertThat(shard.ordering(slot, new Bytes()).copy()).isEqualTo(orderings[i]);
    }
  }

  @Test
  void subtasksWithNoBudgetOfTheirOwnShareOne() {
    MemoryBudget first = new MemoryBudget(0, false, new IndexStats());
    MemoryBudget second = new MemoryBudget(0, false, new IndexStats());
    try {
      assertThat(first.tryGrow(first.limit())).isTrue();
      assertThat(second.tryGrow(1)).isFalse();
      first.releaseAll();
      assertThat(second.tryGrow(second.limit())).isTrue();
    } finally {
      first.releaseAll();
      second.releaseAll();
    }
  }
}
