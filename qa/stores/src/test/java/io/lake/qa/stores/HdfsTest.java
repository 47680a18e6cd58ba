package io.lake.qa.stores;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.FullJob;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.testing.StorageContract;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A name node and a data node in this process. */
@Tag("heavy")
class HdfsTest extends StorageContract {
  private static final Map<String, String> OPTIONS = Map.of("hadoop.dfs.replication", "1");

  private static MiniDFSCluster cluster;

  @BeforeAll
  static void start(@TempDir Path directory) throws IOException {
    Configuration settings = new Configuration();
    settings.set("dfs.datanode.hostname", "127.0.0.1");
    cluster = new MiniDFSCluster.Builder(settings, directory.toFile()).build();
    cluster.waitActive();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Override
  protected Storage newStorage() throws IOException {
    return new TableLocation(
            "hdfs://127.0.0.1:" + cluster.getNameNodePort() + "/" + UUID.randomUUID(), OPTIONS)
        .open();
  }

  @Test
  void aFlinkJobRuns() throws Exception {

    FullJob.run(storage.location(), OPTIONS);
  }

  @Test
  void aFileThatIsBeingReplacedIsNeverMissingOrMixed() throws Exception {
    storage.replace("pin", new byte[] {0, 0});
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(
            () -> {
              for (byte version = 1; version < 20; version++) {
                try {
                  storage.replace("pin", new byte[] {version, version});
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              }
            });
    while (!writer.isDone()) {
      byte[] content = storage.read("pin");
      assertThat(content).containsExactly(content[0], content[0]);
    }
    writer.get();
  }
}
