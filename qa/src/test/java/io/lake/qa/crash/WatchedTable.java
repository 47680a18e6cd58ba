package io.lake.qa.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One of the tables that {@link CrashJob} writes, as a test follows and judges it. */
final class WatchedTable {
  private final TableKind kind;
  private final Path path;
  private final KeptFiles kept;

  WatchedTable(Path directory, TableKind kind) throws IOException {
    this.kind = kind;
    path = kind.pathIn(directory);
    kept = new KeptFiles(path, kind.pathIn(directory.resolve("kept")));
  }

  LakeTable open() throws IOException {
    return LakeTable.open(path.toString());
  }

  /** Not counting the empty commit that a table starts with. */
  Optional<String> lastCommit() throws IOException {
    return TableLocation.of(path.toString()).open().list(".hoodie/timeline").stream()
        .map(Storage.Child::name)
        .filter(name -> name.endsWith(kind.commitSuffix))
        .sorted()
        .skip(1)
        .max(Comparator.naturalOrder());
  }

  /** Frees files for the cleaner, so that some faults strike it at work. */
  void releaseOldFiles() throws IOException {
    kept.catchUp();
  }

  /** A killed writer may leave its last entry unfinished. Nothing else that it leaves is damage. */
  void assertUndamaged() throws IOException {
    assertThat(open().maintenance().verify())
        .as("problems of %s", path)
        .allMatch(problem -> problem.contains("unfinished"));
  }

  /** For when the job has finished. */
  void assertHolds(Input input) throws IOException {
    assertThat(open().maintenance().verify()).as("problems of %s", path).isEmpty();
    kept.catchUp();
    List<Map<String, Object>> rows = Readers.snapshot(path);
    kind.check(rows, kept, input);
    Readers.assertSameRows("read-optimized", Readers.readOptimized(path), rows);
    System.out.printf(
        "%s passed: %d commits, %d rows, %d files cleaned%n",
        kind, kept.byInstant().size(), rows.size(), kept.cleaned());
  }
}
