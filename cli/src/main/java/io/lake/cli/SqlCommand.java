package io.lake.cli;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.cli.sql.Prompt;
import io.lake.cli.sql.ScriptRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "sql",
    header = "Run Flink SQL.",
    description =
        "Runs the statements in order, waits for each INSERT, prints each query's rows, and stops at the first error. With no script, it is a prompt.",
    footer = {
      "  lake sql -e \"CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, name STRING)",
      "      WITH ('connector' = 'lake', 'path' = '/data/t');",
      "      INSERT INTO t VALUES (1, 'Ada'); SELECT * FROM t\""
    })
final class SqlCommand extends Subcommand {
  static final class Script {
    @Option(
        names = {"-f", "--file"},
        paramLabel = "FILE",
        description = "A script in UTF-8, or - for standard input.")
    private @Nullable String file;

    @Option(
        names = {"-e", "--execute"},
        paramLabel = "SQL",
        description = "Statements, separated by semicolons.")
    private @Nullable String text;
  }

  /** Several scripts run in the order given, and share their tables and settings. */
  @ArgGroup(multiplicity = "0..*")
  private List<Script> scripts = new ArrayList<>();

  @Mixin private FormatOption format;

  @Override
  @SuppressWarnings("SystemConsoleNull") // Where a pipe has a console too, the prompt reads it.
  void run(Console console) throws IOException {
    List<Map.Entry<String, String>> named = new ArrayList<>();
    for (Script script : scripts) {
      named.add(
          script.file == null
              ? Map.entry("-e", requireNonNull(script.text))
              : Map.entry(script.file, read(script.file)));
    }
    if (named.isEmpty() && System.console() == null) {
      named.add(Map.entry("-", read("-")));
    }
    try (ScriptRunner runner = new ScriptRunner(console, format.get())) {
      if (named.isEmpty()) {
        new Prompt(runner, console).run();
      }
      for (Map.Entry<String, String> script : named) {
        runner.run(script.getKey(), script.getValue());
      }
    }
  }

  private static String read(String file) throws IOException {
    if (Files.isDirectory(Path.of(file))) {
      throw new LakeException(file + " is a directory. Give a file of SQL statements.");
    }
    byte[] bytes = file.equals("-") ? System.in.readAllBytes() : Files.readAllBytes(Path.of(file));
    return PropertiesFile.decode(bytes, file + " is not UTF-8 text. Save it as UTF-8.");
  }

  @Override
  boolean showsOwnProgress() {
    return true;
  }
}
