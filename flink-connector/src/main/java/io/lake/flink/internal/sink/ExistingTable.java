package io.lake.flink.internal.sink;

import io.lake.LakeException;
import io.lake.flink.internal.types.SchemaEvolution;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.avro.Schema;

/** Validates a sink's declaration against the existing table. */
public final class ExistingTable {
  private ExistingTable() {}

  /**
   * The table that a declaration makes.
   *
   * @param table the table's own definition, with the declared columns added and widened; the
   *     declared one for a new table
   * @param rows the part of its schema that is declared
   */
  public record Reconciled(TableDefinition table, Schema rows) {}

  public static Reconciled reconcile(
      TableLocation location, TableDefinition declared, SchemaEvolution.Source source) {
    TableDefinition table = location.read(Tables::definitionToWrite).orElse(null);
    if (table == null) {
      return new Reconciled(declared, declared.schema());
    }
    return reconcile(location, table, declared, source);
  }

  /** The same for a table that is known. */
  public static Reconciled reconcile(
      TableLocation location,
      TableDefinition table,
      TableDefinition declared,
      SchemaEvolution.Source source) {
    SchemaEvolution evolution = new SchemaEvolution(table, declared.schema(), source);
    List<String> differences = differences(table, declared);
    differences.addAll(evolution.refusals());
    if (!differences.isEmpty()) {
      throw new LakeException(
          "Table "
              + location
              + " exists and is not as declared: "
              + String.join("; ", differences)
              + ". Declare it as it is, or write to a new path.");
    }
    TableDefinition evolved = table.withSchema(evolution.schema());
    Values.checkRules(evolved);
    return new Reconciled(evolved, evolution.rows());
  }

  private static List<String> differences(TableDefinition table, TableDefinition declared) {
    List<String> differences = new ArrayList<>();
    compare("its type is", table.type(), declared.type(), differences);
    compare("its key is", table.keyFields(), declared.keyFields(), differences);
    compare(
        "it is partitioned by", table.partitionFields(), declared.partitionFields(), differences);
    compare(
        "its ordering field is",
        Objects.toString(table.orderingField(), "unset"),
        Objects.toString(declared.orderingField(), "unset"),
        differences);
    compare("its index scope is", table.indexScope(), declared.indexScope(), differences);
    if (!table.partitionFields().isEmpty()) {
      compare(
          "its 'partition.hive-style' is", table.hiveStyle(), declared.hiveStyle(), differences);
      compare(
          "its 'partition.url-encode' is",
          table.escapePartitions(),
          declared.escapePartitions(),
          differences);
      compare(
          "its 'drop.partition.columns' is",
          table.dropPartitionColumns(),
          declared.dropPartitionColumns(),
          differences);
    }
    return differences;
  }

  private static void compare(
      String what, Object table, Object declared, List<String> differences) {
    if (!table.equals(declared)) {
      differences.add(what + " " + table + ", not " + declared);
    }
  }
}
