package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import io.lake.table.LakeTable;
import io.lake.table.TimelineEntry;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "timeline",
    header = "List a table's commits and other actions, oldest first.",
    description = "Shows the active timeline. Instants are times, written yyyyMMddHHmmssSSS.",
    footer = "  lake timeline --table /data/orders --format jsonl")
final class TimelineCommand extends TableCommand {
  @Mixin private FormatOption format;

  @Override
  void run(Console console) throws IOException {
    print(openTable(), format.get(), console);
  }

  static void print(LakeTable table, Format format, Console console) throws IOException {
    console.result(
        format,
        List.of("instant", "action", "state", "completed"),
        table.timeline().stream().map(TimelineCommand::row).toList());
  }

  private static List<@Nullable String> row(TimelineEntry entry) {
    return Arrays.asList(
        entry.instant(), entry.action(), entry.state(), entry.completed().orElse(null));
  }
}
