package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.table.LakeTable;
import io.lake.table.Snapshot;
import io.lake.table.TableFile;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "files",
    header = "List the base and log files that hold a table's rows.",
    description = "Paths are relative to the table. A log's records include its deletes.",
    footer = "  lake files --table /data/orders --format csv")
final class FilesCommand extends TableCommand {
  @Mixin private FormatOption format;

  @Option(
      names = "--as-of",
      paramLabel = "TIME",
      description = "List the files of the table as it was then.")
  private @Nullable String asOf;

  @Override
  void run(Console console) throws IOException {
    LakeTable lake = openTable();
    Snapshot snapshot = asOf == null ? lake.snapshot() : lake.snapshotAsOf(asOf);
    console.result(
        format.get(),
        List.of("partition", "file_id", "kind", "instant", "bytes", "records", "path"),
        snapshot.files().stream().map(FilesCommand::row).toList());
  }

  private static List<@Nullable Object> row(TableFile file) {
    return Arrays.asList(
        file.partition(),
        file.fileId(),
        file.log() ? "log" : "base",
        file.instant(),
        file.bytes(),
        file.records().isPresent() ? file.records().getAsLong() : null,
        file.path());
  }
}
