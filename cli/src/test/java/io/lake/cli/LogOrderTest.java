package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Change events apply in the order of their database's log, however they arrive. */
class LogOrderTest {
  @TempDir Path directory;
  private int files;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'lsn':%2$d | --partition=v",
        "'file':'bin.00000%d','pos':%d | --ordering=v",
        "'commit_lsn':'%08x:%08x:0002','change_lsn':'%1$08x:%2$08x:0001' | --option=table.type=copy-on-write",
        "'scn':'%2$d' | --transform=SELECT id, v, _deleted FROM source"
      })
  void shuffledAndRepeatedEventsLeaveTheDatabasesRows(String position, String flag)
      throws IOException {
    Random random = new Random(position.length());
    Map<Integer, Integer> database = new HashMap<>();
    List<String> events = new ArrayList<>();
    for (int i = 0; i < 400; i++) {
      int id = random.nextInt(80);
      Integer old = database.remove(id);
      boolean delete = old != null && random.nextInt(3) == 0;
      if (!delete) {
        database.put(id, random.nextInt(4));
      }
      String event =
          "{'op':'%s','before':%s,'after':%s,'source':{'ts_ms':%d,%s}}"
              .formatted(
                  delete ? "d" : old == null ? "c" : "u",
                  old == null ? null : row(id, old),
                  delete ? null : row(id, database.get(id)),
                  i / 10,
                  position.formatted(i / 100, i));
      events.addAll(Collections.nCopies(1 + random.nextInt(2), event));
    }
    Collections.shuffle(events, random);

    int third = events.size() / 3;
    load(events.subList(0, third), flag);
    lake("compact", "--table", directory.resolve("t")).succeeded();
    load(events.subList(third, 2 * third), flag);
    load(events.subList(2 * third, events.size()), flag);

    assertThat(rows(directory.resolve("t")))
        .containsExactlyInAnyOrderElementsOf(
            database.entrySet().stream().map(row -> row(row.getKey(), row.getValue())).toList());
    lake("verify", "--table", directory.resolve("t")).succeeded();
  }

  @Test
  void aLowerPositionLosesOnlyIfItIsSurelyOlder() throws IOException {
    String snapshot =
        "{'op':'r','after':{'id':%d,'v':0},'source':{'name':'a','ts_ms':50,'lsn':100}}";
    String update = "{'op':'u','after':{'id':%d,'v':1},'source':{%s}}";
    load(
        List.of(
            snapshot.formatted(1),
            snapshot.formatted(2),
            snapshot.formatted(3),
            snapshot.formatted(4),
            snapshot.formatted(5),
            update.formatted(1, "'name':'a','ts_ms':40,'lsn':90"),
            // The database was restored, and its log went back.
            update.formatted(2, "'name':'a','ts_ms':60,'lsn':90"),
            update.formatted(3, "'name':'b','ts_ms':40,'lsn':90"),
            // A transaction that was open when the snapshot began.
            update.formatted(4, "'name':'a','ts_ms':40,'lsn':90,'sequence':'[null,\\'90\\']'"),
            update.formatted(
                5, "'name':'a','ts_ms':40,'lsn':90,'sequence':'[\\'80\\',\\'90\\']'")));
    assertThat(rows(directory.resolve("t")))
        .containsExactly(row(1, 0), row(2, 1), row(3, 1), row(4, 1), row(5, 0));
  }

  private static String row(int id, int value) {
    return "{'id':" + id + ",'v':" + value + "}";
  }

  private void load(List<String> events, String... flags) throws IOException {
    Path file = directory.resolve(files++ + ".json");
    Files.writeString(file, String.join("\n", events).replace('\'', '"'));
    lake(Stream.concat(
                Stream.of(
                    "ingest",
                    "--source=" + file,
                    "--table=" + directory.resolve("t"),
                    "--source-format=debezium-json",
                    "--key=id"),
                Stream.of(flags))
            .toArray())
        .succeeded();
  }
}
