package io.lake.flink.internal.sql;

import io.lake.LakeException;
import io.lake.flink.internal.source.ScanSettings;
import io.lake.flink.internal.types.Columns;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** Refuses DDL that would misread the table. */
final class ReadDeclarations {
  private ReadDeclarations() {}

  /** An empty key or partition list claims nothing. */
  static void check(
      ScanSettings scan, RowType declared, List<String> key, List<String> partitions) {
    TableDefinition table = scan.table();
    List<String> differences = columnDifferences(scan, declared, key);
    if (!key.isEmpty() && !isKey(Set.copyOf(key), table)) {
      differences.add("its key is " + table.keyFields() + ", not " + key);
    }
    if (!partitions.isEmpty() && !partitions.equals(table.partitionFields())) {
      differences.add("it is partitioned by " + table.partitionFields() + ", not " + partitions);
    }
    if (!differences.isEmpty()) {
      throw new LakeException(
          "The DDL contradicts the table at "
              + Text.quote(scan.location().path())
              + ": "
              + String.join("; ", differences)
              + ". Declare any of its columns "
              + Schemas.columnNames(table.schema())
              + " as the table has them.");
    }
  }

  static boolean hasColumns(ScanSettings scan, RowType declared, List<String> key) {
    return columnDifferences(scan, declared, key).isEmpty();
  }

  private static List<String> columnDifferences(
      ScanSettings scan, RowType declared, List<String> key) {
    List<String> differences = new ArrayList<>();
    for (RowType.RowField column : declared.getFields()) {
      int position = scan.type().getFieldIndex(column.getName());
      if (position < 0) {
        differences.add("it has no column " + Text.quote(column.getName()));
        continue;
      }
      LogicalType stored = scan.type().getTypeAt(position);
      // Hudi often declares a key nullable. Should a null turn up, reading it fails.
      LogicalType expected = key.contains(column.getName()) ? stored.copy(false) : stored;
      if (!Columns.canRead(column.getType(), expected)) {
        differences.add(
            "column %s is %s, not %s"
                .formatted(
                    Text.quote(column.getName()),
                    stored.asSummaryString(),
                    column.getType().asSummaryString()));
      }
    }
    return differences;
  }

  /** Refuses DDL under which Flink would drop deletes, or apply them to the wrong rows. */
  static void checkDeletes(ScanSettings scan, RowType declared, List<String> key) {
    if (!scan.reportsDeletes()) {
      return;
    }
    List<String> identity = Columns.identity(scan.table());
    String advice = null;
    if (scan.marksDeletes()) {
      if (!key.isEmpty() && (scan.mode().streaming() || !key.containsAll(identity))) {
        advice = "Leave out the primary key, as a key may come in several rows";
      } else if (declared.getFields().stream()
          .anyMatch(
              column -> !column.getType().isNullable() && !identity.contains(column.getName()))) {
        advice = "Declare no column NOT NULL but " + identity + ", as a delete has no other values";
      }
    } else if (!scan.mode().streaming()) {
      advice = "Add the column: deleted BOOLEAN METADATA VIRTUAL";
    } else if (!key.containsAll(identity)) {
      advice = "Declare PRIMARY KEY (" + String.join(", ", identity) + ") NOT ENFORCED";
    }
    if (advice != null) {
      throw new LakeException(
          "The DDL cannot carry the deletes of the table at %s. %s."
              .formatted(Text.quote(scan.location().path()), advice));
    }
  }

  private static boolean isKey(Set<String> declared, TableDefinition table) {
    return declared.equals(Set.copyOf(table.keyFields()))
        || declared.equals(Set.copyOf(Columns.identity(table)));
  }
}
