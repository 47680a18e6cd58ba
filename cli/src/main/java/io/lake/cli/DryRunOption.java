package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.table.LakeTable;
import io.lake.table.TableMaintenance;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import picocli.CommandLine.Option;

/** The {@code --dry-run} option of the commands that delete, and their report. */
final class DryRunOption {
  @Option(names = "--dry-run", description = "List what would be deleted, and change nothing.")
  private boolean dryRun;

  TableMaintenance tools(LakeTable table) {
    return dryRun ? table.maintenance().dryRun() : table.maintenance();
  }

  /** The paths are the result, one a line; the sum of them is a message. */
  void report(TableMaintenance.Removed removed, Console console) throws IOException {
    console.result(removed.files());
    if (!removed.instants().isEmpty()) {
      console.message(
          (dryRun ? "Would undo " : "Undid ")
              + Text.count(removed.instants().size(), "commit")
              + ": "
              + String.join(", ", removed.instants())
              + ".");
    }
    console.message(
        (dryRun ? "Would delete " : "Deleted ") + Text.count(removed.files().size(), "file") + ".");
  }
}
