package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.options.Translation;
import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * {@code ALTER TABLE ... ADD}, {@code MODIFY} and {@code DROP}, under the rules for a sink's
 * declaration.
 */
final class AlterColumns {
  private AlterColumns() {}

  static void apply(TableLocation location, CatalogTable before, ResolvedCatalogTable after)
      throws IOException {
    RowType type = (RowType) after.getResolvedSchema().toPhysicalRowDataType().getLogicalType();
    List<String> key =
        after
            .getResolvedSchema()
            .getPrimaryKey()
            .map(UniqueConstraint::getColumns)
            .orElse(List.of());
    // The catalog may show another key than the table's, or none.
    boolean sameKey =
        key.equals(
            before
                .getUnresolvedSchema()
                .getPrimaryKey()
                .map(shown -> shown.getColumnNames())
                .orElse(List.of()));
    Map<String, String> options = CatalogTables.storable(after.getOptions());
    Translation ported = Translation.forWriting(options, key, after.getPartitionKeys());
    SinkDeclaration declared =
        new SinkDeclaration(
            location,
            type,
            sameKey ? null : key,
            after.getPartitionKeys(),
            OptionParser.parse(ported.options(), LakeOptions.SQL));
    TableDefinition table = ExistingTable.reconcile(location, declared.resolve(null).definition());
    requireKept(location, AvroSchemas.toRowType(table.schema()), type, key);

    Storage storage = location.open();
    boolean widens = !table.schema().equals(SplitPlanner.latest(storage).definition().schema());
    if (widens) {
      Tables.widen(storage, table.schema());
    }
    storage.replace(
        Declaration.PATH, Declaration.of(after).withOptions(options, ported.options()).encode());
    if (widens) {
      new SyncOptions(options).syncAfter("its columns are changed", location);
    }
  }

  /**
   * A sink may declare another nullability, but here the statement would seem to have changed it.
   */
  private static void requireKept(
      TableLocation location, RowType stored, RowType declared, List<String> key) {
    for (RowType.RowField column : stored.getFields()) {
      LogicalType wanted = declared.getTypeAt(declared.getFieldIndex(column.getName()));
      LogicalType kept = DeclaredTypes.fit(wanted, column.getType());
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
