package io.lake.flink;

import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.DECIMAL;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.LakeTable;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.flink.api.java.typeutils.GenericTypeInfo;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BadRowsTest extends ConnectorTestBase {
  private static final String SET_ASIDE = "'write.bad-rows' = 'set-aside'";
  private static final String THOUSAND =
      "INSERT INTO t SELECT NULLIF(i, 7), NULLIF(i, 9) FROM numbers";
  private static final DataType TYPE =
      ROW(FIELD("id", BIGINT()), FIELD("amount", DECIMAL(4, 2)), FIELD("ts", BIGINT()));

  @Test
  void byDefaultTheJobFailsAndNamesTheColumn() {
    declareNumbers();
    declare("t (id BIGINT PRIMARY KEY NOT ENFORCED, ts BIGINT)", "'ordering.field' = 'ts'");

    assertThatThrownBy(() -> run(THOUSAND + " WHERE i <> 9"))
        .hasStackTraceContaining("Column 'id' is NOT NULL");
    assertRefusal(() -> run(THOUSAND + " WHERE i <> 7"))
        .contains("ordering column 'ts' is null", "key '9'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void aNullKeyAndANullOrderingValueAreSetAside(String type) throws Exception {
    startSession(Map.of("execution.checkpointing.interval", "100 ms"));
    declareNumbers();
    declare(
        "t (id BIGINT PRIMARY KEY NOT ENFORCED, ts BIGINT)",
        "'ordering.field' = 'ts'",
        "'table.type' = '" + type + "'",
        SET_ASIDE);

    JobClient job = tables.executeSql(THOUSAND).getJobClient().orElseThrow();

    assertThat(job.getJobExecutionResult().get().getAllAccumulatorResults())
        .containsEntry("lake.bad", 2L);
    assertThat(stored()).hasSize(998);
    assertThat(setAside())
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .startsWith("{\"id\":9,\"ts\":null,\"_lake_delete\":false,")
                    .contains("ordering column 'ts' is null"),
            line ->
                assertThat(line)
                    .startsWith("{\"id\":null,\"ts\":7,")
                    .contains("Column 'id' holds a null"));
  }

  @Test
  void anAppendOnlyTableSetsAsideAnInputOfOnlyBadRows() throws Exception {
    declare(
        "t (id INT NOT NULL, at_ TIMESTAMP(3), b BYTES, m MAP<STRING, ARRAY<DATE>>)", SET_ASIDE);

    run(
        "INSERT INTO t SELECT NULLIF(i, 1), TIMESTAMP '2024-01-02 03:04:05.678', x'ff', MAP['k', ARRAY[DATE '2024-01-02']] FROM (VALUES (1), (1)) AS v(i)");

    assertThat(stored()).isEmpty();
    assertThat(setAside())
        .hasSize(2)
        .allMatch(
            line ->
                line.startsWith(
                    "{\"id\":null,\"at_\":\"2024-01-02T03:04:05.678\",\"b\":\"/w==\",\"m\":{\"k\":[\"2024-01-02\"]},"));
  }

  @Test
  void aRowThatCannotBeConvertedFailsTheJobOrIsSetAside() throws Exception {
    BigDecimal good = new BigDecimal("1.25");
    List<Row> rows =
        List.of(
            Row.of(1L, good, 1L),
            Row.ofKind(RowKind.UPDATE_BEFORE, 1L, good, 1L),
            Row.ofKind(RowKind.UPDATE_AFTER, 1L, new BigDecimal("1.255"), 2L),
            Row.ofKind(RowKind.DELETE, "two", null, null),
            Row.of(3L),
            Row.of(null, good, 1L));

    assertRefusal(() -> write(rows, "fail")).contains("'amount'", "'1.255'", "does not fit");
    assertRefusal(() -> write(rows.subList(5, 6), "fail")).contains("'id'", "null");
    write(rows, "set-aside");

    assertThat(stored()).containsExactly("{id=1, amount=1.25, ts=1}");
    assertThat(setAside())
        .satisfiesExactly(
            line -> assertThat(line).startsWith("{\"_lake_text\":\"+I[3]\""),
            line ->
                assertThat(line)
                    .startsWith(
                        "{\"id\":\"two\",\"amount\":null,\"ts\":null,\"_lake_delete\":true"),
            line -> assertThat(line).startsWith("{\"id\":1,\"amount\":1.255,\"ts\":2,"),
            line -> assertThat(line).startsWith("{\"id\":null,\"amount\":1.25,"));
  }

  @Test
  void anAvroRecordThatBreaksItsSchemaIsSetAside() throws Exception {
    String schema =
        "{\"type\":\"record\",\"name\":\"r\",\"fields\":[{\"name\":\"id\",\"type\":\"long\"}]}";
    startSession(Map.of("pipeline.object-reuse", "true"));
    DataStream<GenericRecord> records =
        env.fromSequence(1, 2)
            .map(
                i -> {
                  GenericRecord record = new GenericData.Record(new Schema.Parser().parse(schema));
                  record.put("id", i == 1 ? (Object) i : "two");
                  return record;
                },
                new GenericTypeInfo<>(GenericRecord.class));

    LakeSink.forAvro(records, schema)
        .path(path)
        .key("id")
        .option("write.bad-rows", "set-aside")
        .attach();
    env.execute();

    assertThat(stored()).containsExactly("{id=1}");
    assertThat(setAside())
        .singleElement()
        .asString()
        .contains("_lake_text", "two", "does not follow its own schema");
  }

  @ParameterizedTest
  @ValueSource(strings = {", PRIMARY KEY (id) NOT ENFORCED", ""})
  void aPathThatTheStoreRefusesIsSetAside(String key) throws Exception {
    String names = IntStream.range(0, 18).mapToObj(i -> "p" + i).collect(Collectors.joining(", "));
    declare(
        "t (id INT, %s STRING%s) PARTITIONED BY (%s)"
            .formatted(names.replace(",", " STRING,"), key, names),
        SET_ASIDE);

    run(
        "INSERT INTO t VALUES (1%s), (2%s)"
            .formatted(", 'a'".repeat(18), (", '" + "x".repeat(240) + "'").repeat(18)));

    assertThat(stored()).singleElement().asString().contains("id=1");
    assertThat(setAside())
        .singleElement()
        .asString()
        .contains("partition column 'p1", "makes a path of");
  }

  private void write(List<Row> rows, String mode) throws Exception {
    awaitRelease();
    startSession(Map.of("pipeline.object-reuse", "true"));
    List<Row> input = new ArrayList<>(rows);
    DataStream<Row> stream =
        env.fromSequence(0, rows.size() - 1)
            .setParallelism(1)
            .map(i -> input.get(i.intValue()), new GenericTypeInfo<>(Row.class))
            .setParallelism(1);
    LakeSink.forRow(stream, TYPE)
        .path(path)
        .key("id")
        .option("ordering.field", "ts")
        .option("write.bad-rows", mode)
        .attach();
    env.execute();
  }

  private void declareNumbers() {
    tables.createTemporaryView("numbers", tables.fromDataStream(env.fromSequence(1, 1000)).as("i"));
  }

  private List<String> stored() throws IOException {
    try (Stream<io.lake.table.Row> rows = LakeTable.open(path).snapshot().scan().rows()) {
      return rows.map(row -> row.values().toString()).toList();
    }
  }

  private List<String> setAside() throws IOException {
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(Path.of(path, ".hoodie/.lake/bad-rows"))) {
      for (Path file : files.toList()) {
        lines.addAll(Files.readAllLines(file));
      }
    }
    return lines.stream().sorted().toList();
  }
}
