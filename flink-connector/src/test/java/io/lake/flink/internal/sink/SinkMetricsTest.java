package io.lake.flink.internal.sink;

import static io.lake.flink.driver.Event.delete;
import static io.lake.flink.driver.Event.deleteKey;
import static io.lake.flink.driver.Event.row;
import static io.lake.flink.driver.Event.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Faults;
import io.lake.flink.driver.Faults.Operation;
import io.lake.flink.driver.Faults.Trap;
import io.lake.flink.driver.RunningJob;
import io.lake.flink.driver.SinkDriver;
import io.lake.flink.driver.SinkDriver.Crash;
import io.lake.table.TableFile;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** The sink's metrics, as a reporter gets them. */
class SinkMetricsTest extends DriverTestBase {
  @Test
  void writersCountWhatBecameOfEachChange() throws Exception {
    SinkDriver sink = ordered();
    sink.start();
    sink.send(rows(0, 100, 5, "a"));
    sink.send(rows(0, 20, 6, "a"));
    sink.send(rows(20, 30, 6, "b"));
    sink.send(rows(30, 35, 4, "a"));
    sink.commit(deleteKey(40), delete(41, 6, "a"));

    RunningJob job = sink.job();
    assertThat(job.metric("lake.insertedRows")).isEqualTo(100);
    assertThat(job.metric("lake.updatedRows")).isEqualTo(20);
    assertThat(job.metric("lake.movedRows")).isEqualTo(10);
    assertThat(job.metric("lake.staleRows")).isEqualTo(5);
    assertThat(job.metric("lake.deletedRows")).isEqualTo(2);
    assertThat(job.metric("lake.indexKeys")).isEqualTo(98);
    assertThat(job.metric("lake.indexBytes")).isGreaterThan(98 * 16);
    assertThat(job.metric("lake.indexOverflowEntries")).isZero();

    sink.crash(Crash.TASK);
    assertThat(job.metric("lake.insertedRows")).isZero();
    assertThat(job.metric("lake.indexKeys")).isEqualTo(98);
  }

  @Test
  void rowsReachTheWritersWithNoBarrierToPushThem() throws Exception {
    SinkDriver sink = ordered();
    sink.start();
    for (int sent = 1; sent <= 3; sent++) {
      int expected = sent;
      sink.send(row(sent, 1, "a"));
      sink.job().awaitMetric("lake.insertedRows", rows -> rows == expected);
    }
  }

  @Test
  void flinkCountsRowsThoughTheyTravelInBatches() throws Exception {
    SinkDriver sink = ordered();
    sink.spec().bounded().periodicCheckpoints();
    sink.send(rows(0, 1000, 1, "a"));
    sink.start();
    sink.endInput();
    RunningJob job = sink.job();
    job.awaitEnd();
    assertThat(job.recordCounts(": encode", 0).getNumRecordsOut()).isEqualTo(1000);
    assertThat(
            job.recordCounts(": writer", 0).getNumRecordsIn()
                + job.recordCounts(": writer", 1).getNumRecordsIn())
        .isEqualTo(1000);
  }

  @Test
  void theCoordinatorReportsCommitsAndBacklogAlsoAfterAFailover() throws Exception {
    SinkDriver sink = ordered();
    sink.start();
    sink.crash(Crash.JOB_MANAGER);
    RunningJob job = sink.job();
    Trap slow = sink.faults().hold(Faults.Call::recordsCommit);
    sink.send(rows(0, 100, 1, "a"));
    sink.checkpointWithoutWaiting();
    slow.awaitCall();
    double waited = job.metric("lake.secondsSinceLastCommit");
    job.awaitMetric("lake.secondsSinceLastCommit", seconds -> seconds >= waited + 2);

    slow.release();
    sink.awaitModel();

    job.awaitMetric("lake.commitDurationMillis", millis -> millis >= 1000);
    long logBytes = sink.table().files().stream().mapToLong(TableFile::bytes).sum();
    job.awaitMetric("lake.compactionBacklogBytes", bytes -> bytes == (double) logBytes);
    job.awaitMetric("lake.activeInstants", instants -> instants == 2);
    job.awaitMetric("lake.status.total_bytes", bytes -> bytes > 0);
    assertThat(job.metric("lake.baseFilesFresh")).isOne();
    Await.untilAsserted(
        () -> {
          sink.commit(row(0, 1, "a", UUID.randomUUID().toString()));
          assertThat(job.metric("lake.secondsSinceLastCommit")).isLessThan(2);
        });
  }

  @Test
  void staleBaseFilesAndFailingServicesShow() throws Exception {
    SinkDriver sink = ordered();
    sink.spec().option("compaction.freshness", "0 s");
    sink.start();
    sink.faults().failOnce(call -> call.isBy("lake-services", Operation.CREATE));
    Trap compaction = sink.faults().hold(call -> call.isBy("lake-compaction", Operation.CREATE));
    sink.commit(rows(0, 100, 1, "a"));

    sink.job().awaitMetric("lake.serviceFailures", failures -> failures == 1);
    sink.job().awaitMetric("lake.baseFilesFresh", fresh -> fresh == 0);

    compaction.release();
    sink.awaitCompaction();
    sink.job().awaitMetric("lake.baseFilesFresh", fresh -> fresh == 1);
    sink.job().awaitMetric("lake.compactionBacklogBytes", bytes -> bytes == 0);
  }
}
