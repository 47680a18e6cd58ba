package io.lake.qa.processes;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.server.DataNode;
import org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.server.ZooKeeperServer;

/**
 * The ZooKeeper server in Flink's jars, run in the test's JVM. There the test can end a session at
 * once, as its timeout would. So a failover takes no waiting, while the timeout is long enough that
 * load alone causes none.
 */
final class ZooKeeper implements AutoCloseable {
  static final int SESSION_MILLIS = 300_000;

  private static final String LEADER = "/flink/default/leader/rest_server/connection_info";

  /** The JobManager that holds the leadership. */
  record Leader(int restPort, long session) {}

  private final ZooKeeperServer server;
  private final ServerCnxnFactory connections;

  ZooKeeper(Path directory) throws IOException, InterruptedException {
    System.setProperty("zookeeper.forceSync", "no");
    File data = Files.createDirectories(directory).toFile();
    server = new ZooKeeperServer(data, data, 1000);
    server.setMaxSessionTimeout(SESSION_MILLIS);
    connections =
        ServerCnxnFactory.createFactory(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    connections.startup(server);
  }

  String address() {
    return "127.0.0.1:" + connections.getLocalPort();
  }

  Optional<Leader> leader() throws IOException {
    DataNode node = server.getZKDatabase().getNode(LEADER);
    if (node == null) {
      return Optional.empty();
    }
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(node.getData()))) {
      return Optional.of(
          new Leader(URI.create(in.readUTF()).getPort(), node.stat.getEphemeralOwner()));
    }
  }

  void expire(Leader leader) {
    server.expire(leader.session());
  }

  @Override
  public void close() {
    connections.shutdown();
  }
}
