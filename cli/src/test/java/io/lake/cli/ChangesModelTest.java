package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What ingest makes of changes, against a map. */
class ChangesModelTest {
  private static final String QUERY = "SELECT id AS order_id, n, _deleted FROM source WHERE ";

  @TempDir Path directory;
  private final Random random = new Random(12);
  private final Map<Integer, Integer> model = new HashMap<>();

  @Test
  void aTransformsTableIsItsQuerysResultOnTheSource() throws IOException {
    Path events = directory.resolve("events.json");
    Path source = directory.resolve("source");
    Path direct = directory.resolve("direct");
    Path copy = directory.resolve("copy");
    List<String> lines = new ArrayList<>();
    // The key follows a column that updates change, so rows take the keys that others give up.
    String moving =
        "SELECT id / 2 * 2 + MOD(id + n, 2) + n * 1000 AS order_id, n, _deleted FROM source WHERE n > 0";
    for (int round = 0; round < 2; round++) {
      for (int i = 0; i < 300; i++) {
        lines.add(event());
      }
      write(events, lines);
      ingest(events, source, "--source-format", "debezium-json", "--key", "id").succeeded();
      ingest(source, copy, "--key", "order_id", "--transform", moving).succeeded();
    }
    ingest(
            events,
            direct,
            "--source-format",
            "debezium-json",
            "--key",
            "order_id",
            "--transform",
            QUERY + "_deleted OR n > 0")
        .succeeded();

    List<String> kept = new ArrayList<>();
    List<String> moved = new ArrayList<>();
    model.forEach(
        (id, n) -> {
          if (n > 0) {
            kept.add("{'n':%d,'order_id':%d}".formatted(n, id));
            moved.add("{'n':%d,'order_id':%d}".formatted(n, id / 2 * 2 + (id + n) % 2 + n * 1000));
          }
        });
    assertThat(rows(direct)).containsExactlyInAnyOrderElementsOf(kept);
    assertThat(rows(copy)).containsExactlyInAnyOrderElementsOf(moved);

    Path refused = directory.resolve("refused");
    ingest(
            events,
            refused,
            "--source-format",
            "debezium-json",
            "--key",
            "order_id",
            "--transform",
            QUERY + "n > 0")
        .failedWith("events.json, line", "WHERE _deleted OR");
    assertThat(refused).doesNotExist();
  }

  @Test
  void anOmissionNeverReplacesAStoredRowUnasked() throws IOException {
    Path table = directory.resolve("t");
    List<String> lines = new ArrayList<>();
    int ambiguous = 0;
    for (int i = 0; i < 500; i++) {
      int id = random.nextInt(60);
      switch (random.nextInt(3)) {
        case 0 -> {
          lines.add("{'id':%d,'n':%d}".formatted(id, i));
          model.put(id, i);
        }
        case 1 -> {
          lines.add("{'id':%d,'gone':true}".formatted(id));
          model.remove(id);
        }
        default -> {
          lines.add("{'id':%d}".formatted(id));
          if (model.containsKey(id)) {
            ambiguous++;
          } else {
            model.put(id, null);
          }
        }
      }
    }
    Path file = write(directory.resolve("a.json"), lines);
    assertThat(
            ingest(
                    file,
                    table,
                    "--key",
                    "id",
                    "--schema",
                    "id INT, n INT",
                    "--delete-field",
                    "gone",
                    "--bad-rows",
                    "set-aside")
                .succeeded()
                .out())
        .contains(", " + ambiguous + " set aside");
    List<String> expected =
        model.entrySet().stream()
            .map(row -> "{'id':%d,'n':%s}".formatted(row.getKey(), row.getValue()))
            .sorted()
            .toList();
    assertThat(rows(table)).isEqualTo(expected);

    Path more =
        write(directory.resolve("b.json"), List.of("{'id':100,'n':1,'gone':false}", "{'id':100}"));
    ingest(more, table, "--bad-rows", "fail", "--transform", "SELECT id, n FROM source")
        .failedWith("--fill-null n", "'100'");
    assertThat(rows(table)).isEqualTo(expected);
    ingest(more, table, "--delete-field", "gone", "--fill-null", "*").succeeded();
    assertThat(rows(table)).contains("{'id':100,'n':null}");
  }

  @Test
  void aTransformReadsItsInputAsInEarlierRuns() throws IOException {
    Path table = directory.resolve("t");
    Path file = directory.resolve("a.csv");
    for (String row : List.of("007,1.5", "1.10,3")) {
      write(file, List.of("code,n", row));
      ingest(
              file,
              table,
              "--transform",
              "SELECT CHAR_LENGTH(code) AS size, CAST(n / 2 AS DOUBLE) AS half FROM source")
          .succeeded();
    }
    assertThat(rows(table)).containsExactly("{'half':0.75,'size':3}", "{'half':1.5,'size':4}");
  }

  @Test
  void aKeyChangeThatIsSetAsideLeavesTheOldRow() throws IOException {
    Path table = directory.resolve("t");
    Path events =
        write(
            directory.resolve("a.json"),
            List.of(
                "{'op':'c','after':{'id':1,'n':1}}",
                "{'op':'u','before':{'id':1,'n':1},'after':{'id':2,'n':'x'}}"));
    assertThat(
            ingest(
                    events,
                    table,
                    "--source-format",
                    "debezium-json",
                    "--key",
                    "id",
                    "--schema",
                    "id INT, n INT",
                    "--bad-rows",
                    "set-aside")
                .succeeded()
                .out())
        .contains("2 set aside");
    assertThat(rows(table)).containsExactly("{'id':1,'n':1}");
  }

  /** With a whole old row or, as PostgreSQL sends by default, with at most its key. */
  private String event() {
    int id = random.nextInt(60);
    int n = random.nextInt(3);
    Integer old = model.remove(id);
    boolean whole = random.nextBoolean();
    String before = "{'id':%d,'n':%s}".formatted(id, whole ? old : null);
    if (old != null && random.nextInt(5) == 0) {
      return "{'op':'d','before':" + before + "}";
    }
    int next = old != null && whole && !model.containsKey(id + 1) ? id + 1 : id;
    model.put(next, n);
    return "{'op':'%s','before':%s,'after':{'id':%d,'n':%d}}"
        .formatted(old == null ? "c" : "u", old != null && whole ? before : null, next, n);
  }

  private static Path write(Path file, List<String> lines) throws IOException {
    return Files.writeString(file, String.join("\n", lines).replace('\'', '"') + "\n");
  }

  private static Run ingest(Path source, Path table, Object... options) {
    return lake(
        Stream.concat(Stream.of("ingest", "--source", source, "--table", table), Stream.of(options))
            .toArray());
  }
}
