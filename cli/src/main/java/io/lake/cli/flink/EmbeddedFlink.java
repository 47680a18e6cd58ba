package io.lake.cli.flink;

import io.lake.LakeException;
import io.lake.ingest.Environments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.flink.client.deployment.executors.LocalExecutor;
import org.apache.flink.client.deployment.executors.LocalExecutorFactory;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.HeartbeatManagerOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.configuration.WebOptions;
import org.apache.flink.core.execution.PipelineExecutor;
import org.apache.flink.core.execution.PipelineExecutorFactory;
import org.apache.flink.core.execution.PipelineExecutorServiceLoader;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * The Flink of one command: inside this process, or the cluster's under {@code flink run}. Once it
 * is closed, no job runs in this process and none of Flink's temporary files is left.
 */
public final class EmbeddedFlink implements Environments, AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Duration SHUTDOWN_LIMIT = Duration.ofSeconds(30);

  private final boolean local =
      StreamExecutionEnvironment.getExecutionEnvironment() instanceof LocalStreamEnvironment;
  private final List<MiniCluster> clusters = new CopyOnWriteArrayList<>();
  private final Thread onSignal = new Thread(this::shutDown, "lake-shutdown");
  private @Nullable Path scratch;

  @Override
  public StreamExecutionEnvironment environment(Configuration given) {
    Configuration settings = new Configuration(given);
    if (!local) {
      return StreamExecutionEnvironment.getExecutionEnvironment(settings);
    }
    Path directory = scratch();
    // Not among the defaults, where they would outrank the older spellings of their keys.
    Map.of(
            CoreOptions.TMP_DIRS, directory.toString(),
            WebOptions.TMP_DIR, directory.toString(),
            CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                "file://" + directory.resolve("checkpoints"))
        .forEach((option, value) -> settings.set(option, settings.get(option, value)));
    settings
        .set(DeploymentOptions.TARGET, LocalExecutor.NAME)
        .set(DeploymentOptions.ATTACHED, true);
    return new StreamExecutionEnvironment(
        new Executors(), settings, EmbeddedFlink.class.getClassLoader());
  }

  /** Settings for a Flink inside this process; none under {@code flink run}. */
  @Override
  public Configuration defaults() {
    Configuration settings = new Configuration();
    if (!local) {
      return settings;
    }
    return settings
        .set(RestOptions.ADDRESS, LOOPBACK)
        .set(RestOptions.BIND_ADDRESS, LOOPBACK)
        .set(RestOptions.BIND_PORT, "0")
        .set(JobManagerOptions.ADDRESS, LOOPBACK)
        .set(JobManagerOptions.BIND_HOST, LOOPBACK)
        .set(TaskManagerOptions.HOST, LOOPBACK)
        .set(TaskManagerOptions.BIND_HOST, LOOPBACK)
        // Parallel tasks reorder rows, and without an ordering column the last arrival wins.
        .set(CoreOptions.DEFAULT_PARALLELISM, 1)
        // Flink would start Hadoop for every job, to fetch tokens that one process does not need.
        .set(SecurityOptions.DELEGATION_TOKENS_ENABLED, false)
        // There is no log here to show that a job fails and restarts for ever.
        .set(RestartStrategyOptions.RESTART_STRATEGY, "none")
        // Accumulators, which progress is read from, travel with heartbeats.
        .set(HeartbeatManagerOptions.HEARTBEAT_INTERVAL, Duration.ofMillis(500))
        // A pause of this process, such as a laptop's sleep, is no lost machine.
        .set(HeartbeatManagerOptions.HEARTBEAT_TIMEOUT, Duration.ofDays(1));
  }

  @Override
  public void close() {
    try {
      shutDown();
      Runtime.getRuntime().removeShutdownHook(onSignal);
    } catch (IllegalStateException exiting) {
      // A signal has ended the job, which is no failure to report before the JVM halts.
      while (!Thread.currentThread().isInterrupted()) {
        LockSupport.park();
      }
    }
  }

  private synchronized Path scratch() {
    if (scratch == null) {
      try {
        scratch = Files.createTempDirectory("lake-flink-").toAbsolutePath();
      } catch (IOException e) {
        throw new LakeException(
            "Cannot write to the temporary directory ("
                + e
                + "). Name another, as in LAKE_JAVA_OPTS=-Djava.io.tmpdir=/var/tmp.",
            e);
      }
      Runtime.getRuntime().addShutdownHook(onSignal);
    }
    return scratch;
  }

  /** A job's result arrives before its cluster has closed the sink, which holds the table. */
  private synchronized void shutDown() {
    CompletableFuture.allOf(
            clusters.stream().map(MiniCluster::closeAsync).toArray(CompletableFuture<?>[]::new))
        .exceptionally(ofNoConsequence -> null)
        .completeOnTimeout(null, SHUTDOWN_LIMIT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    clusters.clear();
    if (scratch != null) {
      FileUtils.deleteDirectoryQuietly(scratch.toFile());
    }
  }

  /** Flink's local executor, which starts a cluster for each job and would keep it to itself. */
  private final class Executors extends LocalExecutorFactory
      implements PipelineExecutorServiceLoader {
    @Override
    public PipelineExecutorFactory getExecutorFactory(Configuration settings) {
      return this;
    }

    @Override
    public Stream<String> getExecutorNames() {
      return Stream.of(getName());
    }

    @Override
    public PipelineExecutor getExecutor(Configuration settings) {
      return LocalExecutor.createWithFactory(
          settings,
          configuration -> {
            MiniCluster cluster = new MiniCluster(configuration);
            clusters.add(cluster);
            return cluster;
          });
    }
  }
}
