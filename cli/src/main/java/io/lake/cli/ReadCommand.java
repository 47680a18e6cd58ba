package io.lake.cli;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.table.ChangeFeed;
import io.lake.table.LakeTable;
import io.lake.table.Scan;
import io.lake.table.Snapshot;
import io.lake.table.spi.read.CommitFollower;
import io.lake.table.spi.read.SplitPlanner;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "read",
    header = "Print a table's rows, now or in the past, or its changes.",
    description =
        "Rows come in no particular order. A TIME is an instant from the timeline, or a time such as '2026-01-31 12:00:00', in UTC.",
    footer = {
      "  lake read --table /data/orders --format csv > orders.csv",
      "  lake read --table /data/orders --key 42 --columns id,status",
      "  lake read --table /data/orders --from 20260131120000000 --deletes"
    })
final class ReadCommand extends Subcommand {

  @Mixin private TableOption table;
  @Mixin private FormatOption format;
  @Mixin private ScanOptions wanted;

  @Option(
      names = "--read-optimized",
      description = "Read base files only, which lack the changes since the last compaction.")
  private boolean readOptimized;

  @Option(
      names = {"--as-of", "--to"},
      paramLabel = "TIME",
      description = "Read the table as it was then.")
  private @Nullable String asOf;

  @Option(
      names = "--from",
      paramLabel = "TIME",
      description = "Only the latest version of each row that changed after this.")
  private @Nullable String from;

  @Option(
      names = "--deletes",
      description = "With --from, also the deleted keys, marked in a column _deleted.")
  private boolean deletes;

  @Option(
      names = "--follow",
      description = "Go on to print every change, deletes included, until stopped.")
  private boolean follow;

  @Option(
      names = "--consumer",
      paramLabel = "NAME",
      description = "With --follow, keep unread changes from being cleaned, for up to a day.")
  private @Nullable String consumer;

  @Override
  void run(Console console) throws IOException {
    refuse(
        deletes && from == null && !follow,
        "--deletes needs --from: a table's current rows include no deletes.");
    refuse(
        follow && asOf != null,
        "--follow has no end. Leave out --as-of and --to, or start it with --from.");
    refuse(
        readOptimized && (follow || from != null),
        "--read-optimized cannot show changes. Leave it out, or --from and --follow.");
    refuse(
        consumer != null && !follow, "--consumer needs --follow. Add it, or leave out --consumer.");
    LakeTable lake = table.open();
    ScanPrinter printer = new ScanPrinter(format.get(), wanted, deletes || follow, console);
    if (follow) {
      follow(lake, printer);
      return;
    }
    String end =
        asOf == null && from != null
            ? SplitPlanner.endOfRange(table.location().open(), from)
            : asOf;
    Snapshot snapshot = end == null ? lake.snapshot() : lake.snapshotAsOf(end);
    Scan scan = readOptimized ? snapshot.scan().readOptimized() : snapshot.scan();
    if (from != null) {
      scan = deletes ? scan.changesAndDeletesAfter(from) : scan.changesAfter(from);
    }
    printer.print(snapshot, scan);
  }

  private void follow(LakeTable lake, ScanPrinter printer) throws IOException {
    ChangeFeed feed = from == null ? lake.follow() : lake.followAfter(from);
    if (consumer != null) {
      feed.consumer(consumer, CommitFollower.DEFAULT_CONSUMER_LIMIT);
    }
    while (!printer.isAtLimit()) {
      ChangeFeed.Batch batch = feed.take();
      printer.print(batch.snapshot(), batch.scan());
    }
  }

  private static void refuse(boolean wrong, String message) {
    if (wrong) {
      throw new LakeException(message);
    }
  }
}
