package io.lake.qa.databases;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import io.lake.qa.LakeCommand;
import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A database, a warehouse, and the packaged {@code lake replicate} between them. The database is
 * the judge.
 */
final class Mirror implements AutoCloseable {
  final Path warehouse;
  final List<String> flags = new ArrayList<>();
  String url;
  String heap = "1g";

  private final Server server;
  private final Path directory;
  private final String name;
  private Connection database;
  private JavaProcess job;

  Mirror(Server server, Path directory, String name) throws SQLException {
    this.server = server;
    this.directory = directory;
    this.name = name;
    warehouse = directory.resolve("warehouse");
    database = server.create(name);
    url = server.url("lake", name);
  }

  void sql(String... statements) throws SQLException {
    Server.execute(database, statements);
  }

  List<Map<String, String>> query(String query) throws SQLException {
    return Server.rows(database, query);
  }

  void reconnect() throws SQLException {
    database = server.connect(name);
  }

  Path table(String table) {
    return warehouse.resolve(server.schemaOf(name)).resolve(table);
  }

  void start(String... more) throws IOException {
    job =
        launch(
            Stream.concat(Stream.of("--commit-interval=300ms"), Stream.of(more))
                .toArray(String[]::new));
  }

  String output() {
    return job.output();
  }

  void awaitOutput(String text) throws Exception {
    Await.untilAsserted(() -> assertThat(output()).contains(text));
  }

  void kill() throws IOException {
    assertThat(job.process().isAlive()).as(job.output()).isTrue();
    job.kill();
  }

  /** Runs the command to its end, and returns what it has printed. */
  String run(int status, String... more) throws Exception {
    JavaProcess command = launch(more);
    boolean ended = command.process().waitFor(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    command.kill();
    assertThat(ended ? command.process().exitValue() : -1).as(command.output()).isEqualTo(status);
    return command.output();
  }

  /** A replica's rows by Lake's reader, with each value as text. */
  List<Map<String, String>> replica(String table) throws IOException {
    if (!Files.exists(table(table).resolve(".hoodie/hoodie.properties"))) {
      return List.of();
    }
    try (Stream<Row> rows = LakeTable.open(table(table).toString()).snapshot().scan().rows()) {
      return rows.map(row -> asTexts(row.values())).toList();
    }
  }

  /** Waits until replicas of integers and text equal their tables. */
  void awaitEqual(String... tables) throws Exception {
    for (String table : tables) {
      List<Map<String, String>> expected = query("SELECT * FROM " + table);
      Await.untilAsserted(
          () ->
              Readers.assertSameRows(
                  table + ", after: " + (job == null ? "" : output().replace("%", "%%")),
                  replica(table),
                  expected));
    }
  }

  /** The same with no job running, for Hudi's reader too. */
  void assertHudiAgrees(String table) throws Exception {
    Readers.assertSameRows(
        "Hudi's " + table,
        Readers.snapshot(table(table)).stream().map(Mirror::asTexts).toList(),
        query("SELECT * FROM " + table));
    assertThat(LakeTable.open(table(table).toString()).maintenance().verify()).isEmpty();
  }

  /** How often a table has been copied, as far as its active timeline shows. */
  long copiesOf(String table) throws IOException {
    return LakeTable.open(table(table).toString()).timeline().stream()
        .filter(entry -> entry.action().equals("replacecommit"))
        .count();
  }

  @Override
  public void close() throws IOException, SQLException {
    if (job != null) {
      job.kill();
    }
    database.close();
  }

  private JavaProcess launch(String... more) throws IOException {
    List<String> all = new ArrayList<>(List.of("--source=" + url, "--warehouse=" + warehouse));
    all.addAll(flags);
    all.addAll(List.of(more));
    return LakeCommand.start(directory, heap, "replicate", all);
  }

  private static Map<String, String> asTexts(Map<String, Object> values) {
    Map<String, String> texts = new TreeMap<>();
    values.forEach(
        (column, value) ->
            texts.put(
                column,
                value instanceof byte[] bytes
                    ? HexFormat.of().formatHex(bytes)
                    : Objects.toString(value, null)));
    texts.keySet().removeIf(column -> column.equals("_lake_row") || column.startsWith("_hoodie_"));
    return texts;
  }
}
