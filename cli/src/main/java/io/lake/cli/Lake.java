package io.lake.cli;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.cli.output.Logs;
import io.lake.cli.output.OutputClosedException;
import io.lake.flink.internal.sink.ClosingSessions;
import io.lake.table.spi.common.Text;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. It exits with 0 on success, 1 on failure and 2 on wrong arguments. */
@Command(
    name = "lake",
    description = "Writes, reads and looks after Apache Hudi tables.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      DemoCommand.class,
      IngestCommand.class,
      ReplicateCommand.class,
      ReadCommand.class,
      SqlCommand.class,
      StatusCommand.class,
      UiCommand.class,
      TimelineCommand.class,
      HistoryCommand.class,
      FilesCommand.class,
      StatsCommand.class,
      VerifyCommand.class,
      SettingsCommand.class,
      CompactCommand.class,
      CleanCommand.class,
      EraseCommand.class,
      BadRowsCommand.class,
      SavepointCommand.class,
      RestoreCommand.class,
      RollbackCommand.class,
      AdoptCommand.class,
      SyncCommand.class,
      CommandLine.HelpCommand.class
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  lake demo",
      "  lake ingest --source orders.csv --table /data/orders --key id",
      "  lake read --table /data/orders"
    })
public final class Lake {
  private static final int FAILURE = 1;
  private static final int WRONG_ARGUMENTS = 2;

  /** What a shell reports for a program that a closed pipe has ended. */
  private static final int CLOSED_PIPE = 141;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show Lake's version.")
  boolean version;

  @Option(
      names = "--stack-trace",
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show the stack trace of an error.")
  boolean stackTrace;

  private final Console console;
  private String lastError = "The command failed. See its output.";

  private Lake(Console console) {
    this.console = console;
  }

  public static void main(String[] args) {
    Logs.silence();
    // System.out would swallow write errors, and so neither notice a closed pipe nor a full disk.
    OutputStream out = new FileOutputStream(FileDescriptor.out);
    Console console = new Console(out, System.err, Boolean.getBoolean("lake.terminal"));
    Logs.showWarnings(console);
    System.exit(run(console, args));
  }

  /** Runs one command and returns its exit status. */
  static int run(Console console, String... args) {
    return new Lake(console).execute(args);
  }

  /** Runs one command, and throws its message if it fails. */
  static void runOrThrow(Console console, String... args) {
    Lake lake = new Lake(console);
    if (lake.execute(args) != 0) {
      throw new LakeException(lake.lastError);
    }
  }

  private int execute(String[] args) {
    CommandLine command =
        new CommandLine(this)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setUsageHelpLongOptionsMaxWidth(26)
            .setColorScheme(CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF))
            .setOut(new PrintWriter(console.results()))
            .setParameterExceptionHandler((problem, unused) -> wrongArguments(problem))
            .setExecutionExceptionHandler((failure, unused, parsed) -> failed(failure));
    command
        .getCommandSpec()
        .version(
            "Lake "
                + Objects.requireNonNullElse(
                    Lake.class.getPackage().getImplementationVersion(), "(not packaged)"));
    if (args.length == 0) {
      console.message(command.getUsageMessage().stripTrailing());
      return WRONG_ARGUMENTS;
    }
    try {
      return command.execute(args);
    } catch (OutOfMemoryError e) {
      console.message("lake: out of memory. Give the JVM more, as in LAKE_JAVA_OPTS=-Xmx8g.");
      return FAILURE;
    } finally {
      ClosingSessions.await();
    }
  }

  Console console() {
    return console;
  }

  private void error(String message) {
    lastError = message;
    console.message("lake: " + message);
  }

  private int wrongArguments(ParameterException problem) {
    error(String.valueOf(problem.getMessage()));
    if (problem instanceof UnmatchedArgumentException unmatched) {
      suggestion(unmatched).ifPresent(name -> console.message("Did you mean " + name + "?"));
    }
    console.message(
        "See '" + problem.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
    return WRONG_ARGUMENTS;
  }

  /** Picocli's own suggestions go by shared pairs of letters, and so miss two that are swapped. */
  private static Optional<String> suggestion(UnmatchedArgumentException problem) {
    CommandLine.Model.CommandSpec command = problem.getCommandLine().getCommandSpec();
    Set<String> names =
        problem.isUnknownOption() ? command.optionsMap().keySet() : command.subcommands().keySet();
    return problem.getUnmatched().stream()
        .findFirst()
        .flatMap(
            given ->
                names.stream()
                    .filter(name -> Text.distance(given, name) <= 2)
                    .min(Comparator.comparingInt(name -> Text.distance(given, name))))
        .or(() -> problem.getSuggestions().stream().findFirst());
  }

  private int failed(Exception failure) {
    if (failure instanceof OutputClosedException) {
      return CLOSED_PIPE;
    }
    error(describe(failure));
    if (stackTrace) {
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      console.message(trace.toString().replace("\t", "    ").stripTrailing());
    }
    return FAILURE;
  }

  private static String describe(Exception failure) {
    if (failure instanceof UncheckedIOException unchecked) {
      return describe(requireNonNull(unchecked.getCause()));
    }
    if (failure instanceof NoSuchFileException) {
      return failure.getMessage() + " does not exist.";
    }
    if (failure instanceof AccessDeniedException) {
      return failure.getMessage() + ": permission denied.";
    }
    if (failure instanceof LakeException
        || failure instanceof IOException
        || failure instanceof InvalidPathException) {
      return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    }
    return "unexpected error: "
        + failure
        + ". To report it, run the command again with --stack-trace.";
  }
}
