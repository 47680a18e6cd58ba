package io.lake.flink.internal.sink;

import static io.lake.flink.driver.Event.row;
import static io.lake.flink.driver.Event.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Event;
import io.lake.flink.driver.SinkDriver;
import io.lake.flink.driver.SinkDriver.Saved;
import io.lake.flink.driver.UpsertModel;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A streaming job is stopped, a batch statement changes its table, and the job is restored. It is
 * then sent rows that the index in its savepoint would drop or misplace.
 */
@Tag("heavy")
@Tag("each-flink")
class RestoreAfterStatementTest extends DriverTestBase {
  private final UpsertModel model = new UpsertModel(true);
  private final TableEnvironment sql = TableEnvironment.create(EnvironmentSettings.inBatchMode());
  private SinkDriver sink;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theRestoredJobGoesOnFromTheStatementsResult(boolean copyOnWrite) throws Exception {
    sink = driver(model);
    sink.spec().option("ordering.field", "version");
    if (copyOnWrite) {
      sink.spec().copyOnWrite();
    }
    sql.getConfig().set("parallelism.default", "1");
    sql.executeSql(sink.spec().createTable(sink.table().directory().toString()));
    sink.start();
    sink.send(rows(0, 10, 5, "a"));
    sink.send(rows(10, 20, 5, "b"));

    between(
        "INSERT OVERWRITE target (id, version, part, payload) VALUES (0, 1, 'a', 'v1'), (10, 1, 'a', 'v1')",
        () -> {
          model.forget(stored -> stored.id() <= 10);
          model.apply(row(0, 1, "a"));
          model.apply(row(10, 1, "a"));
        });
    sink.commit(row(0, 2, "a"), row(1, 2, "a"), row(10, 2, "b"));

    between(
        "UPDATE target SET version = 1, part = 'c' WHERE id = 11",
        () -> {
          model.forget(stored -> stored.id() == 11);
          model.apply(row(11, 1, "c", "v5"));
        });
    sink.commit(row(11, 2, "b"));

    between(
        "DELETE FROM target WHERE id IN (12, 13)",
        () -> {
          model.apply(Event.deleteKey(12));
          model.apply(Event.deleteKey(13));
        });
    sink.commit(row(12, 4, "b"), row(13, 6, "a"));
    assertThat(sink.job().metric("lake.insertedRows")).isEqualTo(1);

    between("TRUNCATE TABLE target", () -> model.forget(stored -> true));
    sink.send(row(12, 1, "b"), row(14, 1, "b"));
    sink.finish();

    assertThat(sink.table().rows()).containsExactly(row(12, 1, "b"), row(14, 1, "b"));
    assertThat(sink.table().open().maintenance().verify()).isEmpty();
  }

  private void between(String statement, Runnable effect) throws Exception {
    Saved saved = sink.stop(false);
    awaitRelease();
    sql.executeSql(statement).await();
    effect.run();
    sink.assertModel();
    sink.restore(saved);
  }
}
