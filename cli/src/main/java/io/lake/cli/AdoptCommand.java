package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.table.TableMaintenance;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "adopt",
    header = "Take over a stopped Hudi table in place, or one that another writer has changed.",
    description =
        "Prints each step before it changes anything. It may compact logs, and switches off the metadata table. It drops no history and no unfinished write unless it is told to. Stop every other writer first. If it is interrupted, run it again.",
    footer = "  lake adopt --table /data/orders --dry-run")
final class AdoptCommand extends TableCommand {
  @Option(
      names = "--index-scope",
      paramLabel = "SCOPE",
      description =
          "Where a key is unique: global or partition. Required if the table does not show it.")
  private TableMaintenance.@Nullable IndexScope scope;

  @Option(
      names = "--drop-history",
      description = "Let time travel start at the adoption, if the table merges by event time.")
  private boolean dropHistory;

  @Option(
      names = "--drop-unfinished",
      description = "Drop the unfinished work of writers, all of which have stopped.")
  private boolean dropUnfinished;

  @Option(
      names = "--dry-run",
      description = "Check the table and print the steps, and change nothing.")
  private boolean dryRun;

  @Override
  void run(Console console) throws IOException {
    TableMaintenance tools = openTable().maintenance();
    Set<TableMaintenance.Loss> accepted = EnumSet.noneOf(TableMaintenance.Loss.class);
    if (dropHistory) {
      accepted.add(TableMaintenance.Loss.HISTORY);
    }
    if (dropUnfinished) {
      accepted.add(TableMaintenance.Loss.UNFINISHED_WRITES);
    }
    if (!(dryRun ? tools.dryRun() : tools).adopt(scope, accepted, console::message)) {
      console.message("Lake can already write to this table. Nothing was changed.");
    } else {
      console.message(
          dryRun ? "The table can be adopted. Nothing was changed." : "Adopted the table.");
    }
  }
}
