package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import io.lake.table.Snapshot;
import io.lake.table.TableFile;
import io.lake.table.TimelineEntry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "stats",
    header = "Show a table's size, and how much of it awaits compaction.",
    description =
        "Counts the files of the latest snapshot, not the replaced ones that await cleaning.",
    footer = "  lake stats --table /data/orders --rows")
final class StatsCommand extends TableCommand {
  @Mixin private FormatOption format;

  @Option(names = "--rows", description = "Also count the rows, which reads every key.")
  private boolean rows;

  @Override
  void run(Console console) throws IOException {
    Map<String, @Nullable Object> stats = measure(openTable());
    List<String> names = List.copyOf(stats.keySet());
    if (format.get() == Format.TABLE) {
      console.result(
          Format.TABLE,
          List.of("statistic", "value"),
          names.stream().map(name -> Arrays.asList(name, stats.get(name))).toList());
    } else {
      console.result(format.get(), names, List.of(new ArrayList<>(stats.values())));
    }
  }

  private Map<String, @Nullable Object> measure(LakeTable lake) throws IOException {
    Snapshot snapshot = lake.snapshot();
    List<TableFile> files = snapshot.files();
    List<TableFile> bases = files.stream().filter(file -> !file.log()).toList();
    List<TableFile> logs = files.stream().filter(TableFile::log).toList();
    List<TimelineEntry> timeline = lake.timeline();
    Map<String, @Nullable Object> stats = new LinkedHashMap<>();
    stats.put("instant", snapshot.instant());
    if (rows) {
      try (Stream<Row> all = snapshot.scan().columns().rows()) {
        stats.put("rows", all.count());
      }
    }
    stats.put("partitions", files.stream().map(TableFile::partition).distinct().count());
    stats.put(
        "file_groups",
        files.stream().map(file -> List.of(file.partition(), file.fileId())).distinct().count());
    stats.put("base_files", bases.size());
    stats.put("base_bytes", bases.stream().mapToLong(TableFile::bytes).sum());
    stats.put("log_files", logs.size());
    stats.put("log_bytes", logs.stream().mapToLong(TableFile::bytes).sum());
    stats.put(
        "oldest_log",
        logs.stream().map(TableFile::instant).min(Comparator.naturalOrder()).orElse(null));
    stats.put("active_instants", timeline.size());
    stats.put(
        "pending_instants",
        timeline.stream().filter(entry -> !entry.state().equals("completed")).count());
    stats.put("savepoints", SavepointCommand.savepoints(timeline).size());
    return stats;
  }
}
