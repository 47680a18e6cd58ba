package io.lake.cli;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
    name = "verify",
    header = "Read a whole table and name what is wrong with it.",
    description =
        "Prints a line for each damaged, missing or stray file, fault in the timeline and doubled key, and then exits with 1. It changes nothing, and a job may be writing.",
    footer = "  lake verify --table /data/orders")
final class VerifyCommand extends TableCommand {
  @Override
  void run(Console console) throws IOException {
    List<String> problems = openTable().maintenance().verify();
    console.result(problems);
    if (!problems.isEmpty()) {
      throw new LakeException("Found " + Text.count(problems.size(), "problem") + ".");
    }
    console.result("No problems found.");
  }
}
