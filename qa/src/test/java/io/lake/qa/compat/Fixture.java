package io.lake.qa.compat;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import io.lake.qa.Project;
import io.lake.qa.Readers;
import io.lake.qa.workload.Model;
import io.lake.qa.workload.Update;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What one job of an earlier release left behind, unpacked, and the rows that it must come to. */
final class Fixture {
  private static final Set<String> COLUMNS =
      Set.of("id", "version", "region", "position", "deleted");

  private final UserJob job;
  private final Path jar;
  private final Path directory;
  private final List<Update> input;

  Fixture(Path archive, UserJob job, Path into) throws IOException, InterruptedException {
    unpack(archive, into);
    this.job = job;
    jar = into.resolve("job.jar");
    directory = into.resolve(job.directory());
    input = new ArrayList<>(Lines.read(directory.resolve(Lines.COMMITTED)));
  }

  static void unpack(Path archive, Path into) throws IOException, InterruptedException {
    Process tar =
        new ProcessBuilder("tar", "-xzf", archive.toString(), "-C", into.toString()).start();
    assertThat(tar.waitFor()).as("exit code of unpacking %s", archive).isZero();
  }

  /** Runs a class of a release's jar with the present bundle. */
  static JavaProcess start(Path directory, Path jar, Class<?> main, List<String> arguments)
      throws IOException {
    List<String> command = new ArrayList<>(JavaProcess.opening("java.lang", "java.util"));
    command.add("-cp");
    command.add(
        String.join(
            File.pathSeparator,
            Project.flinkClassPath(),
            Project.BUNDLE.toString(),
            jar.toString()));
    command.addAll(List.of("-Xmx1g", main.getName()));
    command.addAll(arguments);
    return new JavaProcess(directory, command, false);
  }

  Path table(String name) {
    return directory.resolve(name);
  }

  /** Asserts that each table holds the input so far, in Lake's reader and in Hudi's. */
  void assertTablesHoldInput() throws IOException {
    for (String name : job.tables) {
      Readers.assertSound(table(name), expected(name));
    }
  }

  /** The pending rows are in no input file: only the savepoint can bring them. */
  void resumeFromSavepoint() throws Exception {
    input.addAll(Lines.read(directory.resolve(Lines.PENDING)));
    run(List.of("file://" + UserJob.HERE + "savepoint"));
  }

  void startWithNoState() throws Exception {
    run(List.of());
  }

  /** Runs the release's jar with the present bundle, over one more file. */
  private void run(List<String> savepoint) throws Exception {
    List<Update> next = nextRows();
    input.addAll(next);
    Lines.arrive(directory, "next", next);
    JavaProcess process =
        start(
            directory,
            jar,
            UserJob.class,
            Stream.concat(Stream.of(job.name()), savepoint.stream()).toList());
    try {
      for (String name : job.tables) {
        Await.until(
            "a commit to " + table(name),
            () -> {
              assertThat(process.process().isAlive()).as(process::output).isTrue();
              return Readers.columns(table(name), Set.of("position"))
                  .contains(Map.of("position", next.get(next.size() - 1).position()));
            });
      }
      process.process().getOutputStream().close();
      Await.until("the job to stop", () -> !process.process().isAlive());
      assertThat(process.process().exitValue()).as(process::output).isZero();
    } finally {
      process.kill();
    }
  }

  /**
   * A late row for every key, which only the index and its tombstones can tell from a new one. Then
   * a move or a delete for some, and a new key last.
   */
  private List<Update> nextRows() {
    List<String> keys = input.stream().map(Update::id).distinct().toList();
    long position = input.get(input.size() - 1).position();
    List<Update> rows = new ArrayList<>();
    for (String key : keys) {
      rows.add(new Update(key, Long.MIN_VALUE, "late", ++position, false));
    }
    for (int i = 0; i < keys.size(); i += 3) {
      rows.add(new Update(keys.get(i), Long.MAX_VALUE, "moved", ++position, i % 2 == 0));
    }
    rows.add(new Update("new", 0, "r0", ++position, false));
    return rows;
  }

  private List<Map<String, Object>> expected(String table) {
    return switch (table) {
      case "append_only" -> columns(input);
      case "counts" -> counts();
      default -> columns(Model.of(input).liveRows());
    };
  }

  private List<Map<String, Object>> counts() {
    return input.stream().collect(Collectors.groupingBy(Update::id)).values().stream()
        .map(
            rows -> {
              Update last = rows.get(rows.size() - 1);
              return Map.<String, Object>of(
                  "position", last.position(), "id", last.id(), "n", (long) rows.size());
            })
        .toList();
  }

  private static List<Map<String, Object>> columns(List<Update> rows) {
    return Readers.select(rows.stream().map(row -> row.columns(0)).toList(), COLUMNS);
  }
}
