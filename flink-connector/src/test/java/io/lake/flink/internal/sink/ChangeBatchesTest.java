package io.lake.flink.internal.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.index.internal.ShardKeys;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.write.Change;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ChangeBatchesTest {
  private record Route(int channel, int shard) {}

  private final List<Bytes> sent = new ArrayList<>();

  static Stream<int[]> exchanges() {
    return Stream.of(
        new int[] {1},
        new int[] {2},
        new int[] {7},
        new int[] {1000},
        new int[] {1024},
        new int[] {3, 1, 5});
  }

  @ParameterizedTest
  @MethodSource("exchanges")
  void flinkRoutesEachChangeAsIfItWereAloneAndKeepsTheOrderOfAShard(int[] channelCounts) {
    ChangeBatches batches = new ChangeBatches(channelCounts, 2000, this::receive);
    Random random = new Random(1);
    List<Bytes> changes = new ArrayList<>();
    for (int i = 0; i < 10_000; i++) {
      String row = i + "x".repeat(i % 1000 == 0 ? 100_000 : random.nextInt(100));
      changes.add(change("key" + random.nextInt(5000), row));
      batches.add(changes.get(i));
      if (random.nextInt(3000) == 0) {
        batches.flush();
      }
    }
    batches.flush();
    for (int channels : channelCounts) {
      Map<Route, List<String>> expected = new HashMap<>();
      changes.forEach(change -> deliver(change, Change.shardOf(change), channels, expected));
      Map<Route, List<String>> actual = new HashMap<>();
      for (Bytes batch : sent) {
        unpack(batch)
            .forEach(change -> deliver(change, ChangeBatches.shardOf(batch), channels, actual));
      }
      assertThat(actual).isEqualTo(expected);
    }
  }

  @Test
  void aBatchGoesWhenItIsFullAndNeverEmpty() {
    ChangeBatches batches = new ChangeBatches(new int[] {1}, 2500, this::receive);
    for (int i = 0; i < 4; i++) {
      batches.add(change("key" + i, "x".repeat(1000)));
    }
    assertThat(sent).map(batch -> unpack(batch).size()).containsExactly(3);
    batches.flush();
    batches.flush();
    assertThat(sent).map(batch -> unpack(batch).size()).containsExactly(3, 1);
  }

  private void receive(Bytes batch, int changes) {
    assertThat(unpack(batch)).hasSize(changes);
    sent.add(Bytes.of(batch.copy()));
  }

  private static void deliver(
      Bytes change, int shard, int channels, Map<Route, List<String>> rows) {
    int channel =
        KeyGroupRangeAssignment.assignKeyToParallelOperator(
            ShardKeys.keyOf(shard), ShardKeys.MAX_PARALLELISM, channels);
    rows.computeIfAbsent(new Route(channel, Change.shardOf(change)), unused -> new ArrayList<>())
        .add(new Change().wrap(change).row().toString());
  }

  private static List<Bytes> unpack(Bytes batch) {
    List<Bytes> changes = new ArrayList<>();
    for (DatumInput in = new DatumInput().reset(batch); in.remaining() > 0; ) {
      changes.add(ChangeBatches.readChange(in, new Bytes()));
    }
    return changes;
  }

  private static Bytes change(String key, String row) {
    DatumOutput out = new DatumOutput();
    Change.write(
        out, KeyHash.of(Bytes.utf8(key)), Bytes.utf8(key), new Bytes(), null, Bytes.utf8(row));
    return out.view(new Bytes());
  }
}
