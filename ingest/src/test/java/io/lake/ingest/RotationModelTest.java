package io.lake.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.ingest.input.MessageSchemas;
import io.lake.ingest.input.Records;
import io.lake.ingest.value.ValueText;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever happens to a log's files, each record is read once, and in the order of its writing. */
class RotationModelTest {
  @TempDir Path root;
  private Path in;
  private long clock = 1_000_000;
  private final Map<String, String> committed = new HashMap<>();
  private final List<String> written = new ArrayList<>();
  private final List<String> read = new ArrayList<>();

  @Test
  void rotationsOfEveryKindWithRunsThatStopHalfWay() throws IOException {
    for (int seed = 0; seed < 20; seed++) {
      Random random = new Random(seed);
      start("seed" + seed);
      boolean continuous = seed % 2 == 0;
      for (int step = 0; step < 25; step++) {
        switch (random.nextInt(6)) {
          case 0, 1 -> append("app.json", Integer.toString(written.size()));
          case 2 -> rotate(random, continuous);
          case 3 -> run(continuous, random.nextInt(3));
          default -> run(continuous, Integer.MAX_VALUE);
        }
      }
      run(continuous, Integer.MAX_VALUE);
      assertThat(read).as("seed %d", seed).isEqualTo(written);
    }
  }

  @Test
  void aRenamedFileGoesOnAndALaterFileWithTheSameRowsIsNew() throws IOException {
    start("in");
    append("monday.json", "1");
    run(false, Integer.MAX_VALUE);
    append("twin.json", "1");
    run(false, Integer.MAX_VALUE);
    Files.delete(in.resolve("twin.json"));
    append("tuesday.json", "1");
    run(false, Integer.MAX_VALUE);

    append("monday.json", "2");
    Files.move(in.resolve("monday.json"), in.resolve("z.json"));
    append("a.json", "3");
    run(false, Integer.MAX_VALUE);
    append("monday.json", "1");
    run(false, Integer.MAX_VALUE);

    assertThat(read).isEqualTo(written);
  }

  @Test
  void anExportThatStartsLikeADeletedOneIsNew() throws IOException {
    start("in");
    append("export-1.json", "1");
    append("export-2.json", "2");
    run(false, Integer.MAX_VALUE);
    Files.delete(in.resolve("export-1.json"));
    append("export-3.json", "1");
    append("export-3.json", "3");
    run(false, Integer.MAX_VALUE);
    assertThat(read).isEqualTo(written);
  }

  @Test
  void numberedFilesAreReadInOrderAndNotAgainOnceTheirDirectoryHasMoved() throws IOException {
    start("in");
    for (int part = 8; part < 12; part++) {
      append("part-" + part + ".json", Integer.toString(part));
    }
    run(false, Integer.MAX_VALUE);
    in = Files.move(in, root.resolve("moved"));
    append("part-12.json", "12");
    run(false, Integer.MAX_VALUE);
    assertThat(read).isEqualTo(written);
  }

  @Test
  void aPositionOfTheEarlierReleaseFollowsItsFile() throws IOException {
    start("in");
    append("b.json", "1");
    append("b.json", "2");
    // The first half of the SHA-256 of the first line.
    committed.put("file:" + in.resolve("a.json"), "1 8 5 cedf74272c9fc8db5448283a93277e7e 1 done");
    run(false, Integer.MAX_VALUE);
    assertThat(read).containsExactly("2");
  }

  private void start(String name) throws IOException {
    in = Files.createDirectory(root.resolve(name));
    committed.clear();
    written.clear();
    read.clear();
  }

  private void append(String name, String value) throws IOException {
    written.add(value);
    Files.writeString(
        in.resolve(name),
        "{\"n\":" + value + "}\n",
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
    touch(in.resolve(name));
  }

  private void touch(Path file) throws IOException {
    Files.setLastModifiedTime(file, FileTime.fromMillis(++clock));
  }

  /** As logrotate does, with or without copytruncate and compress. A run may come in the middle. */
  private void rotate(Random random, boolean continuous) throws IOException {
    Path log = in.resolve("app.json");
    if (!Files.exists(log)) {
      return;
    }
    for (int age = 25; age > 0; age--) {
      for (String end : List.of("", ".gz")) {
        if (Files.exists(in.resolve("app.json." + age + end))) {
          Files.move(
              in.resolve("app.json." + age + end), in.resolve("app.json." + (age + 1) + end));
        }
      }
    }
    Path first = in.resolve("app.json.1");
    if (random.nextBoolean()) {
      Files.move(log, first);
    } else {
      touch(Files.copy(log, first));
      run(continuous, random.nextInt(2) * 100);
      touch(Files.write(log, new byte[0]));
    }
    if (random.nextBoolean()) {
      Path packed = in.resolve("app.json.1.gz");
      try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(packed))) {
        Files.copy(first, out);
      }
      Files.setLastModifiedTime(packed, Files.getLastModifiedTime(first));
      run(continuous, random.nextInt(2) * 100);
      Files.delete(first);
    }
  }

  /** Does what the reader does, with a commit after each row, and stops after so many. */
  private void run(boolean continuous, int commits) throws IOException {
    SourceRequest source =
        new SourceRequest(
            in.toString(),
            null,
            null,
            continuous ? Duration.ofSeconds(1) : null,
            new MessageSchemas(null, null),
            Map.of());
    Map<String, String> positions = new HashMap<>(committed);
    Feed.Cursor cursor = new FileFeed(source, Map.of(), false).open(positions);
    int left = commits;
    for (int pauses = 0; pauses < 3 && left > 0; ) {
      Feed.Piece piece = cursor.next();
      if (piece == null) {
        pauses++;
        continue;
      }
      committed.putAll(cursor.moved());
      try (Records records = piece.open(DryLoad.NO_SETTINGS)) {
        long rows = 0;
        boolean more = true;
        while (more && left > 0) {
          more = records.next();
          if (more && ++rows <= piece.rowsRead()) {
            continue;
          }
          if (more) {
            read.add(ValueText.of(records.value(0)));
          }
          positions.put(piece.name(), piece.positionAfter(rows, !more));
          committed.put(piece.name(), positions.get(piece.name()));
          left--;
        }
      }
    }
  }
}
