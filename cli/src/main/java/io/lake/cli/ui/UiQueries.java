package io.lake.cli.ui;

import io.lake.ingest.value.ValueText;
import io.lake.table.LakeTable;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.status.TableStatus;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Answers the page's questions, as plain maps and lists. */
final class UiQueries {
  private static final int CHARTED_COMMITS = 200;
  private static final int LISTED_PARTITIONS = 50;

  private final Threads.IoSupplier<Map<String, TableLocation>> tables;
  private final UiServer.KeyLookup keys;

  /** The past that was last asked for, under its table and that one's last commit. */
  private volatile Map.Entry<String, Object> past = Map.entry("", "");

  UiQueries(Threads.IoSupplier<Map<String, TableLocation>> tables, UiServer.KeyLookup keys) {
    this.tables = tables;
    this.keys = keys;
  }

  /** Empty if there is no such question or table. */
  Optional<Object> answer(String path, Map<String, List<String>> parameters) throws IOException {
    if (path.equals("/api/tables")) {
      return Optional.of(
          tables.get().entrySet().parallelStream()
              .map(table -> StatusDocument.of(table.getKey(), TableStatus.ofAny(table.getValue())))
              .toList());
    }
    String name = first(parameters, "table");
    TableLocation table = tables.get().get(name);
    if (table == null) {
      return Optional.empty();
    }
    return switch (path) {
      case "/api/table" ->
          Optional.of(
              detailsOf(name, table, first(parameters, "filter"), first(parameters, "order")));
      case "/api/past" -> Optional.of(pastOf(table, first(parameters, "commit")));
      case "/api/key" -> Optional.of(versionsOf(table, parameters.getOrDefault("key", List.of())));
      default -> Optional.empty();
    };
  }

  /** Only the first partitions are sent, so the page is as quick with many as with few. */
  private static Object detailsOf(String name, TableLocation table, String filter, String order)
      throws IOException {
    TableStatus status = TableStatus.ofAny(table);
    Comparator<TableStatus.Partition> size =
        Comparator.comparingLong(
            partition ->
                order.equals("backlog")
                    ? partition.logBytes()
                    : partition.baseBytes() + partition.logBytes());
    List<TableStatus.Partition> matching =
        status.partitions().stream()
            .filter(partition -> partition.path().contains(filter))
            .sorted(size.reversed())
            .toList();
    Map<String, @Nullable Object> details = StatusDocument.of(name, status);
    details.put("partition_count", matching.size());
    details.put(
        "partitions",
        StatusDocument.plain(matching.subList(0, Math.min(matching.size(), LISTED_PARTITIONS))));
    details.put(
        "key",
        Tables.definitionWith(
                table.open(), () -> Schema.createRecord("unread", null, null, false, List.of()))
            .map(TableDefinition::keyFields)
            .orElse(List.of()));
    return details;
  }

  private Object pastOf(TableLocation table, String lastCommit) throws IOException {
    Map.Entry<String, Object> known = past;
    String wanted = table + "\n" + lastCommit;
    if (!known.getKey().equals(wanted)) {
      known = Map.entry(wanted, StatusDocument.plain(TableStatus.pastOf(table, CHARTED_COMMITS)));
      past = known;
    }
    return known.getValue();
  }

  /** Values go as text, since a browser would round long numbers. */
  private Object versionsOf(TableLocation table, List<String> key) throws IOException {
    UiServer.Grid versions = keys.versionsOf(LakeTable.open(table.path(), table.settings()), key);
    return Map.of(
        "columns",
        versions.columns(),
        "rows",
        versions.rows().stream()
            .map(
                row ->
                    row.stream().map(value -> value == null ? null : ValueText.of(value)).toList())
            .toList());
  }

  private static String first(Map<String, List<String>> parameters, String name) {
    return parameters.getOrDefault(name, List.of("")).get(0);
  }
}
