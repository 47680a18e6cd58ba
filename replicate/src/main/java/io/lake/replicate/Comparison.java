package io.lake.replicate;

import io.lake.LakeException;
import io.lake.ingest.Reporter;
import io.lake.replicate.database.Database;
import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.RowDigest;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.SourceColumn;
import io.lake.replicate.model.TableName;
import io.lake.replicate.source.Origin;
import io.lake.table.LakeTable;
import io.lake.table.Row;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares replicas with their source tables, by the number of rows and a checksum of all values.
 */
final class Comparison {
  static final List<String> COLUMNS = List.of("table", "source_rows", "replica_rows", "result");
  static final String EQUAL = "equal";

  /** It is the same in whatever order the rows come. */
  private static final class Checksum {
    long rows;
    long high;
    long low;

    void add(List<? extends @Nullable Object> values) {
      KeyHash hash = RowDigest.of(values);
      rows++;
      high += hash.high();
      low += hash.low();
    }
  }

  private Comparison() {}

  /** A row of {@link #COLUMNS} for each table that can be replicated. */
  static List<List<@Nullable Object>> run(Database database, Origin origin, Reporter reporter)
      throws SQLException, IOException {
    List<TableName> names =
        database.tables().values().stream()
            .filter(table -> table.obstacle() == null)
            .map(SourceTable::name)
            .toList();
    List<List<@Nullable Object>> results = new ArrayList<>();
    if (names.isEmpty()) {
      return results;
    }
    try (Database.Snapshot snapshot = database.snapshot()) {
      for (TableName name : names) {
        reporter.progress(() -> "Comparing table " + (results.size() + 1) + " of " + names.size());
        results.add(compare(snapshot, name, name.in(origin.warehouse())));
      }
    }
    return results;
  }

  private static List<@Nullable Object> compare(
      Database.Snapshot snapshot, TableName name, TableLocation location)
      throws SQLException, IOException {
    Shape shape = snapshot.hold(name).orElse(null);
    if (shape == null || !Tables.exists(location.open())) {
      return Arrays.asList(
          name.toString(), null, null, shape == null ? "busy; try again" : "no replica");
    }
    if (!Schemas.columnNames(Tables.schemaOf(location.open()).orElseThrow())
        .containsAll(shape.keptNames())) {
      return Arrays.asList(name.toString(), null, null, "columns differ");
    }
    Checksum source = new Checksum();
    List<SourceColumn> columns = shape.kept();
    snapshot.read(
        name,
        shape,
        cells -> {
          try {
            source.add(Arrays.asList(Shape.valuesOf(columns, cells, cells.length)));
          } catch (LakeException noReplicaHasIt) {
            source.add(List.of());
          }
        });
    Checksum replica = new Checksum();
    List<String> names = shape.keptNames();
    try (Stream<Row> rows =
        LakeTable.open(location.path(), location.settings())
            .snapshot()
            .scan()
            .columns(names.toArray(String[]::new))
            .rows()) {
      rows.forEach(row -> replica.add(names.stream().map(row::get).toList()));
    }
    String result =
        source.rows != replica.rows
            ? "counts differ"
            : source.high != replica.high || source.low != replica.low ? "values differ" : EQUAL;
    return Arrays.asList(name.toString(), source.rows, replica.rows, result);
  }
}
