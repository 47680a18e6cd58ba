package io.lake.flink.internal.sink;

import static io.lake.flink.driver.Event.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Faults.Operation;
import io.lake.flink.driver.Faults.Trap;
import io.lake.flink.driver.SinkDriver;
import io.lake.flink.driver.SinkDriver.Crash;
import io.lake.table.TableFile;
import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.spi.storage.Storage;
import java.time.Clock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compaction, cleaning and file sizing inside a running job. */
class TableServicesTest extends DriverTestBase {
  @ParameterizedTest
  @ValueSource(strings = {"planning", "compacting", "cleaning"})
  void commitsGoOnWhileAServiceIsStuck(String service) throws Exception {
    SinkDriver sink = ordered();
    sink.spec().option("compaction.freshness", "0 s").option("clean.retention", "0 s");
    sink.start();
    Trap stuck =
        sink.faults()
            .hold(
                call ->
                    switch (service) {
                      case "planning" -> call.isBy("lake-services", Operation.CREATE);
                      case "compacting" -> call.isBy("lake-compaction", Operation.CREATE);
                      default -> call.isOnLog(Operation.DELETE);
                    });
    String lag =
        service.equals("compacting") ? "lake.baseFileLagSeconds" : "lake.serviceLagSeconds";
    sink.commit(rows(0, 100, 0, "a"));
    stuck.awaitCall();

    for (int version = 1; version <= 3; version++) {
      sink.commit(rows(0, 100, version, "a"));
    }
    sink.job().awaitMetric(lag, seconds -> seconds >= 1);

    stuck.release();
    sink.awaitCompaction();
    sink.job().awaitMetric(lag, seconds -> seconds == 0);
    Await.untilAsserted(
        () ->
            assertThat(sink.table().directory().resolve("part=a").toFile().list())
                .noneMatch(name -> name.contains(".log.")));
    assertThat(sink.job().restarts()).isZero();
  }

  @Test
  void anIdleTableIsCompactedByAgeWithNoFurtherCheckpoint() throws Exception {
    SinkDriver sink = ordered();
    sink.spec().option("compaction.freshness", "1 s");
    sink.start();

    sink.commit(rows(0, 100, 1, "a"));

    Await.untilAsserted(
        () -> assertThat(sink.table().baseFileRows()).isEqualTo(rows(0, 100, 1, "a")));
  }

  @Test
  void aCompactionThatThrowsAnErrorIsRetriedAndShowsNoPartialFile() throws Exception {
    SinkDriver sink = ordered();
    sink.spec().option("compaction.freshness", "0 s");
    sink.start();
    Trap write = sink.faults().hold(call -> call.isBy("lake-compaction", Operation.WRITE));
    sink.commit(rows(0, 100, 1, "a"));
    write.awaitCall();
    assertThat(sink.table().directory().resolve("part=a").toFile().list())
        .noneMatch(name -> name.endsWith(".parquet"));

    write.fail(new OutOfMemoryError("The test fails this compaction."));

    sink.awaitCompaction();
    sink.job().awaitMetric("lake.compactionFailures", failures -> failures == 1);
    assertThat(sink.job().restarts()).isZero();
    assertThat(sink.table().open().maintenance().verify()).isEmpty();
  }

  @Test
  void aPendingCompactionIsResumedAfterACrash() throws Exception {
    SinkDriver sink = ordered();
    sink.spec().option("compaction.freshness", "0 s");
    sink.start();
    Trap write = sink.faults().hold(call -> call.isBy("lake-compaction", Operation.WRITE));
    sink.commit(rows(0, 100, 1, "a"));
    write.awaitCall();
    sink.commit(rows(50, 150, 2, "a"));
    assertThat(sink.table().pending()).hasSize(1);

    sink.crash(Crash.GLOBAL);

    sink.awaitCompaction();
    assertThat(sink.table().pending()).isEmpty();
  }

  @Test
  void logsManyTimesTheMemoryBudgetAreCompacted() throws Exception {
    SinkDriver sink = ordered();
    sink.start();
    sink.send(rows(0, 10_000, 1, "a"));
    sink.send(rows(5_000, 15_000, 2, "a"));
    sink.stop(false);
    long logBytes = sink.table().files().stream().mapToLong(TableFile::bytes).sum();

    Storage storage = new LocalStorage(sink.table().directory().toString());
    try (TableOwner owner =
        TableOwner.takeOverForCommand(
            storage, Holders.inThisProcess("test", "the test"), Clock.systemUTC())) {
      assertThat(new Compactions(owner).compactAll(logBytes / 20)).hasSize(1);
    }

    assertThat(sink.table().baseFileRows()).isEqualTo(sink.expected());
  }

  @Test
  void fileGroupsFollowTheDataAndNotCheckpointsOrRestarts() throws Exception {
    SinkDriver sink = ordered();
    sink.spec().parallelism(8).option("write.target-file-size", "128 kb");
    sink.start();
    for (int i = 0; i < 15; i++) {
      sink.commit(rows(i * 50L, i * 50L + 50, 1, "a"));
      if (i == 4) {
        sink.crash(Crash.TASK);
      } else if (i == 9) {
        sink.cancel();
        sink.start();
      }
    }
    assertThat(sink.table().fileGroups()).isOne();

    // About four times the target.
    sink.send(rows(1000, 18_000, 1, "a"));
    sink.finish();

    assertThat(sink.table().fileGroups()).isBetween(3L, 8L);
    assertThat(sink.table().files()).allMatch(file -> !file.log() && file.bytes() < 2 * 128 * 1024);
  }
}
