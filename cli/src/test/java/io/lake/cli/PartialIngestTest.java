package io.lake.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Records that leave columns as they are stored. */
class PartialIngestTest {
  @TempDir Path directory;
  private int files;

  @Test
  void aRecordKeepsWhatItLeavesOutAndSetsWhatItGivesAsNull() throws IOException {
    ingest(
            "json",
            "{'id':1,'a':'a','b':'b','ts':5}~{'id':2,'a':'a','b':'b','ts':5}",
            "--key=id",
            "--ordering=ts")
        .succeeded();
    ingest("json", "{'id':1,'b':'new'}").failedWith("ts");
    ingest(
            "json",
            "{'id':1,'b':'new'}~{'id':2,'a':null,'ts':6}~{'id':2,'b':'late','ts':1}",
            "--partial")
        .succeeded();
    ingest("csv", "id,a~3,alone", "--partial").succeeded();
    assertThat(Run.rows(table()))
        .containsExactly(
            "{'a':'a','b':'new','id':1,'ts':5}",
            "{'a':'alone','b':null,'id':3,'ts':null}",
            "{'a':null,'b':'b','id':2,'ts':6}");
  }

  @Test
  void aPartialRowThatWasSetAsideIsLoadedAsOne() throws IOException {
    ingest("json", "{'id':1,'a':'kept','n':1}", "--key=id", "--schema=id INT, a STRING, n INT")
        .succeeded();
    ingest("json", "{'id':1,'n':5000000000}", "--partial", "--bad-rows=set-aside").succeeded();
    Run.lake("bad-rows", "load", "--table", table(), "--add-columns").succeeded();
    assertThat(Run.rows(table())).containsExactly("{'a':'kept','id':1,'n':5000000000}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void aRowThatWasSetAsideDoesNotBringBackAKeyThatHasSinceComeAndGone(String type)
      throws IOException {
    ingest(
            "json",
            "{'id':1,'n':5000000000}~{'id':2,'n':5000000000}",
            "--key=id",
            "--schema=id INT, n INT",
            "--bad-rows=set-aside",
            "--option=table.type=" + type)
        .succeeded();
    ingest("json", "{'id':1,'n':1}").succeeded();
    ingest("json", "{'id':1,'n':1,'gone':true}", "--delete-field=gone").succeeded();
    Run.lake("bad-rows", "load", "--table", table(), "--add-columns").succeeded();
    assertThat(Run.rows(table())).containsExactly("{'id':2,'n':5000000000}");
  }

  @Test
  void aSumTakesEachFileOnceAndNoSourceOfChanges() throws IOException {
    ingest("csv", "id,n~1,5~1,10", "--key=id", "--option=column.n.merge=sum").succeeded();
    Run.lake("ingest", "--source", directory.resolve("1.csv"), "--table", table()).succeeded();
    ingest("csv", "id,n~1,1").succeeded();
    assertThat(Run.rows(table())).containsExactly("{'id':1,'n':16}");
    ingest("json", "{'op':'c','after':{'id':1,'n':1}}", "--source-format=debezium-json")
        .failedWith("count each version");
  }

  private Path table() {
    return directory.resolve("table");
  }

  /** Takes lines with {@code ~} between them, and single quotes for double ones. */
  private Run ingest(String format, String lines, String... flags) throws IOException {
    Path file =
        Files.writeString(
            directory.resolve(++files + "." + format),
            lines.replace('~', '\n').replace('\'', '"') + "\n");
    return Run.lake(
        Stream.concat(Stream.of("ingest", "--source", file, "--table", table()), Stream.of(flags))
            .toArray());
  }
}
