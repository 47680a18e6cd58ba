package io.lake.flink.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A commit and a restore that are many times larger than one of Flink's calls may be. */
@Timeout(120)
@Tag("heavy")
@Tag("each-flink")
class LargeCommitTest {
  private static final int FRAME_KB = 160;

  @RegisterExtension
  static final MiniClusterExtension CLUSTER =
      new MiniClusterExtension(
          DriverTestBase.onLoopback(Map.of("pekko.framesize", FRAME_KB + "KiB"))
              // Only calls that cross the network have a frame.
              .setRpcServiceSharing(RpcServiceSharing.DEDICATED)
              .setNumberSlotsPerTaskManager(2)
              .build());

  @Test
  void goThroughInParts(@InjectMiniCluster MiniCluster cluster, @TempDir Path directory)
      throws Exception {
    int partitions = 1500;
    String padding = "x".repeat(200);
    assertThat(partitions * padding.length()).isGreaterThan(FRAME_KB << 10);
    try (SinkDriver sink = new SinkDriver(cluster, directory, new UpsertModel(false))) {
      sink.spec().parallelism(1);
      sink.start();
      sink.send(
          LongStream.range(0, partitions).mapToObj(id -> Event.row(id, 1, id + padding)).toList());
      sink.checkpointAndHoldCommit();
      sink.crash(SinkDriver.Crash.TASK);
      assertThat(sink.table().rows()).hasSize(partitions);
    }
    DriverTestBase.awaitRelease();
  }
}
