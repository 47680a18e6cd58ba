package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.table.TableMaintenance;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "rollback",
    header = "Delete the newest commit of rows, and any compaction after it, for good.",
    description =
        "Prints the deleted paths. It is refused while a job is writing, and once the files from before the commit have been cleaned.",
    footer = "  lake rollback --table /data/orders --instant 20260131120000000 --dry-run")
final class RollbackCommand extends TableCommand {
  @Option(
      names = "--instant",
      paramLabel = "INSTANT",
      description =
          "Refuse unless this is the newest commit of rows, so that running the command twice undoes no second commit.")
  private @Nullable String instant;

  @Mixin private DryRunOption dryRun;

  @Override
  void run(Console console) throws IOException {
    TableMaintenance tools = dryRun.tools(openTable());
    dryRun.report(instant == null ? tools.rollback() : tools.rollback(instant), console);
  }
}
