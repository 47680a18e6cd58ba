package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import io.lake.table.LakeTable;
import io.lake.table.TimelineEntry;
import io.lake.table.spi.status.TableStatus;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "timeline",
    header = "List a table's commits and other actions, oldest first.",
    description = "Shows the active timeline. Instants are times, written yyyyMMddHHmmssSSS.",
    footer = "  lake timeline --table /data/orders --format jsonl")
final class TimelineCommand extends TableCommand {
  private static final List<String> COLUMNS = List.of("instant", "action", "state", "completed");

  @Mixin private FormatOption format;

  @Option(
      names = "--details",
      description = "Also say what each commit did to how many rows, and who made it.")
  private boolean details;

  @Override
  void run(Console console) throws IOException {
    if (details) {
      printDetails(console);
    } else {
      print(openTable(), format.get(), console);
    }
  }

  private void printDetails(Console console) throws IOException {
    List<TimelineEntry> timeline = openTable().timeline();
    Map<String, TableStatus.Commit> commits = new HashMap<>();
    TableStatus.commitsOf(tableLocation())
        .forEach(commit -> commits.put(commit.instant() + commit.action(), commit));
    List<String> columns =
        Stream.of(
                COLUMNS,
                List.of("operation"),
                TableStatus.Commit.OUTCOMES,
                List.of("bytes", "duration_ms", "writer"))
            .flatMap(List::stream)
            .toList();
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (TimelineEntry entry : timeline) {
      List<@Nullable Object> row = new ArrayList<>(row(entry));
      TableStatus.Commit commit = commits.get(entry.instant() + entry.action());
      if (commit != null) {
        row.add(commit.operation().toLowerCase(Locale.ROOT));
        TableStatus.Commit.OUTCOMES.forEach(outcome -> row.add(commit.rows().get(outcome)));
        row.addAll(Arrays.asList(commit.bytes(), commit.millis(), commit.writer()));
      }
      row.addAll(Collections.nCopies(columns.size() - row.size(), null));
      rows.add(row);
    }
    console.result(format.get(), columns, rows);
  }

  static void print(LakeTable table, Format format, Console console) throws IOException {
    console.result(format, COLUMNS, table.timeline().stream().map(TimelineCommand::row).toList());
  }

  private static List<@Nullable String> row(TimelineEntry entry) {
    return Arrays.asList(
        entry.instant(), entry.action(), entry.state(), entry.completed().orElse(null));
  }
}
