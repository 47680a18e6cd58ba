package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.flink.driver.Await;
import io.lake.table.internal.key.EncodedRow;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Change events that leave values out, as PostgreSQL's do with unchanged TOAST values. */
@Tag("heavy")
class KeptValuesTest {
  private static final String UNSENT = "'__debezium_unavailable_value'";
  private static final String SCHEMA = "--schema=doc STRING, id INT, n INT, pic STRING";
  private static final int LOADS = 3;

  /** How an event says that a value stays. */
  enum Gap {
    TOAST,
    /** The same, but only the ordering field orders the events, and none is a delete. */
    TOAST_WITH_NO_POSITION,
    MISSING,
    NULL
  }

  @TempDir Path directory;
  private int files;

  @ParameterizedTest
  @CsvSource({
    "TOAST, --option=table.type=copy-on-write --partition=n",
    "TOAST_WITH_NO_POSITION, --ordering=n",
    "MISSING, --partial",
    "NULL, --option=column.doc.merge=last-non-null --option=column.pic.merge=last-non-null"
  })
  void shuffledAndRepeatedEventsLeaveTheDatabasesRows(Gap gap, String flags) throws IOException {
    Random random = new Random(gap.ordinal());
    Map<Integer, Map<String, String>> database = new HashMap<>();
    List<List<String>> loads = Stream.<List<String>>generate(ArrayList::new).limit(LOADS).toList();
    // An update with no TOAST value is refused unless its row's create comes in its load or sooner.
    Map<Integer, Integer> createdIn = new HashMap<>();
    boolean toast = gap == Gap.TOAST || gap == Gap.TOAST_WITH_NO_POSITION;
    for (int lsn = 0; lsn < 900; lsn++) {
      int id = random.nextInt(100);
      Map<String, String> old = database.remove(id);
      boolean delete = old != null && gap != Gap.TOAST_WITH_NO_POSITION && random.nextInt(6) == 0;
      Map<String, String> sent = new TreeMap<>(Map.of("id", "" + id));
      if (!delete) {
        sent.put("n", "" + (gap == Gap.TOAST ? lsn % 3 : lsn));
        Map<String, String> row = new TreeMap<>(sent);
        for (String column : List.of("doc", "pic")) {
          boolean stays = (old != null || !toast) && random.nextInt(3) > 0;
          row.put(column, !stays ? "'" + column + lsn + "'" : old == null ? null : old.get(column));
          if (!stays || gap != Gap.MISSING) {
            sent.put(column, !stays ? row.get(column) : toast ? UNSENT : null);
          }
        }
        database.put(id, row);
      }
      String event =
          "{'op':'%s','%s':%s,'source':{%s}}"
              .formatted(
                  delete ? "d" : old == null ? "c" : "u",
                  delete ? "before" : "after",
                  json(sent),
                  gap == Gap.TOAST_WITH_NO_POSITION ? "" : "'lsn':" + lsn);
      int earliest = old != null && toast ? createdIn.get(id) : 0;
      int load =
          old == null && gap == Gap.TOAST_WITH_NO_POSITION ? 0 : random.nextInt(earliest, LOADS);
      if (old == null) {
        createdIn.put(id, load);
      }
      loads.get(load).add(event);
      if (random.nextBoolean()) {
        loads.get(random.nextInt(load, LOADS)).add(event);
      }
    }

    for (List<String> load : loads) {
      Collections.shuffle(load, random);
      if (gap == Gap.TOAST_WITH_NO_POSITION) {
        load.sort((a, b) -> Boolean.compare(a.contains("'u'"), b.contains("'u'")));
      }
      ingest(load, flags.split(" ")).succeeded();
      lake("compact", "--table", table()).succeeded();
    }
    assertThat(rows(table()))
        .containsExactlyInAnyOrderElementsOf(
            database.values().stream().map(KeptValuesTest::json).toList());
    lake("verify", "--table", table()).succeeded();
  }

  @Test
  void aDelayedValueFindsItsColumnUnderANewName() throws IOException {
    ingest(List.of(event("c", 1, 1, "'old'"), event("u", 1, 3, UNSENT))).succeeded();
    sql("ALTER TABLE t RENAME doc TO body");
    List<String> late =
        Stream.of(event("u", 1, 2, "'new'"), event("c", 1, 1, "'old'"))
            .map(event -> event.replace("'doc'", "'body'"))
            .toList();
    ingest(late).succeeded();
    assertThat(rows(table())).containsExactly("{'body':'new','id':1,'n':3,'pic':null}");
  }

  @Test
  void aValueIsNeverMadeUp() throws IOException {
    ingest(List.of(event("c", 1, 1, "'one'"))).succeeded();
    ingest(List.of(event("u", 2, 2, UNSENT))).failedWith("key '2'", "'doc'", "TOAST");
    ingest(List.of("{'op':'d','before':{'id':1},'source':{'lsn':3}}", event("u", 1, 5, UNSENT)))
        .failedWith("key '1'", "'doc'", "TOAST");
    // An update of the key is a delete and a create, and the stored row is not the one that moved.
    ingest(List.of(event("c", 1, 4, UNSENT))).failedWith("line 1", "'doc'", "new key");
    assertThat(rows(table())).containsExactly(row(1, 1, "'one'"));
  }

  @Test
  void eventsThatWereSetAsideAreLoadedInTheirPlaceInTheLog() throws IOException {
    String tooLarge = "'n':5000000000";
    ingest(
            List.of(
                event("c", 1, 1, "'old'"),
                event("u", 1, 2, "'new'").replace("'n':2", tooLarge),
                event("u", 1, 3, UNSENT),
                event("c", 2, 4, "'two'"),
                event("u", 2, 5, UNSENT).replace("'n':5", tooLarge),
                event("u", 3, 7, UNSENT),
                event("u", 4, 8, UNSENT),
                event("c", 5, 9, "'five'").replace("'n':9", tooLarge)),
            "--bad-rows=set-aside")
        .succeeded();
    ingest(List.of(event("c", 3, 6, "'three'"))).succeeded();
    sql("INSERT INTO t VALUES ('by hand', 5, 0, 'x')");

    assertThat(lake("bad-rows", "load", "--table", table(), "--add-columns").succeeded().err())
        .contains("left 1 row that would replace a later change");
    assertThat(rows(table()))
        .containsExactlyInAnyOrder(
            row(1, 3, "'new'"),
            row(2, 5_000_000_000L, "'two'"),
            row(3, 7, "'three'"),
            "{'doc':'by hand','id':5,'n':0,'pic':'x'}");
    assertThat(lake("bad-rows", "list", "--table", table(), "--format=jsonl").lines())
        .hasSize(2)
        .anyMatch(line -> line.contains("key '4'") && line.contains("TOAST"));
  }

  @Test
  void aLateValueThatMayBeOlderOrNewerThanTheKeptOneIsRefused() throws IOException {
    String incrementalSnapshot = event("r", 1, 2, "'new'").replace("'lsn':2", "'lsn':null");
    List<String> first = List.of(event("c", 1, 1, "'old'"), event("u", 1, 2, "'new'"));
    ingest(first).succeeded();
    ingest(List.of(incrementalSnapshot, event("u", 1, 3, UNSENT), first.get(1))).succeeded();
    ingest(first.subList(0, 1)).failedWith("key '1'", "'doc'", "either may be the newer");
    assertThat(rows(table())).containsExactly(row(1, 3, "'new'"));
  }

  @Test
  void aTransactionThatASnapshotMissedFollowsIt() throws IOException {
    String missed = "'lsn':90,'sequence':'[\\'100\\',\\'90\\']'";
    List<String> events = new ArrayList<>();
    List<String> orders = List.of("rmur", "rumr", "mrum");
    for (int id = 0; id < orders.size(); id++) {
      for (char event : orders.get(id).toCharArray()) {
        events.add(
            switch (event) {
              case 'r' -> event("r", id, 100, "'old'");
              case 'm' -> event("u", id, 90, "'new'").replace("'lsn':90", missed);
              default -> event("u", id, 110, UNSENT);
            });
      }
    }
    ingest(events).succeeded();
    assertThat(rows(table()))
        .containsExactly(row(0, 110, "'new'"), row(1, 110, "'new'"), row(2, 110, "'new'"));
  }

  @Test
  void anEventThatWasSetAsideIsOrderedAgainstDeletesAndBlocksNoOtherRow() throws IOException {
    String tooLarge = "'n':5000000000";
    List<String> events = new ArrayList<>(List.of(event("u", 9, 9, UNSENT)));
    for (int id = 1; id <= 3; id++) {
      events.add(event("c", id, 1, "'old'"));
      events.add(event("c", id, 4, "'new'").replace("'n':4", tooLarge));
    }
    ingest(events, "--bad-rows=set-aside").succeeded();
    Path csv = Files.writeString(directory.resolve("a.csv"), "id,n,doc,pic\n4,5000000000,csv,\n");
    lake("ingest", "--source", csv, "--table", table(), "--bad-rows=set-aside").succeeded();
    String delete = "{'op':'d','before':{'id':%d},'source':{'lsn':%d}}";
    ingest(List.of(delete.formatted(1, 3), delete.formatted(2, 5))).succeeded();
    sql("DELETE FROM t WHERE id = 3");

    lake("bad-rows", "load", "--table", table(), "--add-columns").succeeded();
    assertThat(rows(table()))
        .containsExactlyInAnyOrder(
            row(1, 5_000_000_000L, "'new'"), row(4, 5_000_000_000L, "'csv'"));
    assertThat(lake("bad-rows", "list", "--table", table(), "--format=jsonl").lines())
        .satisfiesExactly(
            line -> assertThat(line).contains("\"id\":3"),
            line -> assertThat(line).contains("\"id\":9"));
  }

  @Test
  void anEventThatWasSetAsideLeavesAloneAColumnThatItsJobDidNotWrite() throws IOException {
    ingest(List.of(event("c", 1, 1, "'old'"), event("c", 2, 2, "'old'"))).succeeded();
    sql("UPDATE t SET pic = 'gone'");
    List<String> bad =
        Stream.of(event("u", 1, 3, "'new'"), event("u", 2, 3, UNSENT))
            .map(event -> event.replace("'n':3,'pic':null", "'n':5000000000"))
            .toList();
    ingest(bad, "--bad-rows=set-aside").succeeded();
    sql("ALTER TABLE t SET ('column.tier.default' = '7'); ALTER TABLE t ADD tier INT");

    lake("bad-rows", "load", "--table", table(), "--add-columns").succeeded();
    assertThat(rows(table()))
        .containsExactlyInAnyOrder(
            "{'doc':'new','id':1,'n':5000000000,'pic':null,'tier':7}",
            "{'doc':'old','id':2,'n':5000000000,'pic':null,'tier':7}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"UPDATE t SET tier = 7", "INSERT INTO t (id, tier) VALUES (1, 7), (2, 7)"})
  void aRowThatIsOnlyAlteredKeepsItsPlaceInTheLog(String statement) throws IOException {
    List<String> events =
        List.of(
            event("c", 1, 1, "'old'"),
            event("u", 1, 2, "'new'").replace("'n':2", "'n':5000000000"),
            event("u", 1, 3, UNSENT),
            event("u", 2, 5, "'new'"));
    ingest(events, "--bad-rows=set-aside").succeeded();
    sql("ALTER TABLE t ADD tier INT; " + statement);

    ingest(List.of(event("c", 2, 4, "'old'")), "--partial").succeeded();
    lake("bad-rows", "load", "--table", table(), "--add-columns").succeeded();
    assertThat(rows(table()))
        .containsExactlyInAnyOrder(
            "{'doc':'new','id':1,'n':3,'pic':null,'tier':7}",
            "{'doc':'new','id':2,'n':5,'pic':null,'tier':7}");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aQueryMakesUpNoNullForAnEventThatWasSetAsideWithoutTheColumn(boolean inFile)
      throws IOException {
    ingest(List.of(event("c", 1, 1, "'old'"), event("c", 2, 2, "'old'"))).succeeded();
    ingest(
            List.of(event("u", 1, 3, "'new'").replace("'n':3", "'n':5000000000")),
            "--bad-rows=set-aside")
        .succeeded();
    sql("ALTER TABLE t SET ('column.tier.default' = '7'); ALTER TABLE t ADD tier INT");
    ingest(
            List.of(event("u", 2, 4, "'new'").replace("'n':4", "'n':5000000000,'tier':9")),
            "--bad-rows=set-aside")
        .succeeded();

    String query =
        "--transform=SELECT id, CAST(n / 1000000000 AS INT) n, doc, %s_deleted FROM source";
    String wide = query.formatted("tier, ");
    Path file = Files.writeString(directory.resolve("query.properties"), wide.substring(2));
    assertThat(
            lake("bad-rows", "load", "--table", table(), inFile ? "--props=" + file : wide)
                .succeeded()
                .err())
        .contains("left 1 row that lacked a column");
    lake("bad-rows", "load", "--table", table(), query.formatted("")).succeeded();
    assertThat(rows(table()))
        .containsExactlyInAnyOrder(
            "{'doc':'new','id':1,'n':5,'pic':null,'tier':7}",
            "{'doc':'new','id':2,'n':5,'pic':null,'tier':9}");
  }

  @Test
  void aTableWithAGroupOfColumnsIsRefused() throws IOException {
    ingest(List.of(event("c", 1, 1, "'one'")), "--option=column.n.orders=doc")
        .failedWith("'n' orders a group");
    assertThat(table()).doesNotExist();
  }

  @Test
  void aStatementIsRefusedOnlyIfTheStreamHasKeptAValueThatItReplaces() throws Exception {
    Path in = Files.createDirectory(directory.resolve("in"));
    write(in, IntStream.rangeClosed(1, 3).mapToObj(id -> event("c", id, id, "'old'")).toList());
    CompletableFuture<Run> job =
        CompletableFuture.supplyAsync(
            () ->
                ingest(
                    in,
                    "--continuous",
                    "--commit-interval=100ms",
                    "--option=flink.parallelism.default=2"));
    try {
      awaitRows(row(1, 1, "'old'"), row(2, 2, "'old'"), row(3, 3, "'old'"));
      Storage storage = TableLocation.of(table().toString()).open();
      InstantTime seen = Tables.runningJob(storage).orElseThrow().lastTime();
      Intent update = Intent.UPDATE.reading(Tables.basis(storage).withReadAt(seen), true);
      write(in, List.of(event("u", 1, 10, UNSENT), event("u", 2, 20, "'new'")));
      awaitRows(row(1, 10, "'old'"), row(2, 20, "'new'"), row(3, 3, "'old'"));

      assertThatThrownBy(() -> mask(storage, update, 1, 3))
          .hasMessageContaining("The statement has changed nothing");
      mask(storage, update, 2, 3);
      assertThat(rows(table()))
          .containsExactlyInAnyOrder(row(1, 10, "'old'"), row(2, 20, "'new'"), row(3, 3, "'xxx'"));

      // Another run's events pass through the job's index.
      List<String> delayed = List.of(event("u", 1, 9, "'late'"), event("u", 2, 21, UNSENT));
      ingest(List.of(event("u", 3, 2, "'older than the update'"))).succeeded();
      ingest(delayed).failedWith("TOAST", "--bad-rows set-aside");
      ingest(delayed, "--bad-rows=set-aside").succeeded();
      assertThat(rows(table()))
          .containsExactlyInAnyOrder(row(1, 10, "'late'"), row(2, 21, "'new'"), row(3, 3, "'xxx'"));

      // So do those of `bad-rows load`, though the stream changes their keys once it has chosen
      // them.
      seen = Tables.runningJob(storage).orElseThrow().lastTime();
      Intent load =
          Intent.INSERT
              .with(Intent.Trait.CHANGE_EVENTS)
              .reading(Tables.basis(storage).withReadAt(seen), true);
      write(in, List.of(event("u", 2, 22, UNSENT), event("u", 3, 30, "'new'")));
      awaitRows(row(1, 10, "'late'"), row(2, 22, "'new'"), row(3, 30, "'new'"));
      mask(storage, load, 2, 3);
      assertThat(rows(table()))
          .containsExactlyInAnyOrder(row(1, 10, "'late'"), row(2, 2, "'xxx'"), row(3, 3, "'xxx'"));
    } finally {
      write(in, List.of(event("u", 9, 99, UNSENT)));
      job.get(2, TimeUnit.MINUTES).failedWith("key '9'", "TOAST");
    }
  }

  @Test
  void anUpdateThatTheStreamHasOvertakenLeavesTheRowItsPlaceInTheLog() throws Exception {
    Path in = Files.createDirectory(directory.resolve("in"));
    write(in, List.of(event("c", 1, 1, "'old'")));
    CompletableFuture<Run> job =
        CompletableFuture.supplyAsync(() -> ingest(in, "--continuous", "--commit-interval=100ms"));
    try {
      awaitRows(row(1, 1, "'old'"));
      sql("ALTER TABLE t ADD tier INT");
      Storage storage = TableLocation.of(table().toString()).open();
      InstantTime seen = Tables.runningJob(storage).orElseThrow().lastTime();
      Intent update = Intent.UPDATE.reading(Tables.basis(storage).withReadAt(seen), true);
      write(in, List.of(event("u", 1, 3, "'new'")));
      awaitRows("{'doc':'new','id':1,'n':3,'pic':null,'tier':null}");
      send(storage, update, List.of(Arrays.asList("old", 1, 1, null, 7)));

      write(in, List.of(event("u", 1, 2, "'late'"), event("c", 2, 4, "'two'")));
      awaitRows(
          "{'doc':'new','id':1,'n':3,'pic':null,'tier':7}",
          "{'doc':'two','id':2,'n':4,'pic':null,'tier':null}");
    } finally {
      write(in, List.of(event("u", 9, 99, UNSENT)));
      job.get(2, TimeUnit.MINUTES).failedWith("key '9'", "TOAST");
    }
  }

  /** Sends the first events' rows with another {@code doc}. As events, they follow all others. */
  private static void mask(Storage storage, Intent intent, int... ids) throws IOException {
    send(
        storage,
        intent,
        IntStream.of(ids).mapToObj(id -> Arrays.<Object>asList("xxx", id, id, null)).toList());
  }

  private static void send(Storage storage, Intent intent, List<List<Object>> rows)
      throws IOException {
    TableDefinition table = Tables.definitionToWrite(storage).orElseThrow();
    InstantTime seen = intent.basis().readAt();
    byte[] last = new LogPosition("//".hashCode(), 0, 1000, 0, false, -1).encode();
    try (Tables.Statement statement =
        new Tables.Statement(
            storage, UUID.randomUUID().toString(), table, table.schema(), intent, seen, null)) {
      for (List<Object> values : rows) {
        EncodedRow row = EncodedRow.of(table.schema(), values.toArray());
        Bytes change = new ChangeEncoder(table).upsert(row.bytes(), row.offsets());
        statement.add(intent.update() ? change : Change.withLogPosition(change, last));
      }
      statement.commit();
    }
  }

  private void awaitRows(String... expected) throws Exception {
    Await.untilAsserted(() -> assertThat(rows(table())).containsExactlyInAnyOrder(expected));
  }

  /** Its column {@code n} has its log position. */
  private static String event(String op, int id, int lsn, String doc) {
    return "{'op':'%s','after':%s,'source':{'lsn':%d}}".formatted(op, row(id, lsn, doc), lsn);
  }

  private static String row(int id, long n, String doc) {
    return "{'doc':%s,'id':%d,'n':%d,'pic':null}".formatted(doc, id, n);
  }

  private static String json(Map<String, String> row) {
    return row.entrySet().stream()
        .map(member -> "'" + member.getKey() + "':" + member.getValue())
        .collect(Collectors.joining(",", "{", "}"));
  }

  private Path table() {
    return directory.resolve("default/t");
  }

  private void sql(String statement) {
    String catalog = "CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '%s'); USE CATALOG c; ";
    lake("sql", "-e", catalog.formatted(directory) + statement).succeeded();
  }

  private Path write(Path folder, List<String> events) throws IOException {
    Path draft =
        Files.writeString(
            directory.resolve("draft"), String.join("\n", events).replace('\'', '"') + "\n");
    return Files.move(draft, folder.resolve(++files + ".json"));
  }

  private Run ingest(List<String> events, String... flags) throws IOException {
    return ingest(write(directory, events), flags);
  }

  private Run ingest(Path source, String... flags) {
    List<Object> args = new ArrayList<>(List.of("ingest", "--source", source, "--table", table()));
    args.addAll(List.of("--source-format=debezium-json", "--key=id"));
    if (!Files.exists(table())) {
      args.add(SCHEMA);
    }
    args.addAll(List.of(flags));
    return lake(args.toArray());
  }
}
