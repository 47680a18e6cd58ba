package io.lake.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import io.lake.cli.sql.ScriptRunner;
import io.lake.table.LakeTable;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    header = "Stream changes into a new table, then show its timeline and a query.",
    description =
        "Makes up 60,000 changes to 10,000 orders and writes them through several checkpoints and a compaction.",
    footer = "  lake demo")
final class DemoCommand extends Subcommand {
  @Option(
      names = "--table",
      paramLabel = "PATH",
      description = "Where to put the table. The default is a new temporary directory.")
  private @Nullable String path;

  @Override
  void run(Console console) throws IOException {
    TableLocation table =
        TableLocation.of(
            path != null
                ? path
                : Files.createTempDirectory("lake-demo-").resolve("orders").toString());
    String query = resource("demo-query.sql");
    try (ScriptRunner runner = new ScriptRunner(console, Format.TABLE)) {
      console.message(
          "Streaming 60,000 inserts, updates and deletes of 10,000 orders into " + table);
      runner.run(
          "The demo", resource("demo.sql").replace("${table}", table.path().replace("'", "''")));
      console.result(
          List.of(
              "",
              "The timeline, with a deltacommit for each checkpoint and then a compaction:",
              ""));
      TimelineCommand.print(LakeTable.open(table.path()), Format.TABLE, console);
      console.result(List.of("", query.strip(), ""));
      runner.run("The demo's query", query);
    }
    console.message("\nNext, try: bin/lake read --table " + table);
  }

  private static String resource(String name) throws IOException {
    try (InputStream text = requireNonNull(DemoCommand.class.getResourceAsStream(name))) {
      return new String(text.readAllBytes(), UTF_8);
    }
  }

  @Override
  boolean showsOwnProgress() {
    return true;
  }
}
