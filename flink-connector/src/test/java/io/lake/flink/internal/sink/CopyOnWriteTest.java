package io.lake.flink.internal.sink;

import static io.lake.flink.driver.Event.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Faults.Operation;
import io.lake.flink.driver.Faults.Trap;
import io.lake.flink.driver.SinkDriver;
import io.lake.table.TableFile;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** When the rows of a copy-on-write table become visible, and what a slow merge does to the job. */
@Tag("heavy")
@Tag("each-flink")
class CopyOnWriteTest extends DriverTestBase {
  private SinkDriver sink;

  @BeforeEach
  void startJob() throws Exception {
    sink = ordered();
    sink.spec().copyOnWrite().option("write.target-file-size", "4 kb");
    sink.start();
  }

  @Test
  void aJobThatStopsWithASavepointLeavesEveryRowInBaseFiles() throws Exception {
    sink.commit(rows(0, 50, 1, "a"));
    sink.send(rows(0, 100, 2, "b"));

    sink.stop(false);

    assertThat(sink.table().files()).noneMatch(TableFile::log);
    assertThat(sink.table().baseFileRows()).isEqualTo(rows(0, 100, 2, "b"));
  }

  @Test
  void aBlockedMergeSlowsWritersButNotCheckpoints() throws Exception {
    Trap merge = blockMerge();
    for (int version = 2; version < 6; version++) {
      checkpoint(version);
    }
    AtomicLong version = new AtomicLong(5);
    Await.until("the writers slow down", () -> isThrottledIn(version.incrementAndGet()));
    assertThat(sink.table().rows()).isEmpty();
    assertThat(sink.job().checkpoints().getCounts().getNumberOfFailedCheckpoints()).isZero();

    merge.release();
    sink.awaitModel();

    // The empty first commit, the merge that was blocked, and one or two for all that waited.
    assertThat(sink.table().open().timeline()).hasSizeBetween(3, 4);
    Await.until(
        "the writers speed up",
        () -> {
          boolean throttled = isThrottledIn(version.incrementAndGet());
          sink.awaitModel();
          return !throttled;
        });
    assertThat(sink.job().restarts()).isZero();
  }

  @Test
  void theRowsThatACancelledJobLeftWaitingKeepStatementsOutUntilCompact() throws Exception {
    blockMerge();
    sink.cancel();
    assertThat(sink.table().rows()).isEmpty();

    TableEnvironment sql = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    sql.executeSql(sink.spec().createTable(sink.table().directory().toString()));
    for (String statement :
        List.of(
            "UPDATE target SET payload = 'x'",
            "DELETE FROM target WHERE version = 1",
            "INSERT OVERWRITE target SELECT * FROM target")) {
      awaitRelease();
      assertRefusal(() -> sql.executeSql(statement).await()).contains("lake compact");
    }

    sink.table().open().maintenance().compact();

    assertThat(sink.table().baseFileRows()).isEqualTo(rows(0, 200, 1, "a"));
  }

  private Trap blockMerge() throws Exception {
    Trap merge = sink.faults().hold(call -> call.isBy("lake-compaction", Operation.CREATE));
    checkpoint(1);
    merge.awaitCall();
    return merge;
  }

  private boolean isThrottledIn(long version) throws Exception {
    double before = sink.job().metric("lake.throttledMillis");
    checkpoint(version);
    return sink.job().metric("lake.throttledMillis") > before;
  }

  private void checkpoint(long version) throws Exception {
    sink.send(rows(0, 200, version, "a"));
    sink.checkpointWithoutWaiting();
  }
}
