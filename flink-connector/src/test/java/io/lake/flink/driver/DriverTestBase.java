package io.lake.flink.driver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lake.LakeException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.util.ExceptionUtils;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A cluster on the loopback address, and drivers for jobs that write to one table. */
@Timeout(300)
public abstract class DriverTestBase {
  @RegisterExtension
  static final MiniClusterExtension CLUSTER =
      new MiniClusterExtension(
          onLoopback(
                  Map.of(
                      "slotmanager.requirement-check.delay",
                      "1 ms",
                      "metrics.reporter.test.factory.class",
                      Metrics.class.getName()))
              .setNumberSlotsPerTaskManager(10)
              .withHaLeadershipControl()
              .build());

  private final List<SinkDriver> drivers = new ArrayList<>();
  private MiniCluster cluster;
  private Path directory;

  @BeforeEach
  final void prepare(@InjectMiniCluster MiniCluster running, @TempDir Path empty) {
    cluster = running;
    directory = empty;
  }

  @AfterEach
  final void stopJobs() throws Exception {
    for (SinkDriver driver : drivers) {
      driver.close();
    }
    awaitRelease();
  }

  /** A cluster with these settings that listens only on the loopback address. */
  static MiniClusterResourceConfiguration.Builder onLoopback(Map<String, String> settings) {
    Configuration config = Configuration.fromMap(settings);
    List.of(
            "rest.address",
            "rest.bind-address",
            "jobmanager.bind-host",
            "taskmanager.bind-host",
            "taskmanager.host")
        .forEach(key -> config.setString(key, "127.0.0.1"));
    return new MiniClusterResourceConfiguration.Builder().setConfiguration(config);
  }

  /** Waits until stopped jobs have released their tables and left no thread behind. */
  protected static void awaitRelease() throws Exception {
    Await.untilTablesAreReleased();
    Await.untilAsserted(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("lake-")));
  }

  /** A driver for a table that is ordered by {@code version}. */
  protected final SinkDriver ordered() {
    SinkDriver driver = driver(new UpsertModel(true));
    driver.spec().option("ordering.field", "version");
    return driver;
  }

  protected final SinkDriver driver(Model model) {
    SinkDriver driver = new SinkDriver(cluster, directory, model);
    drivers.add(driver);
    return driver;
  }

  /** The message of the {@link LakeException} that the call fails with, however Flink wraps it. */
  protected static AbstractStringAssert<?> assertRefusal(ThrowingCallable call) {
    Throwable thrown = catchThrowable(call);
    assertThat(thrown).isNotNull();
    return assertThat(
        ExceptionUtils.findThrowable(thrown, LakeException.class)
            .orElseThrow(() -> new AssertionError("No LakeException", thrown))
            .getMessage());
  }
}
