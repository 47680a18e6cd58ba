package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.flink.internal.options.ColumnOptions;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.options.Translation;
import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.sql.LakeTableFactory;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.SchemaEvolution;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableSettings;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** {@code ALTER TABLE ... ADD}, {@code MODIFY}, {@code RENAME} and {@code DROP}. */
final class ColumnChanges {
  private ColumnChanges() {}

  static void apply(
      TableLocation location,
      CatalogTable before,
      ResolvedCatalogTable after,
      List<TableChange> changes)
      throws IOException {
    Storage storage = location.open();
    Schema first = SplitPlanner.latest(storage).definition().schema();
    Map<String, String> options = CatalogTables.storable(after.getOptions());
    // The table states those of its own columns, under their present names.
    options.keySet().removeAll(ColumnOptions.of(first).keySet());
    renameAndDrop(location, changes);
    RowType type = LakeTableFactory.rowType(after);
    List<String> key = LakeTableFactory.primaryKey(after);
    // The catalog may show another key than the table's, or none.
    boolean sameKey =
        key.equals(
            before
                .getUnresolvedSchema()
                .getPrimaryKey()
                .map(shown -> shown.getColumnNames())
                .orElse(List.of()));
    Translation ported = Translation.forWriting(options, key, after.getPartitionKeys());
    Schema declaredColumns = AvroSchemas.of(location.name(), type);
    Map<String, String> due = new HashMap<>(ported.options());
    due.keySet().removeIf(option -> ColumnOptions.isForOtherColumn(option, declaredColumns));
    SinkDeclaration declared =
        new SinkDeclaration(
            location,
            type,
            sameKey ? null : key,
            after.getPartitionKeys(),
            OptionParser.parse(due, LakeOptions.SQL));
    TableDefinition table =
        ExistingTable.reconcile(
                location, declared.resolve(null).definition(), SchemaEvolution.Source.ALTER)
            .table();
    requireKept(location, AvroSchemas.toRowType(table.schema()), type, key);
    Tables.alter(storage, table.schema());
    storage.replace(
        Declaration.PATH,
        Declaration.of(after)
            .withOptions(CatalogTables.withoutRules(options, table.schema()), ported.options())
            .encode());
    if (!table.schema().equals(first) && Tables.likelyJob(storage).isEmpty()) {
      new SyncOptions(options).syncAfter("its columns are changed", location);
    }
  }

  private static void renameAndDrop(TableLocation location, List<TableChange> changes)
      throws IOException {
    Storage storage = location.open();
    TableDefinition table = Tables.definitionToWrite(storage).orElseThrow();
    Schema schema = table.schema();
    // Only stored columns count, and not computed ones.
    for (TableChange change : changes) {
      if (change instanceof TableChange.ModifyColumnName rename
          && Schemas.find(schema, rename.getOldColumnName()) != null) {
        requireUnused(location, rename.getOldColumnName());
        if (rename.getOldColumnName().equalsIgnoreCase(rename.getNewColumnName())) {
          throw refusal(
              location,
              "its column "
                  + Text.quote(rename.getOldColumnName())
                  + " cannot change just its case, which Hudi's readers ignore. Rename it twice, by way of another name");
        }
        schema =
            Values.withRenamedColumn(schema, rename.getOldColumnName(), rename.getNewColumnName());
      } else if (change instanceof TableChange.DropColumn drop
          && Schemas.find(schema, drop.getColumnName()) != null) {
        requireUnused(location, drop.getColumnName());
        schema = Values.withDroppedColumn(schema, drop.getColumnName());
      }
    }
    if (!schema.equals(table.schema())) {
      check(location, table, schema);
      Tables.alter(storage, schema);
    }
  }

  private static void check(TableLocation location, TableDefinition table, Schema changed) {
    List<String> objections = new ArrayList<>(Values.objectionsToWidening(table, changed));
    for (Schema.Field column : changed.getFields()) {
      String orderedBy = ColumnRule.of(column).orderedBy();
      if (orderedBy != null && Schemas.find(changed, orderedBy) == null) {
        objections.add(
            "its column "
                + Text.quote(orderedBy)
                + " orders "
                + Text.quote(Schemas.nameOf(column))
                + ". Drop that one too");
      }
    }
    if (!objections.isEmpty()) {
      throw refusal(location, objections.get(0));
    }
    // Refuses a table with no column, and a name that no column can have.
    Schema unused = AvroSchemas.of(location.name(), AvroSchemas.toRowType(changed));
  }

  /** Writers would take the deletes for rows once the name meant nothing. */
  private static void requireUnused(TableLocation location, String column) throws IOException {
    if (TableSettings.read(location.open())
        .deleteField()
        .map(Schemas::nameOf)
        .filter(column::equals)
        .isPresent()) {
      throw refusal(
          location,
          "its column " + Text.quote(column) + " is the 'delete.field'. RESET that option first");
    }
  }

  private static LakeException refusal(TableLocation location, String problem) {
    return new LakeException(
        "Table " + Text.quote(location.path()) + " is not changed: " + problem + ".");
  }

  /**
   * A sink may declare another nullability, but here the statement would seem to have changed it.
   */
  private static void requireKept(
      TableLocation location, RowType stored, RowType declared, List<String> key) {
    for (RowType.RowField column : stored.getFields()) {
      LogicalType wanted = declared.getTypeAt(declared.getFieldIndex(column.getName()));
      LogicalType kept = Declaration.fit(wanted, column.getType());
      if (!wanted.equals(key.contains(column.getName()) ? kept.copy(false) : kept)) {
        throw new LakeException(
            "The column "
                + Text.quote(column.getName())
                + " of "
                + Text.quote(location.path())
                + " can only be "
                + kept.asSummaryString()
                + ", as what is nullable and what is NOT NULL cannot change. Declare it so, or copy the rows into a new table.");
      }
    }
  }
}
