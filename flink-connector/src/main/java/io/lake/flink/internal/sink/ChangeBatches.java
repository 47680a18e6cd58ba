package io.lake.flink.internal.sink;

import io.lake.index.internal.ShardKeys;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.write.Change;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/**
 * Packs changes for the same writer into one record, to avoid Flink's per-record overhead. A batch
 * is its changes in order, each prefixed with its length.
 */
final class ChangeBatches {
  /** The most that the buffers of all lanes keep between batches. */
  private static final int KEPT_BYTES = 16 << 20;

  private final int batchBytes;
  private final ObjIntConsumer<Bytes> receiver;

  /** A lane is a run of shards that no exchange divides. */
  private final int[] laneOfShard = new int[KeyHash.SHARDS];

  private final DatumOutput[] lanes;
  private final int[] counts;
  private final Bytes view = new Bytes();

  /**
   * @param channelCounts the widths of all exchanges that may carry the batches
   * @param batchBytes a batch is sent once it has this size
   * @param receiver takes a batch, which is valid only during the call, and its number of changes
   */
  ChangeBatches(int[] channelCounts, int batchBytes, ObjIntConsumer<Bytes> receiver) {
    this.batchBytes = batchBytes;
    this.receiver = receiver;
    for (int shard = 1; shard < KeyHash.SHARDS; shard++) {
      laneOfShard[shard] = laneOfShard[shard - 1] + (startsChannel(shard, channelCounts) ? 1 : 0);
    }
    counts = new int[laneOfShard[KeyHash.SHARDS - 1] + 1];
    lanes = new DatumOutput[counts.length];
    Arrays.setAll(lanes, lane -> new DatumOutput());
  }

  /** A shard that goes to the same channel as every change of the batch. */
  static int shardOf(Bytes batch) {
    return Change.shardOf(readChange(new DatumInput().reset(batch), new Bytes()));
  }

  /** Points the view at the next change of a batch. */
  static Bytes readChange(DatumInput batch, Bytes view) {
    int length = batch.readFixedInt();
    return view.set(batch.array(), batch.skip(length), length);
  }

  void add(Bytes change) {
    int lane = laneOfShard[Change.shardOf(change)];
    DatumOutput batch = lanes[lane];
    batch.writeFixedInt(change.length());
    batch.writeRaw(change);
    counts[lane]++;
    if (batch.size() >= batchBytes) {
      send(lane);
    }
  }

  /** Sends every change that waits. */
  void flush() {
    for (int lane = 0; lane < lanes.length; lane++) {
      if (counts[lane] > 0) {
        send(lane);
      }
    }
  }

  private void send(int lane) {
    receiver.accept(lanes[lane].view(view), counts[lane]);
    counts[lane] = 0;
    lanes[lane].clear();
    if (lanes[lane].array().length > KEPT_BYTES / lanes.length) {
      lanes[lane] = new DatumOutput();
    }
  }

  private static boolean startsChannel(int shard, int[] channelCounts) {
    return Arrays.stream(channelCounts)
        .anyMatch(channels -> channelOf(shard, channels) != channelOf(shard - 1, channels));
  }

  private static int channelOf(int shard, int channels) {
    return KeyGroupRangeAssignment.computeOperatorIndexForKeyGroup(
        ShardKeys.MAX_PARALLELISM, channels, shard);
  }
}
