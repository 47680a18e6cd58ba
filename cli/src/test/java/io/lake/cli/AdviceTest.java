package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Follows the way out of each error that names a flag. {@code KafkaIngestTest} has those of topics.
 * In the tables, {@code ~} ends a line and {@code &} separates flags.
 */
@Tag("heavy")
class AdviceTest {
  private static final String EVENTS = "--source-format=debezium-json&--key=id";
  private static final String CREATE = "{'op':'c','after':{'id':1,'v':'a'}}~";
  private static final String QUERY = "&--transform=SELECT id, v, _deleted FROM source";

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      value = {
        "id,v | --key=id | give --schema | --key=id&--schema=id INT, v INT | ",
        "id,v~1,2 | --key=no | Check --key | --key=id | {'id':1,'v':2}",
        "id,v~1,2 | --ordering=v | with --key | --ordering=v&--key=id | {'id':1,'v':2}",
        "id,v~1,2 | --key=id&--partition=no | --partition names 'no' | --key=id&--partition=v | {'id':1,'v':2}",
        "id,v~1,2 | --key=id&--delete-field=no | --delete-field names 'no' | --key=id | {'id':1,'v':2}",
        "id,v~1,2 | --schema=id INT, v NUMBER | not a Flink SQL type | --schema=id INT, v INT | {'id':1,'v':2}",
        "id,v~1,2 | --schema=id INT | name it in --schema | --schema=id INT, v INT | {'id':1,'v':2}",
        "id,v~1,01/02/2024 | --key=id | --date-order dmy | --key=id&--date-order=dmy | {'id':1,'v':'2024-02-01'}",
        "id,v~1,01/02/2024 | --key=id | as text, give --schema | --schema=id INT, v STRING | {'id':1,'v':'01/02/2024'}",
        "id;v~1;1.200 | --key=id | --decimal-comma for | --key=id&--decimal-comma | {'id':1,'v':1200}",
        "{'op':'r','after':{'id':null,'v':'a'}}~"
            + CREATE
            + " | "
            + EVENTS
            + QUERY
            + " | needs one | "
            + EVENTS
            + QUERY
            + "&--bad-rows=set-aside | {'id':1,'v':'a'}",
        "id;v~1;1,200 | --key=id | --decimal-comma for | --key=id&--decimal-comma | {'id':1,'v':1.200}",
        "id;v~1;1,200 | --key=id | --decimal-comma=false | --key=id&--decimal-comma=false | {'id':1,'v':1200}",
        "id,v~1,a9~1,a10 | --key=id&--ordering=v | type with --schema | --key=id&--ordering=v&--schema=id INT, v STRING | {'id':1,'v':'a9'}",
        "id,v~1,$5 | --schema=id INT, v INT | a query over the text | --transform=SELECT id, CAST(SUBSTR(v, 2) AS INT) AS v FROM source | {'id':1,'v':5}",
        "id,v~1,2 | --transform=SELECT COUNT(*) AS v FROM source | row by row | --transform=SELECT v FROM source | {'v':2}",
        "id,v~1,2 | --transform=SELECT w FROM source | has id BIGINT, v BIGINT | --transform=SELECT v FROM source | {'v':2}",
        "id,v~1,2 | --key=id&--transform=SELECT id, v FROM source UNION ALL SELECT id, v + 1 FROM source | give --ordering"
            + " | --key=id&--ordering=v&--transform=SELECT id, v FROM source UNION ALL SELECT id, v + 1 FROM source | {'id':1,'v':3}",
        CREATE
            + " | --source-format=debezium-json | with a --key | "
            + EVENTS
            + " | {'id':1,'v':'a'}",
        CREATE
            + " | "
            + EVENTS
            + "&--delete-field=v | Leave out --delete-field | "
            + EVENTS
            + " | {'id':1,'v':'a'}",
        CREATE
            + " | "
            + EVENTS
            + "&--transform=SELECT id, v FROM source | Add _deleted | "
            + EVENTS
            + QUERY
            + " | {'id':1,'v':'a'}",
        "{'op':'t'}~"
            + CREATE
            + " | "
            + EVENTS
            + " | --bad-rows set-aside | "
            + EVENTS
            + "&--bad-rows=set-aside | {'id':1,'v':'a'}",
        CREATE
            + "{'op':'u','after':{'id':2,'v':'__debezium_unavailable_value'}} | "
            + EVENTS
            + " | --bad-rows set-aside | "
            + EVENTS
            + "&--bad-rows=set-aside | {'id':1,'v':'a'}",
        CREATE
            + "{'op':'u','after':{'id':2,'v':'__debezium_unavailable_value'}} | "
            + EVENTS
            + QUERY
            + " | --bad-rows set-aside | "
            + EVENTS
            + QUERY
            + "&--bad-rows=set-aside | {'id':1,'v':'a'}",
        CREATE
            + "{'op':'d','before':{'id':1,'v':''}} | "
            + EVENTS
            + "&--partition=v&--option=index.scope=partition | --bad-rows set-aside | "
            + EVENTS
            + "&--partition=v&--option=index.scope=partition&--bad-rows=set-aside | {'id':1,'v':'a'}",
        CREATE
            + "{'op':'u','after':{'id':1,'v':'b'}} | "
            + EVENTS
            + QUERY
            + " WHERE v < 'c' | WHERE _deleted OR | "
            + EVENTS
            + QUERY
            + " WHERE _deleted OR v < 'c' | {'id':1,'v':'b'}"
      })
  void inAFirstLoad(String input, String flags, String advice, String advised, String row)
      throws IOException {
    write("1", input);
    ingest(flags).failedWith(advice);
    ingest(advised).succeeded();
    assertThat(rows(table())).isEqualTo(row == null ? List.of() : List.of(row));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      value = {
        "id,v,w~1,3,4 | | give --add-columns | --add-columns | {'id':1,'v':3,'w':4}",
        "id,v,w~1,3,4 | | --ignore 'w' | --ignore=w | {'id':1,'v':3}",
        "id,w~1,3 | | SELECT `id`, `w` AS `v` FROM source | --transform=SELECT `id`, `w` AS `v` FROM source | {'id':1,'v':3}",
        "id~1 | | --fill-null v | --fill-null=v | {'id':1,'v':null}",
        "{'id':1} | | --fill-null '*' | --fill-null=* | {'id':1,'v':null}",
        "id,v~1,1.200 | | --decimal-comma if | --decimal-comma | {'id':1,'v':1200}",
        "id,v~1,1.200 | | --decimal-comma=false | --decimal-comma=false | {'id':1,'v':1.200}",
        "id,v~1,007 | | --schema 'id BIGINT, v BIGINT' | --schema=id BIGINT, v BIGINT | {'id':1,'v':7}",
        "id,v~1,007 | --transform=SELECT * FROM source | CAST it | --transform=SELECT id, CAST(v AS INT) AS v FROM source | {'id':1,'v':7}",
        "id,v,w~1,3,4 | --transform=SELECT * FROM source | out of the query | --transform=SELECT id, v FROM source | {'id':1,'v':3}",
        "id,v,w~1,3,4 | --transform=SELECT * FROM source | give --add-columns | --add-columns&--transform=SELECT * FROM source | {'id':1,'v':3,'w':4}",
        "id,w~1,3 | --transform=SELECT id FROM source | in the query | --transform=SELECT id, w AS v FROM source | {'id':1,'v':3}"
      })
  void inALaterLoad(String input, String flags, String advice, String advised, String row)
      throws IOException {
    write("1", "id,v~1,2");
    ingest("--key=id").succeeded();
    write("2", input);
    Run refused = ingest(flags);
    refused.failedWith(advice);
    if (flags != null) {
      assertThat(refused.err()).doesNotContain("give --transform", "with --transform");
    }
    ingest(advised).succeeded();
    assertThat(rows(table())).containsExactly(row);
    assertThat(ingest(advised).succeeded().out()).startsWith("0 read");
  }

  @Test
  void forARenameWithEarlierInputStillUnread() throws IOException {
    write("1", CREATE);
    ingest(EVENTS).succeeded();
    write("2", "{'op':'u','after':{'id':1,'v':'b'}}");
    write("3", "{'op':'c','after':{'id':2,'w':'c'}}");
    String query = "SELECT `id`, COALESCE(`w`, `v`) AS `v`, `_deleted` FROM source";
    ingest(EVENTS).failedWith("--transform '" + query + "' --fill-null w,v");
    ingest(EVENTS + "&--fill-null=w,v&--transform=" + query).succeeded();
    write("4", "{'op':'c','after':{'id':3,'w':'d'}}");
    ingest(EVENTS + "&--fill-null=w,v&--transform=" + query).succeeded();
    assertThat(rows(table()))
        .containsExactly("{'id':1,'v':'b'}", "{'id':2,'v':'c'}", "{'id':3,'v':'d'}");
  }

  @Test
  void forMoreDigitsThanAnyDecimalHas() throws IOException {
    write("1", "{'id':1,'v':0.25}");
    ingest("--key=id").succeeded();
    write("2", "{'id':1,'v':1.2345678901234567e-05}");
    String query = "SELECT `id`, CAST(`v` AS DECIMAL(38, 20)) AS `v` FROM source";
    ingest(null).failedWith(query);
    ingest("--transform=" + query).succeeded();
    assertThat(rows(table())).containsExactly("{'id':1,'v':0.00001234567890123457}");
  }

  @Test
  void forFilesThatDisagreeOnTheDecimalMark() throws IOException {
    write("1", "id;v~1;12,50");
    write("2", "id,v~2,1.250");
    ingest("--key=id").failedWith("--decimal-comma");
    ingest("--key=id&--decimal-comma").succeeded();
    assertThat(rows(table())).containsExactly("{'id':1,'v':12.50}", "{'id':2,'v':1250.00}");
  }

  @Test
  void aQuerysInputKeepsItsTypes() throws IOException {
    String flags =
        "--key=id&--bad-rows=set-aside&--transform=SELECT id, GREATEST(a, b) AS v FROM source";
    write("1", "id,a,b~1,10,9");
    ingest(flags).succeeded();
    write("2", "id,a,b~2,10,9~3,n/a,n/a");
    assertThat(ingest(flags).succeeded().out()).contains("1 inserted", "1 set aside");
    write("3", "id,a,b~4,1.200,9");
    ingest(flags).failedWith("--decimal-comma");
    ingest(flags + "&--decimal-comma").succeeded();
    assertThat(rows(table()))
        .containsExactly("{'id':1,'v':10}", "{'id':2,'v':10}", "{'id':4,'v':1200}");
  }

  @Test
  void forAnotherEncoding() throws IOException {
    Path input = Files.createDirectory(directory.resolve("in"));
    Files.writeString(input.resolve("1"), "id,v\n1,é", ISO_8859_1);
    ingest("--key=id").failedWith("--encoding windows-1252");
    assertThat(ingest("--key=id&--encoding=US-ASCII").err()).doesNotContain("--encoding");
    ingest("--key=id&--encoding=windows-1252").succeeded();
    Files.writeString(input.resolve("2"), "id,v\n2,b", UTF_16LE);
    ingest(null).failedWith("--encoding UTF-16LE");
    ingest("--encoding=UTF-16LE").succeeded();
    assertThat(rows(table())).containsExactly("{'id':1,'v':'é'}", "{'id':2,'v':'b'}");
  }

  @Test
  void forASourceTable() throws IOException {
    write("1", "id,v~1,2");
    ingest("--key=id").succeeded();
    write("2", "id,v~2,2");
    ingest(null).succeeded();
    Path copy = directory.resolve("copy");
    String source = "--source=" + table();
    lake("ingest", source, "--table", table()).failedWith("another --table");
    lake("ingest", source, "--table", copy, "--source-format=json")
        .failedWith("Leave out --source-format");
    lake("ingest", source, "--table", copy).succeeded();

    lake("rollback", "--table", table()).succeeded();
    lake("ingest", source, "--table", copy).failedWith("truncate this one", "new --source-id");
    lake(
            "sql",
            "-e",
            "CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT) WITH ('connector' = 'lake', 'path' = '"
                + copy
                + "'); TRUNCATE TABLE t")
        .succeeded();
    lake("ingest", source, "--table", copy, "--source-id=again").succeeded();
    assertThat(rows(copy)).containsExactly("{'id':1,'v':2}");
  }

  private Path table() {
    return directory.resolve("t");
  }

  private void write(String name, String content) throws IOException {
    Files.writeString(
        Files.createDirectories(directory.resolve("in")).resolve(name),
        content.replace('~', '\n').replace('\'', '"'));
  }

  private Run ingest(String flags) {
    List<String> arguments =
        new ArrayList<>(
            List.of("ingest", "--source=" + directory.resolve("in"), "--table=" + table()));
    if (flags != null) {
      arguments.addAll(List.of(flags.split("&", -1)));
    }
    return lake(arguments.toArray());
  }
}
