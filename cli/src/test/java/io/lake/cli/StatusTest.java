package io.lake.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatusTest {
  @TempDir Path directory;
  private int files;

  @Test
  void anIdleTablePassesAndItsBytesAddUp() throws IOException {
    ingest("1,a,1,n,false~2,b,1,s,false");
    ingest("1,c,2,n,false");
    JsonNode status = json("status", "--check").get(0);
    assertThat(status.path("writer_state").asText()).isEqualTo("finished");
    assertThat(status.path("history_bytes").asLong()).isPositive();
    try (Stream<Path> all = Files.walk(table())) {
      assertThat(status.path("total_bytes").asLong())
          .isEqualTo(
              all.filter(Files::isRegularFile).mapToLong(file -> file.toFile().length()).sum());
    }
    assertThat(Run.lake("status", "--warehouse", directory, "--check").succeeded().out())
        .contains("shop/t", "healthy");
    Run.lake("status", "--warehouse", table()).failedWith("--table");

    Path bad = Files.writeString(directory.resolve("bad.csv"), "id,v\n3,no number\n");
    Run.lake(
            "ingest",
            "--table",
            table(),
            "--source",
            bad,
            "--partial",
            "--transform=SELECT id, CAST(v AS BIGINT) AS ts FROM source")
        .failedWith("no number");
    assertThat(json("status").get(0).path("writer_state").asText()).isEqualTo("failed");
    Files.move(table().resolve(".hoodie/.lake/journal"), directory.resolve(".journal"));
    assertThat(problems()).containsExactly("timeline");
    Files.delete(table().resolve(".hoodie/hoodie.properties"));
    Run.lake("status", "--warehouse", directory, "--check").failedWith("unhealthy");
  }

  @Test
  void namesRowsSetAsideAForgottenSavepointAndAStuckSync() throws IOException {
    ingest("1,a,1,n,false", "--sync=iceberg.enabled=true");
    String savepoint = Run.lake("savepoint", "--table", table()).lines().get(0);
    assertThat(problems()).isEmpty();

    ingest("1,b,2,n,false~x,b,2,n,false", "--bad-rows=set-aside", "--option=clean.retention=0s");
    assertThat(problems()).containsExactly("bad-rows", "savepoint");

    ingest("1,c,3,n,false", "--sync=iceberg.enabled=false");
    Path view = table().resolve(".hoodie/.lake/iceberg");
    Path aside = Files.move(view, directory.resolve(".aside"));
    Files.createFile(view);
    Run.lake("sync", "iceberg", "--table", table()).failedWith("iceberg");
    Run check = Run.lake("status", "--table", table(), "--check");
    check.failedWith("unhealthy");
    assertThat(check.out())
        .contains(
            "1 row is set aside",
            "lake bad-rows",
            "iceberg sync is stuck",
            "lake savepoint delete --instant " + savepoint);

    Files.delete(view);
    Files.move(aside, view);
    Run.lake("sync", "iceberg", "--table", table()).succeeded();
    Run.lake("savepoint", "delete", "--table", table(), "--instant", savepoint).succeeded();
    assertThat(
            Run.lake(
                    "sql",
                    "--format=jsonl",
                    "-e",
                    "CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = '"
                        + directory
                        + "'); SELECT health, problem_count, set_aside_rows FROM c.shop.`t$status`")
                .lines())
        .containsExactly("{\"health\":\"unhealthy\",\"problem_count\":1,\"set_aside_rows\":1}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void tellsWhatEachCommitDidAndWhatBecameOfAKey(String type) throws IOException {
    ingest(
        "1,a,5,n,false~2,a,5,n,false~3,a,5,n,false~4,a,5,n,false", "--option=table.type=" + type);
    ingest("1,b,6,n,false~2,a,6,s,false~3,a,6,n,true~4,late,1,n,false~5,a,1,n,false");
    ingest("2,b,7,s,false");
    ingest("1,b,7,n,true");
    ingest("2,c,8,s,false");
    ingest("1,back,8,s,false");

    JsonNode second =
        json("timeline", "--details").stream()
            .filter(commit -> commit.path("inserted").asLong() > 0)
            .toList()
            .get(1);
    assertThat(
            Stream.of("inserted", "updated", "deleted", "moved", "stale")
                .map(outcome -> second.path(outcome).asLong()))
        .containsOnly(1L);
    assertThat(second.path("bytes").asLong()).isPositive();
    assertThat(second.path("writer").asText()).startsWith("Flink job");
    assertThat(versionsOf(1)).containsExactly("a", "b", "deleted", "back");
    assertThat(versionsOf(2)).containsExactly("a", "a", "b", "c");
    assertThat(versionsOf(9)).isEmpty();
    Run.lake("clean", "--table", table(), "--retention=0s").succeeded();
    assertThat(versionsOf(1)).endsWith("back").doesNotContain("a");
  }

  private List<String> versionsOf(int key) throws IOException {
    return json("history", "--key=" + key).stream()
        .map(row -> row.path("_deleted").asBoolean() ? "deleted" : row.path("v").asText())
        .toList();
  }

  private List<String> problems() throws IOException {
    return json("status").get(0).path("problems").findValuesAsText("kind");
  }

  private List<JsonNode> json(String command, String... flags) throws IOException {
    String out =
        Run.lake(
                Stream.concat(
                        Stream.of(command, "--table=" + table(), "--format=jsonl"),
                        Stream.of(flags))
                    .toArray())
            .succeeded()
            .out();
    return new ObjectMapper().readerFor(JsonNode.class).<JsonNode>readValues(out).readAll();
  }

  private void ingest(String rows, String... flags) throws IOException {
    Path file =
        Files.writeString(
            directory.resolve(files++ + ".csv"),
            ("id,v,ts,region,gone~" + rows + "~").replace('~', '\n'));
    Run.lake(
            Stream.concat(
                    Stream.of(
                        "ingest",
                        "--source=" + file,
                        "--table=" + table(),
                        "--key=id",
                        "--ordering=ts",
                        "--partition=region",
                        "--delete-field=gone"),
                    Stream.of(flags))
                .toArray())
        .succeeded();
  }

  private Path table() {
    return directory.resolve("shop/t");
  }
}
