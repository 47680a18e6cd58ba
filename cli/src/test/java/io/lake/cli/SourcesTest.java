package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code ingest} takes from each kind of source, on a first run and on later ones. */
class SourcesTest {
  @TempDir Path directory;
  private Path in;
  private Path table;

  @BeforeEach
  void setUp() throws IOException {
    in = Files.createDirectories(directory.resolve("in"));
    table = directory.resolve("table");
  }

  @Test
  void aRunTakesOnlyNewFilesAndNewRows() throws IOException {
    Path file = Files.writeString(in.resolve("b.csv"), "id\n1\n2\n");
    assertThat(ingest().out()).startsWith("2 read");
    Files.writeString(file, "3\n4", StandardOpenOption.APPEND);
    Files.writeString(in.resolve("a.csv"), "id\n5\n");
    assertThat(ingest().out()).startsWith("3 read");
    Files.setLastModifiedTime(file, java.nio.file.attribute.FileTime.fromMillis(1000));
    assertThat(ingest().out()).startsWith("0 read");

    lake("rollback", "--table", table).succeeded();
    assertThat(ingest().out()).startsWith("3 read");

    Files.writeString(in.resolve("a.csv"), "id\n6\n");
    assertThat(ingest().err()).contains("a.csv has other content");
    assertThat(rows(table))
        .isEqualTo(IntStream.rangeClosed(1, 6).mapToObj(id -> "{'id':" + id + "}").toList());

    Files.writeString(file, "0\n", StandardOpenOption.APPEND);
    run().failedWith("b.csv", "half written");
  }

  @Test
  void debeziumEventsApplyAndAnotherTableFollowsThemThroughAQuery() throws IOException {
    String schema =
        "{'fields':[{'field':'after','fields':[{'field':'day','name':'io.debezium.time.Date'},"
            + "{'field':'price','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'}}]}]}";
    write(
        "1.json",
        "{'schema':"
            + schema
            + ",'payload':{'op':'r','after':{'id':1,'v':5,'day':19753,'price':'BNI='}}}",
        "{'op':'c','before':null,'after':{'id':2,'v':5,'day':null,'price':1}}",
        "{'op':'c','before':null,'after':{'id':3,'v':5,'day':null,'price':2}}");
    ingest("--source-format", "debezium-json", "--key", "id", "--ordering", "v");
    Path copy = directory.resolve("copy");
    Path doubled = directory.resolve("doubled");
    Object[] copying = {
      "ingest", "--source", table, "--table", copy, "--option", "table.type=copy-on-write"
    };
    Object[] doubling = {
      "ingest",
      "--source",
      table,
      "--table",
      doubled,
      "--key",
      "id",
      "--transform",
      "SELECT id, v * 2 AS twice, _deleted FROM source"
    };
    lake(copying).succeeded();
    lake(doubling).succeeded();

    write(
        "2.json",
        "{'op':'d','before':{'id':2,'v':0,'day':null,'price':null},'after':null}",
        "{'op':'u','before':{'id':3},'after':{'id':4,'v':6,'day':null,'price':2}}");
    ingest("--source-format", "debezium-json");
    assertThat(rows(table))
        .containsExactly(
            "{'day':'2024-01-31','id':1,'price':12.34,'v':5}",
            "{'day':null,'id':4,'price':2.00,'v':6}");
    assertThat(lake(copying).succeeded().out()).startsWith("3 read");
    assertThat(rows(copy)).isEqualTo(rows(table));
    lake(doubling).succeeded();
    assertThat(rows(doubled)).containsExactly("{'id':1,'twice':10}", "{'id':4,'twice':12}");

    doubling[doubling.length - 1] = "SELECT id, v * 2 AS twice FROM source";
    lake(doubling).failedWith("Add _deleted");
    doubling[doubling.length - 1] = "SELECT id, COUNT(*) AS twice FROM source GROUP BY id";
    lake(doubling).failedWith("row by row");
    write("3.json", "{'op':'t'}");
    run("--source-format", "debezium-json").failedWith("3.json, line 1", "truncated");
  }

  @Test
  void aColumnThatWasInferredAsFloatRoundsNoDoubleUnasked() throws IOException {
    writeNumber("a.avro", Schema.Type.FLOAT, 0.1f);
    ingest();
    writeNumber("b.avro", Schema.Type.DOUBLE, 0.2);
    ingest();
    writeNumber("c.avro", Schema.Type.DOUBLE, 1.000000001);
    run("--add-columns").failedWith("c.avro", "would be rounded", "--schema 'f FLOAT'");
    ingest("--schema", "f FLOAT");
    assertThat(rows(table)).containsExactly("{'f':0.1}", "{'f':0.2}", "{'f':1.0}");
  }

  private void writeNumber(String file, Schema.Type type, Number value) throws IOException {
    Schema schema =
        SchemaBuilder.record("r")
            .fields()
            .name("f")
            .type(Schema.create(type))
            .noDefault()
            .endRecord();
    try (DataFileWriter<GenericRecord> out =
        new DataFileWriter<>(new GenericDatumWriter<GenericRecord>(schema))) {
      out.create(schema, in.resolve(file).toFile());
      out.append(new GenericRecordBuilder(schema).set("f", value).build());
    }
  }

  @Test
  void avroFilesAreReadWithFlagsFromAFileAndNeverInPart() throws IOException {
    Schema schema =
        SchemaBuilder.record("r")
            .fields()
            .requiredInt("id")
            .optionalString("name")
            .requiredBoolean("_hoodie_is_deleted")
            .endRecord();
    Path file = in.resolve("a.avro");
    try (DataFileWriter<GenericRecord> out =
        new DataFileWriter<>(new GenericDatumWriter<GenericRecord>(schema))) {
      out.setCodec(CodecFactory.snappyCodec()).create(schema, file.toFile());
      for (int i = 0; i < 3; i++) {
        out.append(
            new GenericRecordBuilder(schema)
                .set("id", i % 2)
                .set("name", "n" + i)
                .set("_hoodie_is_deleted", i == 2)
                .build());
        out.sync();
      }
    }
    Path props =
        Files.writeString(
            directory.resolve("p.properties"),
            "key=id\ntable=" + directory.resolve("other") + "\ntable.type=copy-on-write\n");
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(whole, whole.length - 20));
    run("--props", props).failedWith("a.avro", "Avro data cannot be read");

    Files.write(file, whole);
    ingest("--props", props);
    assertThat(rows(table)).containsExactly("{'id':1,'name':'n1'}");
    assertThat(table.resolve(".hoodie/hoodie.properties")).content().contains("COPY_ON_WRITE");
  }

  @Test
  void aContinuousRunThatFailsIsResumedInsideItsFile() throws Exception {
    Files.writeString(in.resolve("a.csv"), "id\n1\n");
    CompletableFuture<Run> following =
        CompletableFuture.supplyAsync(() -> run("--continuous", "--commit-interval", "100ms"));
    awaitRows(1, following);
    int count = 30_000;
    String ids =
        IntStream.rangeClosed(2, count)
            .mapToObj(id -> id + "\n")
            .collect(Collectors.joining("", "id\n", ""));
    Files.move(Files.writeString(in.resolve("_b.csv"), ids), in.resolve("b.csv"));
    Path bad = Files.move(Files.writeString(in.resolve("_c.csv"), "id\nx\n"), in.resolve("c.csv"));
    following.get(3, TimeUnit.MINUTES).failedWith("c.csv, line 2");

    Files.delete(bad);
    ingest();
    assertThat(rows(table)).hasSize(count).doesNotHaveDuplicates();
  }

  @Test
  void aHalfWrittenKeyIsRefusedAndAnyOtherValueIsPutRight() throws IOException {
    Path value = Files.writeString(in.resolve("a.csv"), "id,n\n1,1");
    Path key = Files.writeString(in.resolve("b.csv"), "n,id\n5,2");
    ingest("--key", "id");
    Files.writeString(value, "0\n", StandardOpenOption.APPEND);
    ingest();
    assertThat(rows(table)).containsExactly("{'id':1,'n':10}", "{'id':2,'n':5}");

    Files.writeString(key, "0\n", StandardOpenOption.APPEND);
    run().failedWith("b.csv", "half written");
  }

  @Test
  void aDebeziumUpdateLeavesNoOldRowBehindAQueryOrInAnotherPartition() throws IOException {
    write(
        "1.json",
        "{'op':'c','after':{'id':1,'tag':'a','p':'x'}}",
        "{'op':'c','after':{'id':2,'tag':'a','p':'x'}}",
        "{'op':'c','after':{'id':3,'tag':'','p':'x'}}",
        "{'op':'u','before':{'id':1,'tag':'a','p':'x'},'after':{'id':4,'tag':'a','p':'x'}}",
        "{'op':'u','before':{'id':2,'tag':'a','p':'x'},'after':{'id':2,'tag':'a','p':'y'}}",
        "{'op':'d','before':{'id':3,'tag':'','p':'x'}}");
    ingest(
        "--source-format",
        "debezium-json",
        "--key",
        "id,tag",
        "--partition",
        "p",
        "--option",
        "index.scope=partition",
        "--transform",
        "SELECT * FROM source");
    assertThat(rows(table))
        .containsExactly("{'id':2,'p':'y','tag':'a'}", "{'id':4,'p':'x','tag':'a'}");
  }

  @Test
  void aQueryThatWouldPassOverRowsForGoodIsRefused() throws IOException {
    Files.writeString(in.resolve("a.csv"), "id\n1\n2\n");
    run("--transform", "SELECT id FROM source LIMIT 1").failedWith("row by row");
    run("--transform", "SELECT a.id FROM source a JOIN source b ON a.id = b.id + 1")
        .failedWith("row by row");
    assertThat(table).doesNotExist();
  }

  @Test
  void aSourceTableThatWasMadeAgainIsRefused() throws IOException {
    Path file = Files.writeString(in.resolve("a.csv"), "id\n1\n");
    ingest("--key", "id");
    Object[] copying = {"ingest", "--source", table, "--table", directory.resolve("copy")};
    lake(copying).succeeded();

    Files.move(table, directory.resolve("old"));
    Files.writeString(file, "id\n2\n");
    ingest("--key", "id");
    lake(copying).failedWith("the table was replaced", "--source-id");
  }

  private void awaitRows(int count, CompletableFuture<Run> job) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(3);
    while (lake("read", "--table", table, "--format", "jsonl").out().lines().count() < count) {
      assertThat(job).as(() -> job.join().err()).isNotDone();
      assertThat(System.nanoTime() - deadline).isNegative();
      Thread.sleep(100);
    }
  }

  private void write(String name, String... lines) throws IOException {
    Files.writeString(in.resolve(name), String.join("\n", lines).replace('\'', '"'));
  }

  private Run ingest(Object... options) {
    return run(options).succeeded();
  }

  private Run run(Object... options) {
    return lake(
        Stream.concat(Stream.of("ingest", "--source", in, "--table", table), Stream.of(options))
            .toArray());
  }
}
