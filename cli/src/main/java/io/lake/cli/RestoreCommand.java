package io.lake.cli;

import io.lake.cli.output.Console;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "restore",
    header = "Return a table to a savepoint, deleting every later commit for good.",
    description =
        "Prints the deleted paths. Stop the job and the readers first. If it is interrupted, run it again.",
    footer = "  lake restore --table /data/orders --instant 20260131120000000 --dry-run")
final class RestoreCommand extends TableCommand {
  @Option(
      names = "--instant",
      required = true,
      paramLabel = "INSTANT",
      description = "The savepoint, from `lake savepoint list`.")
  private String instant;

  @Mixin private DryRunOption dryRun;

  @Override
  void run(Console console) throws IOException {
    dryRun.report(dryRun.tools(openTable()).restore(instant), console);
  }
}
