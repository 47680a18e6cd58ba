package io.lake.cli;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.flink.internal.types.BadRows;
import io.lake.ingest.Reload;
import io.lake.ingest.SetAsideRow;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Unmatched;

@Command(
    name = "bad-rows",
    header = "List, load or drop the rows that jobs have set aside.",
    description =
        "`load` runs `lake ingest` on the rows, with any of its flags, and then drops them. Those that are still bad are set aside again. It works while a job is writing.",
    footer = {
      "  lake bad-rows list --table /data/orders",
      "  lake bad-rows load --table /data/orders --date-order dmy",
      "  lake bad-rows drop --table /data/orders --reason 'is null' --dry-run"
    })
final class BadRowsCommand extends TableCommand {
  enum Verb {
    LIST,
    LOAD,
    DROP
  }

  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "ACTION",
      description = "list (the default), load or drop.")
  private Verb verb = Verb.LIST;

  @Option(
      names = "--instant",
      paramLabel = "INSTANT",
      description = "Only the rows that this commit set aside.")
  private @Nullable String instant;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Only the rows whose reason has this text.")
  private @Nullable String reason;

  @Option(names = "--all", description = "With drop and no other choice: every row.")
  private boolean all;

  @Option(
      names = "--force",
      description =
          "With load, on a table with no ordering field: also the rows that may be older than a stored change.")
  private boolean force;

  @Option(
      names = "--dry-run",
      description = "List the rows that would be loaded or dropped, and change nothing.")
  private boolean dryRun;

  @Mixin private FormatOption format;

  @Unmatched private List<String> ingestFlags = new ArrayList<>();

  @Override
  void run(Console console) throws IOException {
    if (verb != Verb.LOAD && !ingestFlags.isEmpty()) {
      throw new CommandLine.UnmatchedArgumentException(spec.commandLine(), ingestFlags);
    }
    if ((all && verb != Verb.DROP) || (force && verb != Verb.LOAD)) {
      throw new CommandLine.ParameterException(
          spec.commandLine(), "--all is for drop, and --force for load.");
    }
    // Refuses a path that holds no table.
    openTable();
    Storage storage = tableLocation().open();

    List<SetAsideRow> rows =
        SetAsideRow.allOf(storage).stream()
            .filter(
                row ->
                    (instant == null || row.instant().equals(instant))
                        && (reason == null || row.reason().contains(reason)))
            .toList();
    switch (verb) {
      case LIST -> list(rows, console);
      case LOAD -> load(storage, rows, console);
      case DROP -> drop(storage, rows, console);
    }
  }

  private void list(List<SetAsideRow> rows, Console console) throws IOException {
    console.result(
        format.get(),
        List.of("instant", "delete", "row", "reason"),
        rows.stream()
            .map(row -> List.<Object>of(row.instant(), row.delete(), row.members(), row.reason()))
            .toList());
  }

  private void drop(Storage storage, List<SetAsideRow> rows, Console console) throws IOException {
    if (!all && instant == null && reason == null) {
      throw new LakeException(
          "Dropped rows are gone for good. Choose them with --instant or --reason, or give --all.");
    }
    if (dryRun) {
      list(rows, console);
    } else {
      SetAsideRow.drop(storage, rows);
    }
    console.message((dryRun ? "Would drop " : "Dropped ") + Text.count(rows.size(), "row") + ".");
  }

  private void load(Storage storage, List<SetAsideRow> rows, Console console) throws IOException {
    List<SetAsideRow> loadable = new ArrayList<>();
    boolean transforms = ingestWith(List.of()).transforms();
    for (List<SetAsideRow> lot : Reload.lotsOf(rows)) {
      Reload reload = new Reload(storage, lot, force, transforms);
      reload
          .held()
          .forEach(
              (obstacle, count) ->
                  console.message(
                      "Note: left " + Text.count(count, "row") + " that " + obstacle.explanation));
      loadable.addAll(reload.rows());
      if (!dryRun && !reload.rows().isEmpty()) {
        load(storage, reload, console);
      }
    }
    if (dryRun) {
      list(loadable, console);
    } else if (loadable.isEmpty()) {
      console.message("There is no row to load.");
    }
  }

  private void load(Storage storage, Reload reload, Console console) throws IOException {
    Path copies = Files.createTempDirectory("lake-bad-rows-");
    try {
      reload.writeTo(copies);
      ingest(copies, reload).run(console);
    } finally {
      TableLocation.of(copies.toString()).open().deleteTree("");
    }
    SetAsideRow.drop(storage, reload.rows());
  }

  private IngestCommand ingest(Path copies, Reload reload) {
    List<String> args =
        new ArrayList<>(
            List.of(
                "--source",
                copies.toString(),
                "--source-id",
                "lake-bad-rows",
                "--bad-rows",
                "set-aside",
                "--ignore",
                Reload.ORIGIN,
                "--delete-field",
                reload.hasDeletes() ? BadRows.DELETE : ""));
    if (reload.isPartial() && !ingestFlags.contains("--partial")) {
      args.add("--partial");
    }
    if (reload.hasEvents()) {
      args.add("--source-format=debezium-json");
    }
    IngestCommand ingest = ingestWith(args);
    ingest.basis = reload.basis();
    return ingest;
  }

  /** The command for this table, with these flags and then the user's. */
  private IngestCommand ingestWith(List<String> flags) {
    List<String> args = new ArrayList<>(List.of("--table", tableLocation().path()));
    tableLocation().settings().forEach((key, value) -> args.add("--storage=" + key + "=" + value));
    args.addAll(flags);
    args.addAll(ingestFlags);
    IngestCommand ingest = new IngestCommand();
    new CommandLine(ingest)
        .setCommandName("lake ingest")
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .parseArgs(args.toArray(String[]::new));
    return ingest;
  }
}
