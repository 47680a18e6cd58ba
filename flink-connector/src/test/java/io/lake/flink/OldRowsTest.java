package io.lake.flink;

import static org.apache.flink.types.RowKind.DELETE;
import static org.apache.flink.types.RowKind.INSERT;
import static org.apache.flink.types.RowKind.UPDATE_AFTER;
import static org.apache.flink.types.RowKind.UPDATE_BEFORE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.lake.table.LakeTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A second job's changes retire the rows of the first, whatever Flink plans on the way. */
class OldRowsTest extends ConnectorTestBase {
  private static final long SEED = 12;
  private static final String RANKED = "'ordering.field' = 'n'";
  private static final String SET_ASIDE = "'write.bad-rows' = 'set-aside'";
  private static final TypeInformation<Row> TYPE =
      Types.ROW_NAMED(new String[] {"id", "n"}, Types.INT, Types.INT);

  private final Random random = new Random(SEED);
  private final Map<Integer, Integer> model = new TreeMap<>();
  private final List<Row> changes = new ArrayList<>();

  @Test
  void updatesMayChangeTheKeyAndLowerTheOrderingValue() throws Exception {
    load(RANKED, "keyed", "unkeyed", "joined");
    retractStream(true);
    view("with_key", ChangelogMode.all(), true);
    view("without_key", ChangelogMode.all(), false);
    insert(
        Map.of(
            "keyed", "SELECT * FROM with_key",
            "unkeyed", "SELECT * FROM without_key",
            "joined",
                "SELECT c.* FROM with_key c LEFT JOIN (VALUES (-1), (-2)) AS d (id) ON c.id = d.id"));
    assertModel("keyed", "unkeyed", "joined");
  }

  @Tag("heavy")
  @Test
  void soTheyMayBehindAnotherMaterializer() throws Exception {
    load(RANKED, "t");
    tables.getConfig().set("table.exec.sink.upsert-materialize-strategy.type", "ADAPTIVE");
    retractStream(true);
    view("changes", ChangelogMode.all(), false);
    run("INSERT INTO t SELECT * FROM changes");
    assertModel("t");
  }

  @Test
  void aMaterializerOfConflictsPassesDeletesOn() throws Exception {
    assumeTrue(FlinkVersion.current().toString().compareTo("2.3") >= 0);
    load(RANKED, "t");
    changes.add(Row.ofKind(DELETE, 1, model.remove(1)));
    tables.createTemporaryView(
        "changes",
        tables.fromChangelogStream(
            stream(),
            Schema.newBuilder()
                .columnByExpression("ts", "TO_TIMESTAMP_LTZ(n, 3)")
                .watermark("ts", "ts")
                .build()));
    run("INSERT INTO t SELECT id, n FROM changes ON CONFLICT DO ERROR");
    assertModel("t");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anUpsertSourceDeletesKeysThatFlinkHasNotSeen(boolean miniBatches) throws Exception {
    load(RANKED, "all_rows", "filtered");
    if (miniBatches) {
      tables.getConfig().set("table.exec.mini-batch.enabled", "true");
      tables.getConfig().set("table.exec.mini-batch.allow-latency", "1 s");
      tables.getConfig().set("table.exec.mini-batch.size", "5");
    }
    for (int step = 0; step < 60; step++) {
      int id = random.nextInt(40);
      if (random.nextBoolean()) {
        changes.add(Row.ofKind(DELETE, id, null));
        model.remove(id);
      } else {
        changes.add(Row.ofKind(UPDATE_AFTER, id, 1000 + step));
        model.put(id, 1000 + step);
      }
    }
    if (!miniBatches) {
      // Flink gives the late row a before-image that is the stored row.
      changes.add(Row.ofKind(UPDATE_AFTER, 50, 5));
      changes.add(Row.ofKind(UPDATE_AFTER, 50, 3));
      model.put(50, 5);
    }
    view("changes", ChangelogMode.upsert(), true);
    insert(
        Map.of(
            "all_rows", "SELECT * FROM changes",
            "filtered", "SELECT id AS renamed, n FROM changes WHERE n > 0"));
    assertModel("all_rows", "filtered");
  }

  @Test
  void anUpdateWhoseNewRowIsSetAsideLeavesTheStoredRow() throws Exception {
    load(RANKED + ", " + SET_ASIDE, "keyed", "unkeyed");
    retractStream(false);
    for (int id : List.copyOf(model.keySet())) {
      changes.add(Row.ofKind(UPDATE_BEFORE, id, model.get(id)));
      changes.add(Row.ofKind(UPDATE_AFTER, id % 2 == 0 ? id : -id, null));
    }
    view("with_key", ChangelogMode.all(), true);
    view("without_key", ChangelogMode.all(), false);
    insert(Map.of("keyed", "SELECT * FROM with_key", "unkeyed", "SELECT * FROM without_key"));
    assertModel("keyed", "unkeyed");
  }

  @Test
  void anOverwriteSetsNothingAside() throws Exception {
    startSession(Map.of("execution.runtime-mode", "batch"));
    load(RANKED + ", " + SET_ASIDE, "t");
    assertRefusal(() -> run("INSERT OVERWRITE t SELECT id, NULLIF(CAST(id AS INT), 3) FROM t"))
        .contains("key '3'", "replaces stored rows");
    assertModel("t");
  }

  @Test
  void oneOrderedInputKeepsItsOrder() throws Exception {
    keepOrder("streaming");
  }

  @Test
  @Tag("heavy")
  void soItDoesInBatchMode() throws Exception {
    keepOrder("batch");
  }

  @Test
  void soItDoesThroughAWiderStepOfADataStream() throws Exception {
    for (int step = 0; step < 2000; step++) {
      changes.add(Row.of(random.nextInt(200), step));
      model.put(changes.get(step).getFieldAs(0), step);
    }
    LakeSink.forRow(
            stream().map(row -> row, TYPE).filter(row -> true),
            DataTypes.ROW(
                DataTypes.FIELD("id", DataTypes.INT()), DataTypes.FIELD("n", DataTypes.INT())))
        .path(directory.resolve("t").toString())
        .key("id")
        .attach();
    env.execute();
    assertModel("t");
  }

  private void keepOrder(String mode) throws Exception {
    startSession(Map.of("execution.runtime-mode", mode));
    int keys = 101 + 2 * random.nextInt(100);
    for (int n = 0; n < 2000; n++) {
      model.put(n % keys, n);
    }
    run(
        "CREATE TABLE numbers (n INT, id AS MOD(n, "
            + keys
            + ")) WITH ('connector' = 'datagen', 'scan.parallelism' = '1', 'number-of-rows' = '2000', 'rows-per-second' = '1000000', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '1999')");
    run("CREATE TABLE wide (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '2')");
    Stream.of("computed", "united").forEach(name -> table(name, "'index.scope' = 'global'"));
    String values =
        model.keySet().stream()
            .map(id -> "(" + id + ", -1), (" + id + ", " + model.get(id) + ")")
            .collect(Collectors.joining(", "));
    insert(
        Map.of(
            "computed",
            "SELECT id, n FROM numbers",
            "united",
            "SELECT n, n FROM wide WHERE n = 0 AND RAND() > 1 UNION ALL SELECT * FROM (VALUES "
                + values
                + ")"));
    assertModel("computed", "united");
  }

  /** Random changes to the model's rows. A key that has gone is not used again. */
  private void retractStream(boolean deletes) {
    int nextKey = 100;
    for (int step = 0; step < 60; step++) {
      List<Integer> keys = List.copyOf(model.keySet());
      int id = keys.get(random.nextInt(keys.size()));
      int choice = random.nextInt(10);
      if (choice == 0) {
        model.put(nextKey, 1 + random.nextInt(999));
        changes.add(Row.ofKind(INSERT, nextKey, model.get(nextKey++)));
      } else if (choice == 1 && deletes) {
        changes.add(Row.ofKind(DELETE, id, model.remove(id)));
      } else {
        int after = choice < 4 ? nextKey++ : id;
        changes.add(Row.ofKind(UPDATE_BEFORE, id, model.remove(id)));
        model.put(after, 1 + random.nextInt(999));
        changes.add(Row.ofKind(UPDATE_AFTER, after, model.get(after)));
      }
    }
  }

  private void load(String options, String... names) throws Exception {
    for (int id = 0; id < 30; id++) {
      model.put(id, 1 + random.nextInt(999));
    }
    Map<String, String> queries = new HashMap<>();
    for (String name : names) {
      table(name, options);
      queries.put(name, "VALUES " + String.join(", ", modelRows()));
    }
    insert(queries);
    awaitRelease();
  }

  private void table(String name, String options) {
    path = directory.resolve(name).toString();
    declare(name + " (id BIGINT PRIMARY KEY NOT ENFORCED, n INT)", options);
  }

  private DataStream<Row> stream() {
    return env.fromData(changes, TYPE).setParallelism(1);
  }

  private void view(String name, ChangelogMode mode, boolean withKey) {
    Schema.Builder schema = Schema.newBuilder().column("id", "INT NOT NULL").column("n", "INT");
    DataStream<Row> rows = stream();
    tables.createTemporaryView(
        name,
        withKey
            ? tables.fromChangelogStream(rows, schema.primaryKey("id").build(), mode)
            // Every row takes one way, but the materializer has several tasks.
            : tables.fromChangelogStream(
                rows.global().map(row -> row, TYPE), schema.build(), mode));
  }

  private void insert(Map<String, String> queries) throws Exception {
    StatementSet statements = tables.createStatementSet();
    new TreeMap<>(queries)
        .forEach((name, query) -> statements.addInsertSql("INSERT INTO " + name + " " + query));
    statements.execute().await();
  }

  private List<String> modelRows() {
    return model.entrySet().stream()
        .map(row -> "(" + row.getKey() + ", " + row.getValue() + ")")
        .toList();
  }

  private void assertModel(String... names) throws IOException {
    for (String name : names) {
      try (Stream<io.lake.table.Row> rows =
          LakeTable.open(directory.resolve(name).toString()).snapshot().scan().rows()) {
        assertThat(
                rows.map(row -> "(" + row.values().get("id") + ", " + row.values().get("n") + ")"))
            .as("table %s, seed %d", name, SEED)
            .containsExactlyInAnyOrderElementsOf(modelRows());
      }
    }
  }
}
