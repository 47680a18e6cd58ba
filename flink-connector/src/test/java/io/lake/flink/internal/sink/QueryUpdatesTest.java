package io.lake.flink.internal.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Event;
import io.lake.flink.driver.SinkDriver;
import io.lake.flink.driver.UpsertModel;
import org.junit.jupiter.api.Test;

/**
 * The updates that a query makes itself are whole at every barrier, so its retractions wait for
 * nothing.
 */
class QueryUpdatesTest extends DriverTestBase {

  @Test
  void aChangeOfKeyIsOneCommit() throws Exception {
    SinkDriver sink = driver(new UpsertModel(false));
    sink.spec()
        .sql(
            "SELECT MAX(id), MAX(version), MAX(version_text), MAX(version_time), part, MAX(payload) FROM feed GROUP BY part");
    sink.start();
    sink.commit(Event.row(1, 1, "a"));
    sink.send(Event.row(2, 1, "a"), Event.row(3, 1, "a"));
    sink.checkpointWithoutWaiting();
    // No further checkpoint comes, at which a held retraction could be applied.
    Await.untilAsserted(
        () -> assertThat(sink.table().rows()).containsExactly(Event.row(3, 1, "a")));
  }
}
