package io.lake.flink.internal.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Event;
import io.lake.flink.driver.Model;
import io.lake.flink.driver.SinkDriver;
import io.lake.flink.driver.UpsertModel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The updates that a query makes itself are whole at every barrier, so its retractions wait for
 * nothing.
 */
class QueryUpdatesTest extends DriverTestBase {

  /** With the condition, a group leaves the result and comes back. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theTableFollowsAnAggregateWhoseOrderingValueFalls(boolean condition) throws Exception {
    Map<Long, List<Long>> versions = new TreeMap<>();
    SinkDriver sink =
        driver(
            new Model() {
              @Override
              public void apply(Event change) {
                versions
                    .computeIfAbsent(change.id(), id -> new ArrayList<>())
                    .add(change.version());
              }

              @Override
              public List<Event> rows() {
                return versions.entrySet().stream()
                    .filter(group -> !condition || group.getValue().size() % 3 != 0)
                    .map(
                        group ->
                            Event.row(group.getKey(), Collections.min(group.getValue()), "a", "x"))
                    .toList();
              }
            });
    sink.spec()
        .option("ordering.field", "version")
        .sql(
            "SELECT id, MIN(version), MIN(version_text), MIN(version_time), 'a', 'x' FROM feed GROUP BY id"
                + (condition ? " HAVING MOD(COUNT(*), 3) <> 0" : ""));
    sink.start();
    Random random = new Random(12);
    for (int round = 0; round < 5; round++) {
      sink.commit(
          Stream.generate(() -> Event.row(random.nextInt(12), random.nextInt(1000), "a"))
              .limit(15)
              .toList());
    }
  }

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
