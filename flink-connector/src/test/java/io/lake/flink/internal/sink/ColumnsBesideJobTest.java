package io.lake.flink.internal.sink;

import static io.lake.flink.driver.Event.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.flink.driver.Event;
import io.lake.flink.driver.SinkDriver;
import java.nio.file.Path;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Schema changes and partial statements while a job writes, and jobs that merge their rows. */
class ColumnsBesideJobTest extends BesideJobTestBase {
  @Test
  void aPartialStatementBuildsOnRowsThatAreNotCommittedYet() throws Exception {
    start(spec -> {});
    stream.commit(row(1, 1, "a"), row(2, 1, "a"));
    Future<?> statement = submit("INSERT INTO target (id, payload) VALUES (1, 'set'), (2, 'set')");
    awaitTaken(1);
    // This checkpoint announces the statement, and the next one holds it.
    stream.commit(row(1, 2, "b"));
    stream.send(row(2, 3, "c"));
    checkpointUntil(statement);
    assertThat(stream.table().rows()).first().isEqualTo(row(1, 2, "b", "set"));
    // The writers may have applied the statement before that last row reached them.
    assertThat(stream.table().rows().get(1)).isIn(row(2, 3, "c", "set"), row(2, 3, "c"));
  }

  @Tag("heavy")
  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void theJobFollowsEveryChangeOfColumnsThroughFailovers(String type) throws Exception {
    start(spec -> spec.option("table.type", type).option("compaction.enabled", "false"));
    stream.commit(row(1, 1, "a"), row(2, 1, "a"), row(3, 1, "b"));
    checkpointUntil(
        inCatalog(
            "ALTER TABLE t ADD note STRING; INSERT INTO t (id, note) VALUES (1, 'one'), (2, 'two')"));
    stream.send(row(1, 2, "c"), Event.deleteKey(2), row(2, 2, "a"));
    awaitRows("id, part, note", "1 c one", "2 a null", "3 b null");

    Future<?> rename = inCatalog("ALTER TABLE t RENAME payload TO body");
    Await.until(
        "the rename is pending",
        () -> {
          stream.checkpointWithoutWaiting();
          return stream.table().open().snapshot().avroSchema().contains("body");
        });
    stream.send(row(4, 3, "a"));
    stream.crashAnywhere(SinkDriver.Crash.GLOBAL);
    checkpointUntil(rename);
    stream.send(row(3, 4, "b"));
    awaitRows("id, body, note", "1 v2 one", "2 v2 null", "3 v4 null", "4 v3 null");

    checkpointUntil(
        inCatalog(
            "ALTER TABLE t DROP body; ALTER TABLE t SET ('column.payload.default' = '7'); ALTER TABLE t ADD payload INT"));
    stream.crashAnywhere(SinkDriver.Crash.TASK);
    stream.send(row(1, 5, "a"), row(5, 5, "a"));
    awaitRows(
        "id, version, payload, note",
        "1 5 7 one",
        "2 2 7 null",
        "3 4 7 null",
        "4 3 7 null",
        "5 5 7 null");
    assertThat(stream.table().open().maintenance().verify()).isEmpty();
  }

  @Test
  void anUpdateOfANewColumnOutlivesTheStreamsLaterRow() throws Exception {
    start(spec -> {});
    stream.commit(row(1, 1, "a"), row(2, 1, "a"));
    checkpointUntil(inCatalog("ALTER TABLE t ADD note STRING"));
    Future<?> update = inCatalog("UPDATE t SET note = 'set', payload = 'updated'");
    awaitTaken(1);
    stream.send(row(1, 2, "b"));
    checkpointUntil(update);
    awaitRows("id, part, payload, note", "1 b v2 set", "2 a updated set");
  }

  @Test
  void aStatementThatReadIsRefusedIfTheStreamHasAddedToItsKeys() throws Exception {
    start(spec -> spec.option("column.version.merge", "sum"));
    stream.send(row(1, 10, "a"), row(2, 10, "a"), row(3, 10, "a"));
    awaitRows("id, version", "1 10", "2 10", "3 10");
    Future<?> conflicting = submit("UPDATE target SET version = version * 2 WHERE id < 3");
    awaitTaken(1);
    stream.send(row(1, 1, "a"));
    assertRefusal(() -> checkpointUntil(conflicting))
        .contains("has changed some of the statement's rows", "has changed nothing");
    awaitRows("id, version", "1 11", "2 10", "3 10");

    Future<?> apart = submit("UPDATE target SET version = version * 2 WHERE id < 3");
    awaitTaken(1);
    stream.send(row(3, 1, "a"));
    checkpointUntil(apart);
    checkpointUntil(submit("INSERT INTO target (id, version) VALUES (2, 100)"));
    awaitRows("id, version", "1 22", "2 120", "3 11");
  }

  @Test
  void aSumIsExactThroughFailoversAndRefusesAnOlderSavepoint() throws Exception {
    start(spec -> spec.option("column.version.merge", "sum"));
    stream.send(row(1, 1, "a"));
    SinkDriver.Saved older = stream.savepoint();
    stream.send(row(1, 2, "b"));
    awaitRows("version", "3");
    stream.send(row(1, 4, "a"));
    stream.crashAnywhere(SinkDriver.Crash.JOB_MANAGER);
    awaitRows("version", "7");
    stream.cancel();
    assertRefusal(() -> stream.restoreAlone(older)).contains("counted twice");
  }

  /** Runs statements on the stream's table, which they call {@code t}. */
  private Future<?> inCatalog(String sql) {
    Path table = stream.table().directory();
    return submit(
        "CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '%s'); USE lake.`%s`; %s"
            .formatted(
                table.getParent().getParent(),
                table.getParent().getFileName(),
                sql.replaceAll(" t\\b", " `table`")));
  }

  private void awaitRows(String columns, String... expected) throws Exception {
    Await.untilAsserted(
        () -> {
          stream.checkpointWithoutWaiting();
          try (Stream<io.lake.table.Row> rows = stream.table().open().snapshot().scan().rows()) {
            assertThat(
                    rows.map(
                        row ->
                            Stream.of(columns.split(", "))
                                .map(name -> String.valueOf(row.get(name)))
                                .collect(Collectors.joining(" "))))
                .containsExactlyInAnyOrder(expected);
          }
        });
  }
}
