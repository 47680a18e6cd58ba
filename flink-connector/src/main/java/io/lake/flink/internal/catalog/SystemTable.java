package io.lake.flink.internal.catalog;

import io.lake.table.LakeTable;
import io.lake.table.TableFile;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.status.TableStatus;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.factories.FactoryUtil;
import org.jspecify.annotations.Nullable;

/** The read-only tables that describe a table {@code t}, named as {@code t$files} is. */
enum SystemTable {
  TIMELINE,
  FILES,
  PARTITIONS,
  STATUS;

  static Optional<SystemTable> of(String name) {
    return Stream.of(values()).filter(table -> name.endsWith(table.suffix())).findFirst();
  }

  /** The name of the table that is described. */
  String subject(String name) {
    return name.substring(0, name.length() - suffix().length());
  }

  CatalogTable describe() {
    Schema.Builder schema = Schema.newBuilder();
    switch (this) {
      case TIMELINE ->
          schema
              .column("instant", "STRING NOT NULL")
              .column("action", "STRING NOT NULL")
              .column("state", "STRING NOT NULL")
              .column("completed", "STRING");
      case FILES ->
          schema
              .column("path", "STRING NOT NULL")
              .column("partition_path", "STRING NOT NULL")
              .column("file_id", "STRING NOT NULL")
              .column("kind", "STRING NOT NULL")
              .column("instant", "STRING NOT NULL")
              .column("bytes", "BIGINT NOT NULL")
              .column("records", "BIGINT");
      case PARTITIONS ->
          schema
              .column("partition_path", "STRING NOT NULL")
              .column("file_groups", "BIGINT NOT NULL")
              .column("base_files", "BIGINT NOT NULL")
              .column("log_files", "BIGINT NOT NULL")
              .column("bytes", "BIGINT NOT NULL")
              .column("last_instant", "STRING NOT NULL");
      case STATUS -> {
        TableStatus.TEXTS.forEach(name -> schema.column(name, "STRING"));
        TableStatus.NUMBERS.forEach(name -> schema.column(name, "BIGINT"));
        schema.column("problems", "STRING");
      }
    }
    return CatalogTable.newBuilder()
        .schema(schema.build())
        .options(Map.of(FactoryUtil.CONNECTOR.key(), "lake"))
        .build();
  }

  List<RowData> rows(TableLocation location, @Nullable String asOf) throws IOException {
    if (this == STATUS) {
      TableStatus status = TableStatus.of(location);
      List<@Nullable Object> values = new ArrayList<>(status.facts().values());
      values.add(
          status.isHealthy()
              ? null
              : status.problems().stream().map(Object::toString).collect(Collectors.joining("\n")));
      return List.of(row(values.toArray()));
    }
    LakeTable table = Warehouse.open(location);
    if (this == TIMELINE) {
      return table.timeline().stream()
          .map(
              entry ->
                  row(
                      entry.instant(),
                      entry.action(),
                      entry.state(),
                      entry.completed().orElse(null)))
          .toList();
    }
    List<TableFile> files = (asOf == null ? table.snapshot() : table.snapshotAsOf(asOf)).files();
    if (this == FILES) {
      return files.stream().map(SystemTable::fileRow).toList();
    }
    return files.stream()
        .collect(Collectors.groupingBy(TableFile::partition, TreeMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(SystemTable::partitionRow)
        .toList();
  }

  private String suffix() {
    return "$" + name().toLowerCase(Locale.ROOT);
  }

  private static RowData fileRow(TableFile file) {
    return row(
        file.path(),
        file.partition(),
        file.fileId(),
        file.log() ? "log" : "base",
        file.instant(),
        file.bytes(),
        file.records().isPresent() ? file.records().getAsLong() : null);
  }

  private static RowData partitionRow(List<TableFile> files) {
    long logs = files.stream().filter(TableFile::log).count();
    return row(
        files.get(0).partition(),
        files.stream().map(TableFile::fileId).distinct().count(),
        files.size() - logs,
        logs,
        files.stream().mapToLong(TableFile::bytes).sum(),
        Collections.max(files.stream().map(TableFile::instant).toList()));
  }

  private static RowData row(@Nullable Object... values) {
    GenericRowData row = new GenericRowData(values.length);
    for (int i = 0; i < values.length; i++) {
      row.setField(i, values[i] instanceof String text ? StringData.fromString(text) : values[i]);
    }
    return row;
  }
}
