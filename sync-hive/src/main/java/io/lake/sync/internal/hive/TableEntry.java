package io.lake.sync.internal.hive;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.SerDeInfo;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.jspecify.annotations.Nullable;

/** What the metastore should hold under one name, partitions aside. */
record TableEntry(
    String name,
    View view,
    String location,
    HiveSchema schema,
    boolean hasNullPartition,
    HiveOptions options) {
  /**
   * What a metastore measures once and never again. Spark would trust it, and broadcast a table
   * that has grown.
   */
  static final Set<String> SIZES = Set.of("totalSize", "numFiles");

  /** Starts the name of a column that only keeps a place, and that no file has. */
  private static final String VACANT = "_lake_dropped_";

  private static final String PARQUET = "org.apache.hadoop.hive.ql.io.parquet.";

  /**
   * No class has this name, so Trino and Hive refuse the table, and Spark reads it. Trino's Hudi
   * connector takes whatever has one of Hudi's input formats. It silently ignores logs, and shows a
   * null partition as text.
   */
  static final String ONLY_SPARK = "lake.ReadThisTableWithSparkOrUseItsIcebergView";

  /** An external table, so that dropping it deletes no file. */
  static Table external(String database, String name, StorageDescriptor storage) {
    Table table = new Table();
    table.setDbName(database);
    table.setTableName(name);
    table.setOwner(Metastore.user());
    table.setTableType("EXTERNAL_TABLE");
    table.putToParameters("EXTERNAL", "TRUE");
    table.setSd(storage);
    return table;
  }

  Table create() {
    StorageDescriptor storage = new StorageDescriptor();
    storage.setLocation(location);
    storage.setCols(List.of());
    storage.setSerdeInfo(new SerDeInfo());
    Table table = external(options.database(), name, storage);
    table.setPartitionKeys(partitionKeys());
    return update(table);
  }

  /** Refuses what is registered under this name, unless it is this table. */
  void requireSame(Table registered) {
    String at = registered.isSetSd() ? registered.getSd().getLocation() : null;
    if (!Locations.same(location, at)) {
      throw new LakeException(
          "The metastore already has "
              + qualifiedName()
              + (at == null ? ", with no location" : " at " + Text.quote(at))
              + ", and this table is at "
              + Text.quote(location)
              + ". Choose another name with 'sync.hive.table', or drop that one.");
    }
    List<String> keys = describe(registered.getPartitionKeys());
    if (!keys.equals(describe(partitionKeys()))) {
      throw new LakeException(
          "The metastore has "
              + qualifiedName()
              + " partitioned by "
              + keys
              + ", and the table is partitioned by "
              + describe(partitionKeys())
              + ". A metastore cannot change that: choose another name with 'sync.hive.table', or drop it if it is external.");
    }
  }

  /** A copy with Lake's part brought up to date. Others' properties and comments stay. */
  Table update(Table registered) {
    Table table = registered.deepCopy();
    StorageDescriptor storage = table.getSd();
    storage.setCols(columns(storage.getCols()));
    boolean trinoMisreads = view == View.REALTIME || hasNullPartition;
    storage.setInputFormat(trinoMisreads && !options.forHive() ? ONLY_SPARK : view.inputFormat());
    storage.setOutputFormat(PARQUET + "MapredParquetOutputFormat");

    SerDeInfo serde = storage.getSerdeInfo();
    serde.setSerializationLib(PARQUET + "serde.ParquetHiveSerDe");
    options.serdeProperties().forEach(serde::putToParameters);
    serde.putToParameters("serialization.format", "1");
    serde.putToParameters("path", storage.getLocation());
    serde.putToParameters("hoodie.query.as.ro.table", String.valueOf(view == View.READ_OPTIMIZED));

    options
        .tableProperties()
        .forEach(
            (key, value) -> {
              if (!key.equalsIgnoreCase("EXTERNAL")) {
                table.putToParameters(key, value);
              }
            });
    if (table.isSetParameters()) {
      table
          .getParameters()
          .keySet()
          .removeIf(key -> key.startsWith(SparkProperties.SCHEMA) || SIZES.contains(key));
    }
    SparkProperties.of(schema).forEach(table::putToParameters);
    return table;
  }

  String qualifiedName() {
    return options.database() + "." + name;
  }

  /**
   * Registered columns keep their places and new ones follow. Readers go by name, but a metastore
   * compares types by position and would refuse a column in the middle. So the place of one that is
   * gone passes to a new one of its type, or stays {@link #VACANT}.
   */
  private List<FieldSchema> columns(List<FieldSchema> registered) {
    Map<String, FieldSchema> wanted = new LinkedHashMap<>();
    HiveSchema.fields(schema.data(), options.supportTimestamp())
        .forEach(field -> wanted.put(field.getName(), field));
    Map<String, FieldSchema> fresh = new LinkedHashMap<>(wanted);
    registered.forEach(old -> fresh.remove(old.getName()));
    List<FieldSchema> columns = new ArrayList<>();
    for (FieldSchema old : registered) {
      FieldSchema field = wanted.get(old.getName());
      if (field != null) {
        columns.add(new FieldSchema(field.getName(), field.getType(), old.getComment()));
      } else {
        Optional<FieldSchema> heir =
            fresh.values().stream()
                .filter(column -> column.getType().equals(old.getType()))
                .findFirst();
        heir.ifPresent(column -> fresh.remove(column.getName()));
        columns.add(heir.orElse(new FieldSchema(VACANT + columns.size(), old.getType(), null)));
      }
    }
    columns.addAll(fresh.values());
    while (columns.get(columns.size() - 1).getName().startsWith(VACANT)) {
      columns.remove(columns.size() - 1);
    }
    return columns;
  }

  private List<FieldSchema> partitionKeys() {
    return HiveSchema.fields(schema.partitions(), options.supportTimestamp());
  }

  private static List<String> describe(@Nullable List<FieldSchema> fields) {
    return fields == null
        ? List.of()
        : fields.stream().map(field -> field.getName() + " " + field.getType()).toList();
  }
}
