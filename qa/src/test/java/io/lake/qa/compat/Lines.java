package io.lake.qa.compat;

import io.lake.qa.workload.Update;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Files of the lines that a {@link UserJob} reads. */
final class Lines {
  /** What a fixture's tables have committed. */
  static final String COMMITTED = "committed.csv";

  /** What its savepoint has yet to commit. */
  static final String PENDING = "pending.csv";

  private Lines() {}

  static List<Update> read(Path file) throws IOException {
    return Files.readAllLines(file).stream()
        .map(line -> line.split(",", -1))
        .map(
            values ->
                new Update(
                    values[0],
                    Long.parseLong(values[1]),
                    values[2],
                    Long.parseLong(values[3]),
                    Boolean.parseBoolean(values[4])))
        .toList();
  }

  /** Puts a whole file into a job's input. */
  static void arrive(Path directory, String name, List<Update> rows) throws IOException {
    write(directory.resolve(name), rows);
    Files.move(directory.resolve(name), directory.resolve("input").resolve(name));
  }

  static void write(Path file, List<Update> rows) throws IOException {
    Files.write(file, rows.stream().map(Lines::format).toList());
  }

  private static String format(Update row) {
    return String.join(
        ",",
        row.id(),
        Long.toString(row.version()),
        row.region(),
        Long.toString(row.position()),
        Boolean.toString(row.deleted()));
  }
}
