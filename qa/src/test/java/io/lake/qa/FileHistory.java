package io.lake.qa;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;

/** Every file change in a git repository's history, and git's own listings of its files. */
public final class FileHistory {
  public static final String HEADER = "path,blob,seq,committed_at,yr,deleted";
  public static final int MIDDLE_COMMIT = 4548;
  public static final int LAST_COMMIT = 9096;

  private static final Path DATA = Project.ROOT.resolve("../shared/data/file-history");

  private FileHistory() {}

  /** Skips the test where the data, which is not part of this repository, is absent. */
  public static void assumePresent() {
    assumeTrue(Files.isDirectory(DATA), "no data at " + DATA);
  }

  /** Lines of CSV that quote nothing, oldest first. */
  public static List<String> changes() throws IOException {
    return lines("changes.csv.gz");
  }

  public static List<Map<String, Object>> listing(int commit) throws IOException {
    return lines("expected-" + commit + ".csv.gz").stream()
        .map(line -> line.split(",", -1))
        .map(line -> Map.<String, Object>of("path", line[0], "blob", line[1]))
        .toList();
  }

  private static List<String> lines(String name) throws IOException {
    try (InputStream in = new GZIPInputStream(Files.newInputStream(DATA.resolve(name)))) {
      return new String(in.readAllBytes(), UTF_8).lines().skip(1).toList();
    }
  }
}
