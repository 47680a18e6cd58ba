package io.lake.cli;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "verify",
    header = "Read a whole table and name what is wrong with it.",
    description =
        "Prints a line for each damaged, missing or stray file, fault in the timeline and doubled key, and then exits with 1. It changes nothing, and a job may be writing.",
    footer = "  lake verify --table /data/orders")
final class VerifyCommand extends Subcommand {
  @Mixin private TableOption table;

  @Override
  void run(Console console) throws IOException {
    List<String> problems = table.open().maintenance().verify();
    for (String problem : problems) {
      console.result(problem);
    }
    if (!problems.isEmpty()) {
      throw new LakeException("Found " + Text.count(problems.size(), "problem") + ".");
    }
    console.result("No problems found.");
  }
}
