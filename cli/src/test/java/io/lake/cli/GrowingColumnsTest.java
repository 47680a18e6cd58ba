package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.Await;
import io.lake.table.LakeTable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A continuous {@code ingest} whose input gains columns, nested fields and larger values. */
@Tag("heavy")
class GrowingColumnsTest {
  @TempDir Path directory;
  private Path in;
  private Path table;
  private CompletableFuture<Run> job;
  private int files;

  @BeforeEach
  void setUp() throws IOException {
    in = Files.createDirectories(directory.resolve("in"));
    table = directory.resolve("default/t");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write", "append-only"})
  void oneJobAddsColumnsAndFieldsAndWidensTypes(String kind) throws Exception {
    arrive("json", "{'id':1,'n':1,'at':{'x':1}}");
    follow(
        kind.equals("append-only")
            ? List.of("--add-columns")
            : List.of("--add-columns", "--key=id", "--option=table.type=" + kind));
    awaitRows("{'at':{'x':1},'id':1,'n':1}");

    arrive(
        "json",
        "{'id':2,'n':2,'at':{'x':2}}",
        "{'id':3,'n':3,'at':{'x':3},'note':'new'}",
        "{'id':4,'n':4.5,'at':{'x':4,'y':true},'note':null}");
    arrive("json", "{'id':5,'n':5,'at':null,'note':'x'}", "{'id':6,'n':6.25,'at':null,'note':'y'}");
    awaitRows(
        "{'at':{'x':1,'y':null},'id':1,'n':1.00,'note':null}",
        "{'at':{'x':2,'y':null},'id':2,'n':2.00,'note':null}",
        "{'at':{'x':3,'y':null},'id':3,'n':3.00,'note':'new'}",
        "{'at':{'x':4,'y':true},'id':4,'n':4.50,'note':null}",
        "{'at':null,'id':5,'n':5.00,'note':'x'}",
        "{'at':null,'id':6,'n':6.25,'note':'y'}");

    assertThat(jobsUntil("json", "{'id':'seven','n':7,'at':null,'more':1}")).isOne();
    assertThat(rows(table).get(0)).doesNotContain("more");
    lake("verify", "--table", table).succeeded();
  }

  @Test
  void anUpdateMayOutgrowTheTableBetweenItsOldRowAndItsNew() throws Exception {
    arrive(
        "json",
        "{'op':'c','after':{'id':1,'v':9,'n':1}}",
        "{'op':'c','after':{'id':2,'v':9,'n':2}}");
    follow(
        List.of(
            "--add-columns",
            "--key=id",
            "--ordering=v",
            "--source-format=debezium-json",
            "--bad-rows=set-aside"));
    awaitRows("{'id':1,'n':1,'v':9}", "{'id':2,'n':2,'v':9}");

    // Only its old row lets an update lower the ordering value.
    arrive("json", "{'op':'u','before':{'id':1,'v':9,'n':1},'after':{'id':1,'v':8,'n':1.5}}");
    arrive(
        "json",
        "{'op':'u','before':{'id':2,'v':9,'n':2},'after':{'id':3,'v':9,'n':2,'doc':'d'}}",
        "{'op':'u','after':{'id':3,'v':10,'n':3,'doc':'__debezium_unavailable_value'}}");
    awaitRows("{'doc':null,'id':1,'n':1.5,'v':8}", "{'doc':'d','id':3,'n':3.0,'v':10}");
    assertThat(jobsUntil("csv", "id", "\"unclosed")).isOne();
  }

  @Test
  void theJobTakesAColumnThatAStatementHasAddedAndLaterStatementsKeepIt() throws Exception {
    arrive("csv", "id,a", "1,x");
    follow(List.of("--key=id", "--add-columns"));
    awaitRows("{'a':'x','id':1}");

    sql("ALTER TABLE t ADD b INT");
    arrive("csv", "id,a,b", "1,y,7");
    awaitRows("{'a':'y','b':7,'id':1}");
    sql("INSERT INTO t (id, a) VALUES (1, 'z')");
    awaitRows("{'a':'z','b':7,'id':1}");
    assertThat(jobsUntil("csv", "id,a,b", "one,x,1")).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aGrowingJobLeavesAloneWhatStatementsHaveAddedRenamedAndDropped(boolean events)
      throws Exception {
    String shape = events ? "{'op':'u','after':{%s}}" : "{%s}";
    arrive("json", shape.formatted("'id':1,'n':1,'old':'a','gone':'x'"));
    follow(
        List.of(
            "--key=id",
            "--add-columns",
            events ? "--source-format=debezium-json" : "--fill-null=*"));
    awaitRows("{'gone':'x','id':1,'n':1,'old':'a'}");
    sql(
        "ALTER TABLE t ADD tier STRING; UPDATE t SET tier = 'gold'; ALTER TABLE t DROP gone;"
            + " ALTER TABLE t RENAME `old` TO fresh");

    arrive("json", shape.formatted("'id':1,'n':1.5,'old':'b','gone':'y','more':true"));
    awaitRows("{'fresh':'b','id':1,'more':true,'n':1.5,'tier':'gold'}");
    arrive("json", shape.formatted("'id':1,'n':2,'fresh':'c','gone':'y','more':false"));
    awaitRows("{'fresh':'c','id':1,'more':false,'n':2.0,'tier':'gold'}");
    assertThat(jobsUntil("json", shape.formatted("'id':'one'"))).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"--fill-null=*", "--source-format=debezium-json"})
  void aLaterRunLeavesAloneWhatTheLastDid(String flag) throws Exception {
    String shape = flag.contains("debezium") ? "{'op':'u','after':{%s}}" : "{%s}";
    String bad = shape.formatted("'id':'one'");
    arrive("json", shape.formatted("'id':1,'n':1"));
    follow(List.of("--key=id", "--add-columns", flag));
    awaitRows("{'id':1,'n':1}");
    sql("ALTER TABLE t ADD (tier STRING, soon INT); UPDATE t SET tier = 'gold', soon = 0");
    arrive("json", shape.formatted("'id':1,'n':2,'more':true"));
    awaitRows("{'id':1,'more':true,'n':2,'soon':0,'tier':'gold'}");
    jobsUntil("json", bad);
    Files.delete(in.resolve(files + ".json"));

    arrive("json", shape.formatted("'id':1,'n':2,'more':true"), shape.formatted("'id':1,'n':9"));
    lake(
            "ingest",
            "--source",
            in,
            "--table",
            table,
            "--partial",
            flag.contains("debezium") ? flag : "--key=id")
        .succeeded();

    // The source has had `more`, so a record that leaves it out means null.
    arrive("json", shape.formatted("'id':1,'n':3"), shape.formatted("'id':2,'n':3,'more':false"));
    follow(List.of(flag));
    String second = "{'id':2,'more':false,'n':3,'soon':null,'tier':null}";
    awaitRows("{'id':1,'more':null,'n':3,'soon':0,'tier':'gold'}", second);
    arrive("json", shape.formatted("'id':1,'n':4,'more':true,'soon':5"));
    awaitRows("{'id':1,'more':true,'n':4,'soon':5,'tier':'gold'}", second);
    assertThat(jobsUntil("json", bad)).isOne();
  }

  @Test
  void aColumnThatTheJobHasTakenStaysItsOwnInALaterRun() throws Exception {
    List<String> flags = List.of("--key=id", "--add-columns", "--fill-null=*");
    arrive("json", "{'id':1}");
    follow(flags);
    awaitRows("{'id':1}");
    arrive("json", "{'id':1,'n':1}");
    awaitRows("{'id':1,'n':1}");
    jobsUntil("json", "{'id':'one'}");
    Files.delete(in.resolve(files + ".json"));

    arrive("json", "{'id':1}");
    follow(flags);
    awaitRows("{'id':1,'n':null}");
    jobsUntil("json", "{'id':'one'}");
  }

  @Test
  void aRunThatHasReadNothingStillRecordsItsColumns() throws Exception {
    arrive("json", "{'id':1,'n':1}");
    lake("ingest", "--source", in, "--table", table, "--key=id").succeeded();
    int commits = LakeTable.open(table.toString()).timeline().size();
    follow(List.of("--fill-null=*"));
    Await.until("a commit", () -> LakeTable.open(table.toString()).timeline().size() > commits);
    sql("ALTER TABLE t ADD tier STRING; UPDATE t SET tier = 'gold'");
    jobsUntil("json", "{'id':'one'}");
    Files.delete(in.resolve(files + ".json"));

    arrive("json", "{'id':1,'n':2}");
    follow(List.of("--fill-null=*"));
    awaitRows("{'id':1,'n':2,'tier':'gold'}");
    jobsUntil("json", "{'id':'one'}");
  }

  @Test
  void aColumnIsNotTheSourcesForHavingTheNameOfOneThatWas() throws Exception {
    List<String> flags = List.of("--key=id", "--add-columns", "--fill-null=*");
    arrive("json", "{'id':1,'n':1,'first':'a'}");
    follow(flags);
    awaitRows("{'first':'a','id':1,'n':1}");
    arrive("json", "{'id':1,'n':1,'first':'a','later':'b'}");
    awaitRows("{'first':'a','id':1,'later':'b','n':1}");
    jobsUntil("json", "{'id':'one'}");
    Files.delete(in.resolve(files + ".json"));
    sql(
        "ALTER TABLE t DROP (`first`, later); ALTER TABLE t ADD (`first` INT, later INT);"
            + " UPDATE t SET `first` = 7, later = 8");

    arrive("json", "{'id':1,'n':2}");
    follow(flags);
    awaitRows("{'first':7,'id':1,'later':8,'n':2}");
    arrive("json", "{'id':1,'n':3,'later':9}");
    awaitRows("{'first':7,'id':1,'later':9,'n':3}");
    jobsUntil("json", "{'id':'one'}");
    Files.delete(in.resolve(files + ".json"));

    arrive("json", "{'id':1,'n':4}");
    follow(flags);
    awaitRows("{'first':7,'id':1,'later':null,'n':4}");
    jobsUntil("json", "{'id':'one'}");
  }

  @Test
  void aRunPlansAgainIfAStatementChangesTheColumnsFirst() throws Exception {
    arrive("csv", "id,gone", "1,x");
    lake("ingest", "--source", in, "--table", table, "--key=id").succeeded();
    arrive("csv", "id,more", "2,7");
    AtomicBoolean altered = new AtomicBoolean();
    ByteArrayOutputStream err =
        new ByteArrayOutputStream() {
          @Override
          public void flush() {
            if (toString(UTF_8).contains("Writing 1 file") && !altered.getAndSet(true)) {
              sql("ALTER TABLE t ADD tier STRING; ALTER TABLE t DROP gone");
            }
          }
        };
    Run.with(
            new ByteArrayOutputStream(),
            err,
            "ingest",
            "--source",
            in,
            "--table",
            table,
            "--add-columns",
            "--partial")
        .succeeded();
    assertThat(rows(table))
        .containsExactly("{'id':1,'more':null,'tier':null}", "{'id':2,'more':7,'tier':null}");
    assertThat(err.toString(UTF_8).lines())
        .filteredOn(line -> line.startsWith("Writing 1"))
        .hasSize(2);
  }

  @Test
  void aNewColumnWaitsForItsFirstValue() throws Exception {
    arrive("json", "{'id':1}");
    follow(List.of("--key=id", "--add-columns"));
    awaitRows("{'id':1}");
    arrive("json", "{'id':2,'n':null}");
    awaitRows("{'id':1}", "{'id':2}");
    arrive("json", "{'id':1,'n':null}", "{'id':2,'n':5}");
    awaitRows("{'id':1,'n':null}", "{'id':2,'n':5}");
    assertThat(jobsUntil("json", "{'id':'one'}")).isOne();
  }

  @Test
  void hudisDeleteMarkIsNoNewColumn() throws Exception {
    arrive("csv", "id", "1", "2");
    follow(List.of("--key=id", "--add-columns"));
    awaitRows("{'id':1}", "{'id':2}");
    arrive("csv", "id,_hoodie_is_deleted", "1,true");
    awaitRows("{'id':2}");
    assertThat(jobsUntil("csv", "id", "one")).isEqualTo(2);
  }

  @Test
  void anotherSpellingHasItsWholeFileReadAgain() throws Exception {
    arrive("csv", "id,day", "1,12/31/2025");
    follow(List.of("--key=id", "--add-columns", "--commit-interval=1s"));
    awaitRows("{'day':'2025-12-31','id':1}");

    arrive("csv", "id,day,n", "2,03/04/2026,1", "3,13/04/2026,2");
    awaitRows(
        "{'day':'2025-12-31','id':1,'n':null}",
        "{'day':'2026-04-03','id':2,'n':1}",
        "{'day':'2026-04-13','id':3,'n':2}");
    assertThat(jobsUntil("csv", "id,day,n", "one,,1")).isEqualTo(2);
  }

  @Test
  void aLaterRunKnowsThatTheJobHasInferredAColumn() throws Exception {
    arrive("csv", "id", "1");
    follow(List.of("--key=id", "--add-columns"));
    awaitRows("{'id':1}");
    arrive("csv", "id,zip", "1,12345");
    awaitRows("{'id':1,'zip':12345}");
    assertThat(jobsUntil("csv", "id,zip", "2,01234")).isOne();
    lake("ingest", "--source", in, "--table", table).failedWith("leading zeros");
  }

  private void follow(List<String> flags) {
    boolean paced = flags.stream().anyMatch(flag -> flag.startsWith("--commit-interval"));
    Object[] args =
        Stream.of(
                List.of("ingest", "--source", in, "--table", table, "--continuous"),
                paced ? List.of() : List.of("--commit-interval=100ms"),
                flags)
            .flatMap(List::stream)
            .toArray();
    job = CompletableFuture.supplyAsync(() -> lake(args));
  }

  /** Ends the run with a bad file, and returns how many Flink jobs it has started. */
  private long jobsUntil(String extension, String... bad) throws Exception {
    arrive(extension, bad);
    Run run = job.get(3, TimeUnit.MINUTES);
    run.failedWith(files + "." + extension);
    return run.err().lines().filter(line -> line.startsWith("Following")).count();
  }

  private void arrive(String extension, String... lines) throws IOException {
    Path draft =
        Files.writeString(
            directory.resolve("draft"), String.join("\n", lines).replace('\'', '"') + "\n");
    Files.move(draft, in.resolve(++files + "." + extension));
  }

  private void awaitRows(String... expected) throws Exception {
    Await.untilAsserted(
        () -> {
          if (job.isDone()) {
            throw new IllegalStateException(job.join().err());
          }
          assertThat(rows(table)).containsExactlyInAnyOrder(expected);
        });
  }

  private void sql(String statement) {
    String catalog = "CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '%s'); USE CATALOG c; ";
    lake("sql", "-e", catalog.formatted(directory) + statement).succeeded();
  }
}
