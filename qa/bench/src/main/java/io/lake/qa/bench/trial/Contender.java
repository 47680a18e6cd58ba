package io.lake.qa.bench.trial;

import io.lake.qa.bench.rows.MergedRows;
import io.lake.qa.bench.rows.Rows;
import io.lake.qa.bench.rows.Shape;
import io.lake.qa.bench.rows.Workload;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.table.types.logical.RowType;

/** A sink, and how it is set up. Peers are tuned as their manuals advise; Lake is not tuned. */
public enum Contender {
  LAKE_HEAP,
  LAKE_ROCKSDB,
  PAIMON_FIXED,
  /**
   * The same with the {@code lookup} changelog producer, which completes rows as they are written.
   */
  PAIMON_LOOKUP,
  PAIMON_DYNAMIC,
  PAIMON_CROSS,
  /** Upserts by equality deletes, and does not compact. */
  ICEBERG;

  public boolean isLake() {
    return this == LAKE_HEAP || this == LAKE_ROCKSDB;
  }

  public boolean isPaimon() {
    return !isLake() && this != ICEBERG;
  }

  /** The directories, among the peers' jars, that it needs. */
  public List<String> libraries() {
    return isLake() ? List.of() : List.of("hadoop", isPaimon() ? "paimon" : "iceberg");
  }

  String stateBackend() {
    return this == LAKE_ROCKSDB ? "rocksdb" : "hashmap";
  }

  /** Statements that make the table {@code t} known, creating it if need be. */
  List<String> declare(Workload workload, String path, Map<String, String> lakeOptions) {
    Rows rows = new Rows(workload);
    String table =
        "CREATE TABLE IF NOT EXISTS t (%s, PRIMARY KEY (%s) NOT ENFORCED) PARTITIONED BY (region) WITH "
            .formatted(Sql.columns(rows.type()), String.join(", ", workload.primaryKey()));
    if (isLake()) {
      Map<String, String> options = new HashMap<>(lakeOptions);
      options.putAll(Map.of("connector", "lake", "path", path));
      if (workload.shape() == Shape.SUM) {
        MergedRows.SUMS.forEach(column -> options.put("column." + column + ".merge", "sum"));
      } else if (workload.shape() != Shape.PARTIAL) {
        options.put("ordering.field", "version");
      }
      return List.of(table + Sql.options(options));
    }
    Map<String, String> catalog =
        isPaimon()
            ? Map.of("type", "paimon", "warehouse", path)
            : Map.of("type", "iceberg", "catalog-type", "hadoop", "warehouse", path);
    return List.of(
        "CREATE CATALOG peer WITH " + Sql.options(catalog),
        "CREATE DATABASE IF NOT EXISTS peer.bench",
        "USE peer.bench",
        table
            + Sql.options(
                isPaimon() ? paimonOptions(rows, workload.shape()) : icebergOptions(rows)));
  }

  /** The statement that writes a workload to {@code t}. */
  String insert(Workload workload) {
    if (workload.shape() != Shape.PARTIAL) {
      return "INSERT INTO t SELECT * FROM " + BenchConnector.TABLE;
    }
    List<String> streams = new ArrayList<>();
    for (List<String> own : MergedRows.STREAMS) {
      List<RowType.RowField> all = new Rows(workload).type().getFields();
      Predicate<RowType.RowField> isSent =
          column ->
              own.contains(column.getName()) || workload.primaryKey().contains(column.getName());
      String from =
          " FROM %s WHERE %s = %d"
              .formatted(BenchConnector.TABLE, MergedRows.STREAM_OF_ROW, streams.size());
      String listed =
          all.stream()
              .filter(isSent)
              .map(RowType.RowField::getName)
              .collect(Collectors.joining(", "));
      // Paimon's manual has one insert of a union, in which a null keeps the stored value.
      String padded =
          all.stream()
              .map(
                  column ->
                      isSent.test(column)
                          ? column.getName()
                          : "CAST(NULL AS " + column.getType().asSerializableString() + ")")
              .collect(Collectors.joining(", "));
      streams.add(
          isLake()
              ? "INSERT INTO t (" + listed + ") SELECT " + listed + from + ";"
              : "SELECT " + padded + from);
    }
    return isLake()
        ? "EXECUTE STATEMENT SET BEGIN " + String.join(" ", streams) + " END"
        : "INSERT INTO t " + String.join(" UNION ALL ", streams);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Compaction never holds up the writer, and no dictionary is tried in vain. */
  private Map<String, String> paimonOptions(Rows rows, Shape shape) {
    Map<String, String> options = new HashMap<>();
    options.put("bucket", this == PAIMON_FIXED || this == PAIMON_LOOKUP ? "1" : "-1");
    if (this == PAIMON_LOOKUP) {
      options.put("changelog-producer", "lookup");
    }
    if (shape == Shape.PARTIAL) {
      options.put("merge-engine", "partial-update");
    } else if (shape == Shape.SUM) {
      options.put("merge-engine", "aggregation");
      MergedRows.SUMS.forEach(
          column -> options.put("fields." + column + ".aggregate-function", "sum"));
    }
    options.put("num-sorted-run.stop-trigger", String.valueOf(Integer.MAX_VALUE));
    options.put("sort-spill-threshold", "10");
    options.put("parquet.enable.dictionary", "false");
    rows.repetitiveColumns()
        .forEach(column -> options.put("parquet.enable.dictionary#" + column, "true"));
    return options;
  }

  /** The same compression and dictionaries as Paimon's. */
  private static Map<String, String> icebergOptions(Rows rows) {
    Map<String, String> options = new HashMap<>();
    options.put("format-version", "2");
    options.put("write.upsert.enabled", "true");
    options.put("write.parquet.compression-level", "1");
    List<String> repetitive = rows.repetitiveColumns();
    for (String column : rows.type().getFieldNames()) {
      options.put(
          "write.parquet.dict-encoding-enabled.column." + column,
          String.valueOf(repetitive.contains(column)));
    }
    return options;
  }
}
