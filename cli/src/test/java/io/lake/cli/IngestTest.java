package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IngestTest {
  private static final String ALL_TYPES =
      "id INT, s STRING, b BYTES, t TINYINT, f FLOAT, d DOUBLE, n DECIMAL(20, 10), date DATE, time TIME(3),"
          + " ts TIMESTAMP(6), at TIMESTAMP_LTZ(3), a ARRAY<STRING>, m MAP<STRING, DATE>, r ROW<x INT, y ARRAY<BYTES>>";

  @TempDir Path directory;

  @Test
  void withNoKeyEveryRowIsAppended() throws IOException {
    Path table = directory.resolve("events");
    Path events = file("a.csv", "id,gone\n1,false\n1,true\n");
    lake("ingest", "--source", events, "--table", table, "--delete-field", "gone")
        .failedWith("--delete-field", "--key");
    assertThat(table).doesNotExist();

    Run first = lake("ingest", "--source", events, "--table", table);
    assertThat(first.succeeded().err()).contains("append-only");
    assertThat(first.lines())
        .containsExactly("2 read: 2 inserted, 0 updated, 0 deleted, 0 dropped as stale");
    lake("ingest", "--source", events, "--table", table, "--source-id", "again").succeeded();

    assertThat(rows(table))
        .hasSize(4)
        .containsOnly("{'gone':false,'id':1}", "{'gone':true,'id':1}");
    lake("ingest", "--source", events, "--table", table, "--key", "id").failedWith("key");
  }

  @Test
  void upsertsDeletesAndCounts() throws IOException {
    Path table = directory.resolve("täble 1");
    Run first =
        lake(
            "ingest",
            "--source",
            file("a.csv", "id,name,ts,gone\n1,a,5,false\n2,b,5,false\n3,c,5,false\n"),
            "--table",
            table,
            "--key",
            "id",
            "--ordering",
            "ts",
            "--delete-field",
            "gone");
    assertThat(first.succeeded().err())
        .contains("Inferred schema: id BIGINT, name STRING, ts BIGINT, gone BOOLEAN");

    Path changes =
        file(
            "b.jsonl",
            """
        {"id": 1, "name": "new", "ts": 6}
        {"id": 2, "name": "late", "ts": 4}
        {"id": 3, "gone": true}
        {"ID": 4, "ts": 1}
        """);
    Run second = lake("ingest", "--source", changes, "--table", table, "--delete-field", "gone");

    assertThat(second.lines())
        .containsExactly("4 read: 1 inserted, 1 updated, 1 deleted, 1 dropped as stale");
    assertThat(second.err()).contains("1 row left out some of the table's columns");
    assertThat(rows(table))
        .containsExactly(
            "{'gone':false,'id':2,'name':'b','ts':5}",
            "{'gone':null,'id':1,'name':'new','ts':6}",
            "{'gone':null,'id':4,'name':null,'ts':1}");
    lake("ingest", "--source", file("c.csv", "id,ts\n1,9\n"), "--table", table)
        .failedWith("lacks", "'name'", "--fill-null");
    lake("ingest", "--source", file("d.csv", "id,name,ts,gone,more\n"), "--table", table)
        .failedWith("'more'", "--ignore");
    lake(
            "ingest",
            "--source",
            file("e.csv", "id,name,ts,gone\n1,a,9,\n"),
            "--table",
            table,
            "--key",
            "name")
        .failedWith("key");
    lake(
            "ingest",
            "--source",
            file("f.csv", "id,ts\n1,9\n"),
            "--table",
            table,
            "--schema",
            "id BIGINT, ts BIGINT")
        .succeeded();
    assertThat(Run.rows(table))
        .anyMatch(row -> row.contains("'ts':9") && !row.contains("'name':null"));
  }

  @Test
  void lastArrivalWinsAcrossFilesAtAnyParallelism() throws IOException {
    for (int part = 0; part < 4; part++) {
      int first = part * 3000;
      file(
          "in/part-" + part + ".csv",
          IntStream.range(first, first + 3000)
              .mapToObj(n -> n % 3 + "," + n)
              .collect(Collectors.joining("\n", "id,n\n", "\n")));
    }
    file("in/_SUCCESS", "not input");
    file("in/.part-0.csv.crc", "not input");
    Path table = directory.resolve("t");

    lake(
            "ingest",
            "--source",
            directory.resolve("in"),
            "--table",
            table,
            "--key",
            "id",
            "--option",
            "sink.parallelism=3")
        .succeeded();

    assertThat(rows(table))
        .containsExactly("{'id':0,'n':11997}", "{'id':1,'n':11998}", "{'id':2,'n':11999}");
  }

  @Test
  void aLateBadRowCommitsNothingAndTheNextRunWorks() throws IOException {
    Path table = directory.resolve("t");
    lake("ingest", "--source", file("a.csv", "id,n\n1,1\n"), "--table", table, "--key", "id")
        .succeeded();
    String good =
        IntStream.range(0, 20_000)
            .mapToObj(n -> n + ",2\n")
            .collect(Collectors.joining("", "id,n\n", ""));

    lake("ingest", "--source", file("b.csv", good + "7,x\n"), "--table", table)
        .failedWith("b.csv, line 20002, column 'n': 'x' is not a valid BIGINT");

    assertThat(rows(table)).containsExactly("{'id':1,'n':1}");
    lake("ingest", "--source", file("b.csv", good), "--table", table).succeeded();
    assertThat(rows(table)).hasSize(20_000);
  }

  @Test
  void aFailedFirstRunCreatesNoTable() throws IOException {
    Path table = directory.resolve("t");

    lake("ingest", "--source", file("a.csv", "id,n\n1,1\n,2\n"), "--table", table, "--key", "id")
        .failedWith("a.csv, line 3, column 'id'", "null");
    lake(
            "ingest",
            "--source",
            file("b.csv", "id,n\n1,1\n2,\n"),
            "--table",
            table,
            "--key",
            "id",
            "--ordering",
            "n")
        .failedWith("b.csv, line 3, column 'n'", "ordering");
    lake(
            "ingest",
            "--source",
            file("c.csv", "id\n1\n"),
            "--table",
            table,
            "--key",
            "id",
            "--option",
            "index.scop=global")
        .failedWith("index.scope");
    lake(
            "ingest",
            "--source",
            file("d.csv", "id,gone\n1,true\n"),
            "--table",
            table,
            "--key",
            "id",
            "--delete-field",
            "gnoe")
        .failedWith("gnoe");
    lake("ingest", "--source", directory.resolve("missing.csv"), "--table", table, "--key", "id")
        .failedWith("does not exist");

    assertThat(table).doesNotExist();
  }

  @Test
  void everyExportReadsBackUnchanged() throws IOException {
    Path source =
        file(
            "all.jsonl",
            """
        {"id":1,"s":"","b":"","t":-128,"f":0.1,"d":"NaN","n":0,"date":"0001-01-01","time":"23:59:59.999","a":[],"m":{},"r":{}}
        {"id":2,"s":" a,\\"b\\"\\r\\n\\u001b😀 ","b":"AP8=","f":1e-40,"d":-0.0,"n":-1234567890.0123456789,"ts":"1969-12-31 23:59:59.999999","at":"2024-01-01T05:30:00.5+05:30","a":[null,"","x"],"m":{"k":"2024-02-29","n":null},"r":{"x":1,"y":["AA=="]}}
        {"id":3}
        """);
    Path table = directory.resolve("t");
    lake("ingest", "--source", source, "--table", table, "--key", "id", "--schema", ALL_TYPES)
        .succeeded();
    List<String> original = rows(table);
    assertThat(String.join("\n", original))
        .contains(
            "'s':''",
            "'s':null",
            "'at':'2024-01-01T00:00:00.500000Z'",
            "'d':-0.0",
            "'time':86399999");

    for (String format : List.of("csv", "jsonl")) {
      Path export =
          file(
              "export." + format,
              lake("read", "--table", table, "--format", format).succeeded().out());
      lake(
              "ingest",
              "--source",
              export,
              "--table",
              directory.resolve(format),
              "--key",
              "id",
              "--schema",
              ALL_TYPES)
          .succeeded();
      assertThat(rows(directory.resolve(format))).as(format).isEqualTo(original);
    }
    try (Stream<Path> files = Files.list(table)) {
      Path base =
          files.filter(path -> path.toString().endsWith(".parquet")).findFirst().orElseThrow();
      lake(
              "ingest",
              "--source",
              base,
              "--table",
              directory.resolve("parquet"),
              "--key",
              "id",
              "--ignore",
              String.join(",", Schemas.META_COLUMNS))
          .succeeded();
    }
    assertThat(rows(directory.resolve("parquet"))).isEqualTo(original);
    assertThat(lake("read", "--table", table).out())
        .contains("\\r\\n\\u001b", "23:59:59.999")
        .doesNotContain("\033", "\r");
  }

  @Test
  void theCountsAccountForMovesAndForDeletesOfNothing() throws IOException {
    Path changes = file("a.csv", "id,dt,v,gone\n1,x,09,false\n1,y,10,false\n7,,,true\n");

    Run run =
        lake(
            "ingest",
            "--source",
            changes,
            "--table",
            directory.resolve("t"),
            "--key",
            "id",
            "--partition",
            "dt",
            "--ordering",
            "v",
            "--delete-field",
            "gone");

    assertThat(run.lines())
        .containsExactly("3 read: 1 inserted, 1 updated, 0 deleted, 0 dropped as stale");
    assertThat(run.err()).contains("v STRING", "1 delete found no row");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id': 1, 'v': '10'} {'id': 1, 'v': '9'}",
        "id,v\n1,N/A\n1,10\n1,9\n",
        "id,v\n1,v10\n1,v9\n",
        "id,v\n1,01/02/25\n1,12/31/24\n",
        "id;v\n1;Fri, 03 Jan 2025\n1;Thu, 02 Jan 2025\n"
      })
  void anOrderingColumnThatWouldSortWronglyAsTextIsRefused(String input) throws IOException {
    Path table = directory.resolve("t");

    lake(
            "ingest",
            "--source",
            file("input", input.replace('\'', '"')),
            "--table",
            table,
            "--key",
            "id",
            "--ordering",
            "v")
        .failedWith("The ordering column 'v' would be STRING", "line", "--schema");

    assertThat(table).doesNotExist();
  }

  @Test
  void anEmptyKeyOrPartitionValueIsRefusedWithItsLine() throws IOException {
    Path table = directory.resolve("t");
    Path input = file("a.csv", "id,c\n1,a\n2,\"\"\n");

    lake("ingest", "--source", input, "--table", table, "--key", "id", "--partition", "c")
        .failedWith("a.csv, line 3, column 'c'", "empty");
    lake("ingest", "--source", input, "--table", table, "--key", "c")
        .failedWith("a.csv, line 3, column 'c'", "empty");

    assertThat(table).doesNotExist();
  }

  private Path file(String name, String content) throws IOException {
    Path file = directory.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, content);
  }
}
