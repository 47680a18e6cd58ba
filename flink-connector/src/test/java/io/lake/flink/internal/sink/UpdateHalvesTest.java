package io.lake.flink.internal.sink;

import static io.lake.flink.driver.Event.row;
import static io.lake.flink.driver.Event.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Event;
import io.lake.flink.driver.Model;
import io.lake.flink.driver.SinkDriver;
import io.lake.flink.driver.SinkDriver.Crash;
import io.lake.flink.driver.SinkDriver.Saved;
import io.lake.flink.driver.UpsertModel;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Barriers, failures and restarts between the halves of an update. */
class UpdateHalvesTest extends DriverTestBase {
  /** The payloads that mark an event as a first half, and as one that has no second. */
  private static final String BEFORE = "before";

  private static final String LONE = "lone";

  private final UpsertModel model = new UpsertModel(true);

  @Test
  void noRestartBetweenTheHalvesLosesAKeyOrARetraction() throws Exception {
    restartBetweenTheHalves("merge-on-read");
  }

  @Test
  @Tag("heavy")
  void norDoesOneOfACopyOnWriteTable() throws Exception {
    restartBetweenTheHalves("copy-on-write");
  }

  private void restartBetweenTheHalves(String type) throws Exception {
    SinkDriver sink = halves();
    sink.spec().option("table.type", type).option("write.bad-rows", "set-aside");
    sink.start();
    sink.commit(rows(0, 40, 5, "a"));
    sink.send(firstHalves(0, 10, 5, BEFORE));
    // These updates are late, and not of the stored rows.
    sink.send(firstHalves(10, 20, 3, BEFORE));
    sink.send(firstHalves(20, 30, 5, BEFORE));
    sink.commit(firstHalves(30, 35, 5, LONE));

    sink.crash(Crash.TASK);
    Saved stopped = sink.stop(false);
    sink.spec().parallelism(3);
    sink.restore(stopped);
    sink.commit(rows(0, 10, 6, "b"));
    sink.cancel();
    sink.spec().parallelism(1);
    sink.start();
    sink.send(rows(10, 20, 4, "a"));
    // A partition value may not be empty.
    sink.commit(rows(20, 30, 6, ""));

    model.forget(stored -> stored.id() >= 30 && stored.id() < 35);
    sink.finish();
    assertThat(sink.table().rows()).hasSize(35);
  }

  @Test
  void aChangeOfKeyIsOneCommit() throws Exception {
    SinkDriver sink = halves();
    sink.spec().parallelism(1);
    sink.start();
    sink.commit(row(1, 5, "a"));

    model.forget(stored -> stored.id() == 1);
    sink.commit(row(1, 5, "a", BEFORE), row(2, 5, "a"));

    assertThat(sink.table().commits()).hasSize(3);
  }

  @Test
  @Tag("heavy")
  void anOverwriteAppliesRetractionsInThePartitionsThatItSpares() throws Exception {
    SinkDriver sink = halves();
    sink.spec().option("index.scope", "partition");
    sink.start();
    sink.commit(row(1, 5, "a"), row(2, 5, "a"), row(3, 5, "b"));
    sink.send(row(1, 5, "a", LONE), row(3, 5, "b", LONE));
    sink.stop(false);
    awaitRelease();

    TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    tables.executeSql(sink.spec().createTable(sink.table().directory().toString()));
    tables
        .executeSql(
            "INSERT OVERWRITE target VALUES (3, 1, '', CAST(NULL AS TIMESTAMP(6)), 'b', 'v1')")
        .await();

    assertThat(sink.table().rows()).containsExactly(row(2, 5, "a"), row(3, 1, "b"));
  }

  @Test
  @Tag("heavy")
  void anIdleJobAppliesALoneRetractionInTheEnd() throws Exception {
    SinkDriver sink = halves();
    sink.start();
    sink.commit(rows(0, 2, 5, "a"));
    sink.commit(row(0, 5, "a", LONE));

    Thread.sleep(10_000);
    model.forget(stored -> stored.id() == 0);
    sink.checkpoint();
  }

  @Test
  @Tag("heavy")
  void unalignedCheckpointsPublishNoSnapshotThatLacksAKey() throws Exception {
    SinkDriver sink = halves();
    sink.spec()
        .periodicCheckpoints()
        .option("clean.retention", "1 d")
        .flink("execution.checkpointing.unaligned.enabled", "true")
        .upstream(
            rows ->
                withKinds(rows)
                    .keyBy(row -> (Long) row.getField("id"))
                    .map(
                        row -> {
                          LockSupport.parkNanos(1_000_000);
                          return row;
                        })
                    .returns(rows.getType()));
    sink.start();
    sink.send(rows(0, 50, 0, "a"));
    sink.awaitAllCommitted();
    int loaded = sink.table().commits().size();

    for (long version = 0; version < 40; version++) {
      for (long id = 0; id < 50; id++) {
        sink.send(row(id, version, "a", BEFORE), row(id, version + 1, "a"));
      }
    }
    Await.until("some updates are in", () -> sink.table().commits().size() > loaded + 1);
    sink.crashAnywhere(Crash.TASK);
    sink.awaitAllCommitted();

    List<String> commits = sink.table().commits();
    for (String commit : commits.subList(loaded, commits.size())) {
      assertThat(sink.table().rowsAsOf(commit)).as(commit).hasSize(50);
    }
  }

  /** A driver that sends halves, and whose model takes no notice of first halves and bad rows. */
  private SinkDriver halves() {
    SinkDriver sink =
        driver(
            new Model() {
              @Override
              public void apply(Event change) {
                if (!isFirstHalf(change.payload()) && !"".equals(change.part())) {
                  model.apply(change);
                }
              }

              @Override
              public List<Event> rows() {
                return model.rows();
              }
            });
    sink.spec().option("ordering.field", "version").upstream(UpdateHalvesTest::withKinds);
    return sink;
  }

  private static DataStream<Row> withKinds(DataStream<Row> rows) {
    return rows.map(
            row -> {
              boolean first = isFirstHalf(row.getField("payload"));
              row.setKind(first ? RowKind.UPDATE_BEFORE : RowKind.UPDATE_AFTER);
              return row;
            })
        .returns(rows.getType())
        .uid("kinds")
        .setParallelism(1);
  }

  private static boolean isFirstHalf(Object payload) {
    return BEFORE.equals(payload) || LONE.equals(payload);
  }

  private static List<Event> firstHalves(long from, long to, long version, String mark) {
    return LongStream.range(from, to).mapToObj(id -> row(id, version, "a", mark)).toList();
  }
}
