package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Input with new columns and with bad rows. */
class IngestChangesTest {
  @TempDir Path directory;

  @Test
  void badRowsAreSetAsideAndLoadAgainUnderAWiderSchema() throws IOException {
    Path table = directory.resolve("t");
    Path input = Files.createDirectory(directory.resolve("in"));
    Files.writeString(input.resolve("a.csv"), "id,n\n1,1\n2,5000000000\n3,3,\"x,y\"\n4,4\n");
    Files.writeString(
        input.resolve("b.jsonl"), "{\"id\": 5, \"oops\n{\"id\": 6, \"n\": 6}\n{\"n\": 7}\n");

    Run run =
        lake(
            "ingest",
            "--source",
            input,
            "--table",
            table,
            "--key",
            "id",
            "--schema",
            "id INT, n INT",
            "--bad-rows",
            "set-aside");

    assertThat(run.lines())
        .containsExactly(
            "7 read: 3 inserted, 0 updated, 0 deleted, 0 dropped as stale, 4 set aside");
    assertThat(rows(table)).containsExactly("{'id':1,'n':1}", "{'id':4,'n':4}", "{'id':6,'n':6}");
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(table.resolve(".hoodie/.lake/bad-rows"))) {
      for (Path file : files.toList()) {
        lines.addAll(Files.readAllLines(file));
      }
    }
    assertThat(String.join("\n", lines))
        .contains(
            "a.csv, line 3, column 'n'",
            "the row has 3 values",
            "3,3,\\\"x,y\\\"",
            "b.jsonl, line 1: the JSON cannot be read",
            "a key column needs one");

    Path again =
        Files.write(
            directory.resolve("again.jsonl"),
            lines.stream().filter(line -> line.contains("5000000000")).toList());
    lake(
            "ingest",
            "--source",
            again,
            "--table",
            table,
            "--schema",
            "id INT, n BIGINT",
            "--ignore",
            "_lake_reason",
            "--delete-field",
            "_lake_delete")
        .succeeded();
    assertThat(rows(table)).hasSize(4).contains("{'id':2,'n':5000000000}");
  }

  @Test
  void anInferredTypeGrowsAndAChosenOneDoesNot() throws IOException {
    // The value that needs more room is beyond the rows that are checked before the job starts.
    String many = "1;1,5\n".repeat(10_001);
    write("1.csv", "id;p\n1;1,25\n");
    ingest("--key", "id").succeeded();
    write("2.csv", "id;p\n" + many + "2;27,725\n");
    assertThat(ingest("--bad-rows", "set-aside").succeeded().err()).contains("p DECIMAL(21, 3)");
    assertThat(rows(directory.resolve("t")))
        .containsExactly("{'id':1,'p':1.500}", "{'id':2,'p':27.725}");

    write("3.csv", "id;p\n3;1.200\n");
    ingest().failedWith("3.csv, line 2", "--decimal-comma");

    Path chosen = directory.resolve("chosen");
    lake(
            "ingest",
            "--source",
            directory.resolve("in/1.csv"),
            "--table",
            chosen,
            "--schema",
            "id INT, p DECIMAL(4, 2)")
        .succeeded();
    lake("ingest", "--source", directory.resolve("in/2.csv"), "--table", chosen)
        .failedWith("too many digits");
  }

  @Test
  void wholeNumbersMakeRoomForFractionsAndLargerOnes() throws IOException {
    write("1.csv", "id,p,q\n1,-10,7\n");
    ingest("--key", "id").succeeded();
    write("2.csv", "id,p,q\n2,10.5,99999999999999999999\n");
    ingest().succeeded();
    write("3.json", "{'id':3,'p':1e-3,'q':0}");
    ingest().succeeded();
    List<String> expected =
        List.of(
            "{'id':1,'p':-10.000,'q':7}",
            "{'id':2,'p':10.500,'q':99999999999999999999}",
            "{'id':3,'p':0.001,'q':0}");
    assertThat(rows(directory.resolve("t"))).isEqualTo(expected);
    lake("compact", "--table", directory.resolve("t")).succeeded();
    assertThat(rows(directory.resolve("t"))).isEqualTo(expected);
  }

  @Test
  void anEventThatIsSetAsideChangesNothingAndADeleteNeedsOnlyItsKey() throws IOException {
    write(
        "1.json",
        """
        {'op':'c','after':{'id':1,'v':1,'n':1}}
        {'op':'c','after':{'id':2,'v':1,'n':1}}
        {'op':'u','before':{'id':1,'v':1,'n':1},'after':{'id':1,'v':2,'n':'many'}}
        {'op':'d','before':{'id':2,'v':1,'n':'many'}}
        """);
    ingest(
            "--source-format=debezium-json",
            "--key=id",
            "--ordering=v",
            "--schema=id INT, v INT, n INT",
            "--bad-rows=set-aside")
        .succeeded();
    assertThat(rows(directory.resolve("t"))).containsExactly("{'id':1,'n':1,'v':1}");
  }

  @Test
  void aNestedFieldIsAddedAsTheErrorAdvises() throws IOException {
    write("1.json", "{'id':1,'a':{'x':1},'l':[{'x':1}]}");
    ingest("--key", "id").succeeded();
    write("2.json", "{'id':2,'a':{'x':2,'y':'new'},'l':[{'x':2,'z':true}]}");
    ingest().failedWith("'y'", "--add-columns");
    ingest("--add-columns").succeeded();
    assertThat(rows(directory.resolve("t")))
        .containsExactly(
            "{'a':{'x':1,'y':null},'id':1,'l':[{'x':1,'z':null}]}",
            "{'a':{'x':2,'y':'new'},'id':2,'l':[{'x':2,'z':true}]}");
  }

  @Test
  void aRenamedColumnKeepsItsValuesAsTheErrorAdvises() throws IOException {
    write("1.csv", "id,email\n1,a\n");
    ingest("--key", "id").succeeded();
    write("2.csv", "id,contact\n2,b\n");
    String query = "SELECT `id`, `contact` AS `email` FROM source";
    ingest().failedWith("--transform '" + query + "'");
    ingest("--transform", query).succeeded();
    assertThat(ingest("--transform", query).succeeded().out()).startsWith("0 read");
    assertThat(rows(directory.resolve("t")))
        .containsExactly("{'email':'a','id':1}", "{'email':'b','id':2}");
  }

  @Test
  void aKeyThatTheDatabaseCreatesAgainIsThereAndALateUpdateIsNot() throws IOException {
    write(
        "1.json",
        "{'op':'c','after':{'id':1,'v':5}}\n{'op':'c','after':{'id':2,'v':5}}\n{'op':'d','before':{'id':1,'v':0}}\n{'op':'d','before':{'id':2,'v':0}}\n");
    ingest("--source-format", "debezium-json", "--key", "id", "--ordering", "v").succeeded();
    write(
        "2.json",
        "{'op':'c','after':{'id':1,'v':1}}\n{'op':'u','after':{'id':2,'v':4}}\n{'op':'u','before':{'id':2,'v':3},'after':{'id':2,'v':4}}\n{'op':'r','after':{'id':2,'v':4}}\n");
    ingest("--source-format", "debezium-json").succeeded();
    write("3.json", "{'op':'u','after':{'id':1,'v':2}}\n");
    ingest("--source-format", "debezium-json").succeeded();
    assertThat(rows(directory.resolve("t"))).containsExactly("{'id':1,'v':2}");
  }

  private void write(String name, String content) throws IOException {
    Files.writeString(
        Files.createDirectories(directory.resolve("in")).resolve(name), content.replace('\'', '"'));
  }

  private Run ingest(Object... flags) {
    return lake(
        Stream.concat(
                Stream.of(
                    "ingest",
                    "--source",
                    directory.resolve("in"),
                    "--table",
                    directory.resolve("t")),
                Stream.of(flags))
            .toArray());
  }

  @Test
  void aNewColumnIsAddedOnlyOnRequest() throws IOException {
    Path table = directory.resolve("t");
    lake(
            "ingest",
            "--source",
            Files.writeString(directory.resolve("a.csv"), "id,n\n1,1\n"),
            "--table",
            table,
            "--key",
            "id")
        .succeeded();
    Path wider = Files.writeString(directory.resolve("b.csv"), "id,Due Date,n\n2,2024-01-31,2\n");

    lake("ingest", "--source", wider, "--table", table, "--bad-rows", "set-aside")
        .failedWith("'Due Date'", "--add-columns");
    assertThat(
            lake("ingest", "--source", wider, "--table", table, "--add-columns").succeeded().err())
        .contains("New columns: Due_Date DATE");

    assertThat(rows(table))
        .containsExactly(
            "{'Due_Date':'2024-01-31','id':2,'n':2}", "{'Due_Date':null,'id':1,'n':1}");
  }
}
