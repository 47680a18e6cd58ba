package io.lake.cli;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.cli.output.RowPrinter;
import io.lake.cli.ui.UiServer;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import io.lake.table.Snapshot;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "history",
    header = "Show one key's retained versions, oldest first.",
    description =
        "Each has the commit that made it, in a column _instant. A delete is marked in a column _deleted.",
    footer = "  lake history --table /data/orders --key 42")
final class HistoryCommand extends TableCommand {
  @Mixin private FormatOption format;

  @Option(
      names = "--key",
      required = true,
      paramLabel = "[COLUMN=]VALUE",
      description = "The key. If it has several columns, repeat this and name each.")
  private List<String> key = new ArrayList<>();

  @Override
  void run(Console console) throws IOException {
    UiServer.Grid versions = versionsOf(openTable(), key);
    console.result(format.get(), versions.columns(), versions.rows());
    if (versions.rows().isEmpty()) {
      console.message("No retained commit has a row with this key.");
    }
  }

  static UiServer.Grid versionsOf(LakeTable table, List<String> key) throws IOException {
    Snapshot snapshot = table.snapshot();
    if (snapshot.keyColumns().isEmpty()) {
      throw new LakeException("The table has no key, so its rows have no history.");
    }
    List<List<Object>> keys =
        ScanOptions.keyValues(
            key, snapshot.keyColumns(), Schemas.parseRecord(snapshot.avroSchema()));
    if (keys.size() > 1) {
      throw new LakeException("--key names several keys. Give one.");
    }
    List<Row> versions = table.history(keys.get(0));
    List<String> columns =
        Stream.concat(
                snapshot.columns().stream(),
                versions.stream().flatMap(row -> row.values().keySet().stream()))
            .distinct()
            .toList();
    List<String> header =
        new ArrayList<>(
            List.of(
                RowPrinter.unusedName("_instant", columns),
                RowPrinter.unusedName("_deleted", columns)));
    header.addAll(columns);
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (Row version : versions) {
      List<@Nullable Object> values =
          new ArrayList<>(List.of(version.instant(), version.deleted()));
      columns.forEach(column -> values.add(version.values().get(column)));
      rows.add(values);
    }
    return new UiServer.Grid(header, rows);
  }
}
