package io.lake.cli;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import io.lake.cli.ui.StatusDocument;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.status.TableStatus;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    header = "Show whether a table is healthy, and what to do if not.",
    description =
        "Reads storage alone: the writer, lags, rows set aside, what holds files back, and where the bytes are.",
    footer = {"  lake status --table /data/orders", "  lake status --warehouse /data/shop --check"})
final class StatusCommand extends TablesCommand {
  private static final List<String> OVERVIEW =
      List.of("health", "writer_state", "last_commit_age_seconds", "backlog_bytes", "total_bytes");

  @Mixin private FormatOption format;

  @Option(names = "--check", description = "Exit with 1 if a table is unhealthy.")
  private boolean check;

  @Override
  void run(Console console) throws IOException {
    Map<String, TableStatus> all = new LinkedHashMap<>();
    Map<String, TableLocation> tables = tables();
    for (Map.Entry<String, TableLocation> table : tables.entrySet()) {
      console.progress(() -> "Reading table " + (all.size() + 1) + " of " + tables.size());
      all.put(
          table.getKey(),
          isWarehouse() ? TableStatus.ofAny(table.getValue()) : TableStatus.of(table.getValue()));
    }
    if (format.get() != Format.TABLE) {
      printForPrograms(all, console);
    } else {
      if (isWarehouse()) {
        printOverview(all, console);
      } else {
        printDetails(all.values().iterator().next(), console);
      }
      for (Map.Entry<String, TableStatus> table : all.entrySet()) {
        for (TableStatus.Problem problem : table.getValue().problems()) {
          console.result(
              List.of(
                  "",
                  (isWarehouse() ? table.getKey() : "Problem") + ": " + problem.description(),
                  "  " + problem.wayOut()));
        }
      }
    }
    long unhealthy = all.values().stream().filter(status -> !status.isHealthy()).count();
    if (check && unhealthy > 0) {
      throw new LakeException(
          Text.count(unhealthy, "table") + (unhealthy == 1 ? " is" : " are") + " unhealthy.");
    }
  }

  private void printForPrograms(Map<String, TableStatus> all, Console console) throws IOException {
    List<Map<String, @Nullable Object>> rows =
        all.entrySet().stream()
            .map(table -> StatusDocument.of(table.getKey(), table.getValue()))
            .toList();
    console.result(
        format.get(),
        List.copyOf(rows.get(0).keySet()),
        rows.stream().map(row -> new ArrayList<>(row.values())).toList());
  }

  private static void printOverview(Map<String, TableStatus> all, Console console)
      throws IOException {
    console.result(
        Format.TABLE,
        Stream.concat(
                Stream.of("table"), OVERVIEW.stream().map(name -> name.replace("_seconds", "")))
            .toList(),
        all.entrySet().stream()
            .map(
                table ->
                    Stream.concat(
                            Stream.of(table.getKey()),
                            OVERVIEW.stream()
                                .map(name -> show(name, table.getValue().facts().get(name))))
                        .toList())
            .toList());
  }

  private static void printDetails(TableStatus status, Console console) throws IOException {
    List<List<String>> rows = new ArrayList<>();
    status
        .facts()
        .forEach(
            (name, value) -> {
              if (value != null) {
                rows.add(List.of(name.replace("_seconds", ""), show(name, value)));
              }
            });
    status
        .syncs()
        .forEach(
            sync ->
                rows.add(
                    List.of(
                        "sync " + sync.name(),
                        sync.lagSeconds() == null
                            ? "no report yet"
                            : Text.duration(sync.lagSeconds()) + " behind")));
    status
        .holds()
        .forEach(
            hold ->
                rows.add(
                    List.of(
                        hold.kind() + " " + hold.name(),
                        "holds "
                            + Text.size(hold.bytes())
                            + ", for "
                            + Text.duration(hold.ageSeconds()))));
    console.result(Format.TABLE, List.of("fact", "value"), rows);
  }

  private static String show(String fact, @Nullable Object value) {
    if (value instanceof Long number && fact.endsWith("_bytes")) {
      return Text.size(number);
    }
    return value instanceof Long number && fact.endsWith("_seconds")
        ? Text.duration(number)
        : Objects.toString(value, "");
  }

  @Override
  boolean showsOwnProgress() {
    return true;
  }
}
