package io.lake.qa.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import io.lake.qa.LakeCommand;
import io.lake.qa.Project;
import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The packaged command against a real broker. No run is given any state of Flink's. */
@Tag("heavy")
class KafkaIngestTest {
  private static final String EXAMPLE =
      Project.ROOT.resolve("examples/job/kafka-changes.properties").toString();

  @TempDir static Path directory;
  private static Broker broker;
  private static KafkaProducer<byte[], byte[]> producer;

  private final Random random = new Random(7);
  private final Map<Long, String> model = new HashMap<>();
  private final List<JavaProcess> started = new ArrayList<>();
  private final List<Future<?>> sent = new ArrayList<>();
  private long events;

  @BeforeAll
  static void startBroker() throws Exception {
    broker = new Broker(directory.resolve("broker"));
    producer = broker.producer();
  }

  @AfterAll
  static void stopBroker() throws IOException {
    producer.close(Duration.ZERO);
    broker.close();
  }

  @AfterEach
  void stopCommands() throws IOException {
    for (JavaProcess process : started) {
      process.kill();
    }
  }

  /** A keyed table would hide a repeat, so an append-only one takes the same events as JSON. */
  @Test
  void changesSurviveAKillAndAStatelessRerun() throws Exception {
    List<String> orders =
        List.of(
            "--props", EXAMPLE, "--source", broker.create("orders", 3), "--table", table("orders"));
    List<String> log = List.of("--source", broker.create("log", 3), "--table", table("log"));
    change(200);
    String[] continuous = {
      "--continuous", "--commit-interval", "500ms", "--option", "flink.parallelism.default=2"
    };
    List<JavaProcess> following = List.of(ingest(orders, continuous), ingest(log, continuous));
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(4);
    while (commits("orders") < 4 || commits("log") < 4) {
      for (JavaProcess process : following) {
        assertThat(process.process().isAlive() && System.nanoTime() - deadline < 0)
            .as(Files.readString(process.log()))
            .isTrue();
      }
      change(20);
      Thread.sleep(100);
    }
    change(200);
    stopCommands();
    change(200);
    assertThat(rows("log", "n")).isNotEmpty().hasSizeLessThan((int) events);

    for (JavaProcess rerun : List.of(ingest(orders), ingest(log))) {
      finish(rerun);
    }
    assertThat(rows("orders", "id", "country", "amount"))
        .containsExactlyInAnyOrderElementsOf(model.values());
    assertThat(rows("log", "n"))
        .isEqualTo(LongStream.range(0, events).mapToObj(Long::toString).sorted().toList());
  }

  /** Each of two tasks reads one partition, and meets a new column in its own time. */
  @Test
  void parallelTasksAddColumnsToOneTableWithNoRestart() throws Exception {
    String topic = broker.create("grows", 2);
    sendTo(0, "{'id':0}");
    Map<String, JavaProcess> runs = new HashMap<>();
    runs.put("nulls", grow(topic, "nulls", "--fill-null=*"));
    runs.put("keeps", grow(topic, "keeps", "--partial"));
    awaitRows(runs, table -> List.of("0"), "id");
    sendTo(0, "{'id':1,'c0':7}");
    awaitRows(runs, table -> List.of("0", "1"), "id");
    // This task has not met the column, and so leaves it alone.
    sendTo(1, "{'id':1}");
    sendTo(1, "{'id':2,'c1':null}");
    awaitRows(runs, table -> List.of("0 null", "1 7", "2 null"), "id", "c0");
    assertThat(LakeTable.open(table("nulls")).snapshot().avroSchema()).doesNotContain("\"c1\"");

    String[] columns = {"id", "c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"};
    Map<Integer, String[]> whole = new HashMap<>();
    Map<Integer, String[]> merged = new HashMap<>();
    for (int id = 0; id < 3; id++) {
      sendTo(id % 2, "{'id':" + id + ",'c0':null}");
      whole.put(id, Arrays.copyOf(new String[] {"" + id}, columns.length));
      merged.put(id, whole.get(id).clone());
    }
    for (int step = 0; step < 1400; step++) {
      int id = 3 + random.nextInt(200);
      String[] row = Arrays.copyOf(new String[] {"" + id}, columns.length);
      // The two partitions gain the columns in opposite orders.
      int age = 1 + random.nextInt(1 + step / 200);
      int column = id % 2 == 0 ? 1 + age : columns.length - age;
      row[column] = "" + step;
      whole.put(id, row);
      merged.computeIfAbsent(id, unused -> row.clone())[column] = row[column];
      sendTo(id % 2, "{'id':%d,'%s':%d}".formatted(id, columns[column], step));
    }
    awaitRows(
        runs,
        table ->
            (table.equals("nulls") ? whole : merged)
                .values().stream().map(row -> String.join(" ", row)).sorted().toList(),
        columns);
    for (Map.Entry<String, JavaProcess> run : runs.entrySet()) {
      assertThat(run.getValue().output()).containsOnlyOnce("Following").contains("New columns");
      run.getValue().kill();
      assertThat(Readers.snapshot(Path.of(table(run.getKey())))).hasSameSizeAs(whole.values());
    }
  }

  /** The first run's sample of 10,000 events ends before the source gains `late`. */
  @Test
  void eventsLeaveAloneAColumnThatTheyHaveNeverHad() throws Exception {
    Path seed = Files.writeString(directory.resolve("tiers.csv"), "id,n,late,tier\n1,0,0,gold\n");
    finish(ingest(List.of("--source", seed.toString(), "--table", table("tiers"), "--key=id")));
    List<String> events =
        List.of(
            "--source",
            broker.create("tiers", 1),
            "--table",
            table("tiers"),
            "--source-format=debezium-json");
    for (int n = 0; n < 10_000; n++) {
      send("tiers", null, "{'op':'u','after':{'id':1,'n':" + n + "}}");
    }
    send("tiers", null, "{'op':'u','after':{'id':1,'n':1,'late':7}}");
    producer.flush();
    finish(ingest(events));
    assertThat(rows("tiers", "n", "late", "tier")).containsExactly("1 7 gold");

    send("tiers", null, "{'op':'u','after':{'id':1,'n':2}}");
    producer.flush();
    JavaProcess run = ingest(events, "--continuous", "--commit-interval=500ms");
    awaitRows(Map.of("tiers", run), table -> List.of("2 null gold"), "n", "late", "tier");
    send("tiers", null, "{'op':'u','after':{'id':1,'n':3,'late':8,'tier':'tin'}}");
    awaitRows(Map.of("tiers", run), table -> List.of("3 8 tin"), "n", "late", "tier");
    assertThat(run.output()).containsOnlyOnce("Following");
  }

  private JavaProcess grow(String topic, String table, String flag) throws IOException {
    return ingest(
        List.of("--source", topic, "--table", table(table), "--key=id", "--add-columns", flag),
        "--continuous",
        "--commit-interval=500ms",
        "--option=flink.parallelism.default=2");
  }

  private static void sendTo(int partition, String json) throws Exception {
    byte[] value = json.replace('\'', '"').getBytes(UTF_8);
    producer.send(new ProducerRecord<>("grows", partition, null, value)).get();
  }

  private static void awaitRows(
      Map<String, JavaProcess> runs, Function<String, List<String>> expected, String... columns)
      throws Exception {
    for (Map.Entry<String, JavaProcess> run : runs.entrySet()) {
      String table = run.getKey();
      Await.untilAsserted(
          () -> {
            if (!run.getValue().process().isAlive()) {
              throw new IllegalStateException(run.getValue().output());
            }
            assertThat(commits(table)).isPositive();
            assertThat(LakeTable.open(table(table)).snapshot().avroSchema())
                .contains(Stream.of(columns).map(name -> '"' + name + '"').toList());
            assertThat(rows(table, columns)).isEqualTo(expected.apply(table));
          });
    }
  }

  @Test
  void expiredMessagesAreMissedAndExpiredMarkersAreNot() throws Exception {
    List<String> source =
        List.of("--source", broker.create("expiry", 2), "--table", table("expiry"));
    broker.sendCommitted("expiry", 0, "{\"n\":1}");
    finish(ingest(source));
    broker.expire("expiry", 0);
    broker.sendCommitted("expiry", 0, "{\"n\":2}");
    finish(ingest(source));
    assertThat(rows("expiry", "n")).containsExactly("1", "2");

    producer.send(new ProducerRecord<>("expiry", 1, null, "{\"n\":3}".getBytes(UTF_8))).get();
    broker.expire("expiry", 1);
    broker.sendCommitted("expiry", 0, "{\"n\":4}");
    assertFails(ingest(source), "partition 1, offset 0", "kafka.auto.offset.reset=earliest");
    finish(ingest(source, "--option", "kafka.auto.offset.reset=earliest"));
    assertThat(rows("expiry", "n")).containsExactly("1", "2", "4");
  }

  @Test
  void theAdviceOnSchemasAndSourceIdsWorks() throws Exception {
    String schema = "{'type':'record','name':'r','fields':[{'name':'n','type':'int'}]}";
    String file =
        Files.writeString(directory.resolve("r.avsc"), schema.replace('\'', '"')).toString();
    List<String> source = List.of("--source", broker.create("plain", 1), "--table", table("plain"));
    for (int i = 0; i < 2; i++) {
      producer.send(new ProducerRecord<>("plain", new byte[] {(byte) 0x80, 1})).get();
    }
    assertFails(ingest(source), "give --source-format avro");
    assertFails(ingest(source, "--source-format", "avro"), "Give --avro-schema");
    assertFails(ingest(source, "--schema-registry", "http://127.0.0.1:1"), "give --avro-schema");
    finish(ingest(source, "--avro-schema", file, "--source-id", "first"));

    broker.renew("plain");
    try (KafkaProducer<byte[], byte[]> fresh = broker.producer()) {
      fresh.send(new ProducerRecord<>("plain", new byte[] {2})).get();
    }
    assertFails(ingest(source, "--avro-schema", file, "--source-id", "first"), "new --source-id");
    finish(ingest(source, "--avro-schema", file, "--source-id", "second"));
    assertThat(rows("plain", "n")).containsExactly("1", "64", "64");
  }

  @Test
  void aTopicThatIsMadeAgainUnderAJobLosesNoMessage() throws Exception {
    List<String> source = List.of("--source", broker.create("again", 1), "--table", table("again"));
    sendNumbers("again", 1, 5);
    JavaProcess following =
        ingest(
            source,
            "--continuous",
            "--commit-interval",
            "500ms",
            "--option",
            "flink.restart-strategy.type=fixed-delay",
            "--option",
            "flink.restart-strategy.fixed-delay.attempts=1000");
    Await.until("the first messages", () -> commits("again") > 0 && rows("again", "n").size() == 5);
    following.pause();
    broker.renew("again");
    sendNumbers("again", 101, 108);
    following.resume();
    assertFails(following, "made again");

    finish(ingest(source));
    assertThat(rows("again", "n")).hasSize(13).doesNotHaveDuplicates();
  }

  private static void sendNumbers(String topic, int first, int last) throws Exception {
    try (KafkaProducer<byte[], byte[]> fresh = broker.producer()) {
      for (int n = first; n <= last; n++) {
        fresh.send(new ProducerRecord<>(topic, ("{\"n\":" + n + "}").getBytes(UTF_8))).get();
      }
    }
  }

  private static void assertFails(JavaProcess run, String... message) throws Exception {
    assertThat(run.process().waitFor(4, TimeUnit.MINUTES)).as(run::output).isTrue();
    assertThat(run.process().exitValue()).as(run::output).isOne();
    assertThat(run.output()).contains(message);
  }

  @Test
  void avroMessagesTakeTheirSchemasFromARegistry() throws Exception {
    HttpServer registry =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    List<String> fields =
        List.of(
            "{'name':'id','type':'int'}",
            "{'name':'day','type':{'type':'int','logicalType':'date'}}",
            "{'name':'note','type':'string'}");
    for (int id = 1; id <= fields.size(); id++) {
      String schema =
          "{'type':'record','name':'r','fields':[" + String.join(",", fields.subList(0, id)) + "]}";
      byte[] reply = ("{\"schema\":\"" + schema.replace("'", "\\\"") + "\"}").getBytes(UTF_8);
      registry.createContext(
          "/schemas/ids/" + id,
          exchange -> {
            try (exchange) {
              exchange.sendResponseHeaders(200, reply.length);
              exchange.getResponseBody().write(reply);
            }
          });
    }
    registry.start();
    try {
      String topic = broker.create("avro", 2);
      producer.send(new ProducerRecord<>("avro", 0, null, new byte[] {0, 0, 0, 0, 1, 2})).get();
      producer.send(new ProducerRecord<>("avro", 0, null, new byte[] {0, 0, 0, 0, 2, 4, 6})).get();
      JavaProcess run =
          grow(
              topic,
              "avro",
              "--schema-registry=http://127.0.0.1:" + registry.getAddress().getPort());
      awaitRows(Map.of("avro", run), table -> List.of("1 null", "2 1970-01-04"), "id", "day");

      // The producer moves to a schema that the running job has not seen.
      producer
          .send(new ProducerRecord<>("avro", 1, null, new byte[] {0, 0, 0, 0, 3, 6, 8, 2, 'x'}))
          .get();
      awaitRows(
          Map.of("avro", run),
          table -> List.of("1 null null", "2 1970-01-04 null", "3 1970-01-05 x"),
          "id",
          "day",
          "note");
      assertThat(run.output()).containsOnlyOnce("Following");
    } finally {
      registry.stop(0);
    }
  }

  private void change(int count) throws Exception {
    for (int i = 0; i < count; i++) {
      long id = random.nextInt(300);
      byte[] key = Long.toString(id).getBytes(UTF_8);
      if (model.containsKey(id) && random.nextInt(4) == 0) {
        model.remove(id);
        send("orders", key, "{'op':'d','before':{'id':" + id + "},'after':null}");
        sent.add(producer.send(new ProducerRecord<>("orders", key, null)));
      } else {
        String country = List.of("de", "fr", "nz").get(random.nextInt(3));
        String op = model.put(id, id + " " + country + " " + events + ".25") == null ? "c" : "u";
        send(
            "orders",
            key,
            "{'op':'"
                + op
                + "','after':{'id':"
                + id
                + ",'country':'"
                + country
                + "','amount':"
                + events
                + ".25}}");
      }
      send("log", key, "{'n':" + events++ + "}");
    }
    for (Future<?> message : sent) {
      message.get();
    }
    sent.clear();
  }

  private void send(String topic, byte[] key, String json) {
    sent.add(
        producer.send(new ProducerRecord<>(topic, key, json.replace('\'', '"').getBytes(UTF_8))));
  }

  private JavaProcess ingest(List<String> source, String... more) throws IOException {
    JavaProcess process =
        LakeCommand.ingest(directory, Stream.concat(source.stream(), Stream.of(more)).toList());
    started.add(process);
    return process;
  }

  private static void finish(JavaProcess run) throws Exception {
    boolean succeeded =
        run.process().waitFor(4, TimeUnit.MINUTES) && run.process().exitValue() == 0;
    assertThat(succeeded).as(Files.readString(run.log())).isTrue();
  }

  private static String table(String name) {
    return directory.resolve(name).toString();
  }

  private static int commits(String name) throws IOException {
    boolean exists = Files.exists(directory.resolve(name + "/.hoodie/hoodie.properties"));
    return exists ? LakeTable.open(table(name)).timeline().size() : 0;
  }

  private static List<String> rows(String name, String... columns) throws IOException {
    try (Stream<Row> rows = LakeTable.open(table(name)).snapshot().scan().rows()) {
      return rows.map(
              row ->
                  Stream.of(columns)
                      .map(column -> String.valueOf(row.get(column)))
                      .collect(Collectors.joining(" ")))
          .sorted()
          .toList();
    }
  }
}
