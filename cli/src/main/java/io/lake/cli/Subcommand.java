package io.lake.cli;

import io.lake.cli.output.Console;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * What all commands share. One that needs Flink keeps it out of its own class, which every run
 * loads.
 */
@Command(
    sortOptions = false,
    sortSynopsis = false,
    descriptionHeading = "%n",
    optionListHeading = "%n",
    footerHeading = "%nExample:%n")
abstract class Subcommand implements Callable<Integer> {
  @CommandLine.Spec CommandLine.Model.CommandSpec spec;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  abstract void run(Console console) throws IOException;

  boolean showsOwnProgress() {
    return false;
  }

  @Override
  public final Integer call() throws Exception {
    Console console = ((Lake) spec.root().userObject()).console();
    Callable<Integer> command =
        () -> {
          run(console);
          return 0;
        };
    return showsOwnProgress() ? command.call() : console.during("Running " + spec.name(), command);
  }
}
