package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.options.Translation;
import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.sql.LakeTableFactory;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.Columns;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.options.SyncMemory;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** Translates between Flink's description of a table and the table with its declaration. */
final class CatalogTables {
  private static final String CONNECTOR = "lake";

  private CatalogTables() {}

  static CatalogTable read(TableLocation location) throws IOException {
    Storage storage = location.open();
    Declaration declaration = Declaration.read(storage);
    SplitPlanner snapshot = SplitPlanner.latest(storage);
    TableDefinition table = snapshot.definition();
    boolean own = Tables.isLakesOwn(storage);
    Map<String, String> options = declaration.options();
    options.put(FactoryUtil.CONNECTOR.key(), CONNECTOR);
    if (own) {
      options.putAll(fixedOptions(table));
    }

    return CatalogTable.newBuilder()
        // Hudi's inserts may repeat a key, and Flink would trust a primary key that was declared.
        .schema(
            declaration.schema(
                AvroSchemas.toRowType(table.schema()), own ? uniqueKey(snapshot) : List.of()))
        .comment(declaration.comment())
        .partitionKeys(table.partitionFields())
        .options(options)
        .build();
  }

  /** False if someone else created the table first. */
  static boolean create(Warehouse warehouse, ObjectPath path, ResolvedCatalogTable table)
      throws IOException {
    Translation options = translate(table);
    return warehouse
        .directories(path.getDatabaseName())
        .create(
            path.getObjectName(),
            definition(warehouse.location(path), table, options, options.options()),
            declaration(table, options));
  }

  /** Creates the table that is to replace this one, and describes it for the statement's sink. */
  static CatalogTable stage(Warehouse warehouse, ObjectPath path, ResolvedCatalogTable table)
      throws IOException {
    String attempt = UUID.randomUUID().toString();
    TableLocation location =
        Replacements.location(
            warehouse.location(path.getDatabaseName()), path.getObjectName(), attempt);
    Translation options = translate(table);
    Map<String, String> unsynced = new HashMap<>(options.options());
    SyncOptions syncs = StagedTable.extractSyncs(unsynced);
    TableDefinition definition = definition(location, table, options, unsynced);
    syncs.check(warehouse.location(path), definition);
    warehouse
        .directories(path.getDatabaseName())
        .stage(path.getObjectName(), attempt, definition, declaration(table, options));

    CatalogTable staged = read(location);
    Map<String, String> forSink = new HashMap<>(options.options());
    forSink.put(FactoryUtil.CONNECTOR.key(), CONNECTOR);
    forSink.putAll(StagedTable.options(attempt, Tables.idOf(location.open()).orElseThrow()));
    return staged.copy(forSink);
  }

  private static Translation translate(ResolvedCatalogTable table) {
    if (table.getDistribution().isPresent()) {
      throw new LakeException("A Lake table has no buckets. Leave out DISTRIBUTED.");
    }
    return Translation.forWriting(
        storable(table.getOptions()), LakeTableFactory.primaryKey(table), table.getPartitionKeys());
  }

  private static TableDefinition definition(
      TableLocation location,
      ResolvedCatalogTable table,
      Translation layout,
      Map<String, String> options) {
    return new SinkDeclaration(
            location,
            LakeTableFactory.rowType(table),
            layout.key(),
            layout.partitions(),
            OptionParser.parse(options, LakeOptions.SQL))
        .resolve(null)
        .definition();
  }

  private static Declaration declaration(ResolvedCatalogTable table, Translation options) {
    return Declaration.of(table).withOptions(options.withoutLayoutAliases(), options.options());
  }

  /** Takes the options that are to remain, and the keys that the statement resets. */
  static void replaceOptions(TableLocation location, Map<String, String> given, List<String> reset)
      throws IOException {
    Storage storage = location.open();
    Map<String, String> options = storable(given);
    TableDefinition table = SplitPlanner.latest(storage).definition();
    Translation ported =
        Translation.forWriting(options, table.keyFields(), table.partitionFields());
    Configuration parsed = OptionParser.parse(ported.options(), LakeOptions.SQL);
    if (Tables.isLakesOwn(storage)) {
      options = ported.withoutLayoutAliases();
      if (!Objects.equals(parsed.get(LakeOptions.ORDERING_FIELD), table.orderingField())
          || (ported.unorderedBy().isPresent() && table.orderingField() != null)
          || !ported.key().equals(table.keyFields())
          || !ported.partitions().equals(table.partitionFields())
          || parsed.get(LakeOptions.INDEX_SCOPE) != table.indexScope()
          || parsed.get(LakeOptions.TABLE_TYPE) != table.type()) {
        throw new LakeException(
            "Table "
                + Text.quote(location.path())
                + " keeps the key, partitioning, 'table.type', 'ordering.field' and 'index.scope' that it was created with. To change them, copy its rows into a new table.");
      }
      // Refuses now what the next INSERT would.
      SinkSettings sink =
          new SinkDeclaration(location, AvroSchemas.toRowType(table.schema()), null, null, parsed)
              .resolve(null);
      if (Tables.isWritable(storage)) {
        TableDefinition unused = ExistingTable.reconcile(location, sink.definition());
      }
    }
    Declaration before = Declaration.read(storage);
    // What the table remembers would otherwise come back into force.
    Set<String> removed = new HashSet<>(reset);
    removed.addAll(
        Translation.forWriting(before.options(), table.keyFields(), table.partitionFields())
            .options()
            .keySet());
    removed.removeAll(ported.options().keySet());
    SyncMemory memory = SyncMemory.read(storage);
    for (String key : removed) {
      memory.forget(key);
    }
    storage.replace(Declaration.PATH, before.withOptions(options, ported.options()).encode());
  }

  /**
   * {@code ALTER TABLE ... ADD}, {@code MODIFY} and {@code DROP}, under the rules for a sink's
   * declaration.
   */
  static void replaceColumns(
      TableLocation location, CatalogTable before, ResolvedCatalogTable after) throws IOException {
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
    Map<String, String> options = storable(after.getOptions());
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

  static Map<String, String> storable(Map<String, String> given) {
    Map<String, String> options = new HashMap<>(given);
    String connector = options.remove(FactoryUtil.CONNECTOR.key());
    if (connector != null && !connector.equals(CONNECTOR)) {
      throw new LakeException(
          "A Lake catalog holds only Lake tables, not those of the connector "
              + Text.quote(connector)
              + ". Use CREATE TEMPORARY TABLE, or another catalog.");
    }
    refusePath(options);
    for (String key : options.keySet()) {
      if (TableLocation.isSetting(key)) {
        throw new LakeException(
            "The storage option "
                + Text.quote(key)
                + " may be a secret, and the catalog stores none. Give it in CREATE CATALOG.");
      }
    }
    Warehouse.refuseSecrets(options);
    return options;
  }

  static void refusePath(Map<String, String> options) {
    if (options.containsKey(LakeOptions.PATH.key())) {
      throw new LakeException(
          "A table of a Lake catalog is in the warehouse and takes no 'path'. Leave it out, or use CREATE TEMPORARY TABLE for a table elsewhere.");
    }
  }

  private static Map<String, String> fixedOptions(TableDefinition table) {
    Map<String, String> options = new HashMap<>();
    if (table.type() != LakeOptions.TABLE_TYPE.defaultValue()) {
      options.put(LakeOptions.TABLE_TYPE.key(), table.type().toString());
    }
    if (table.orderingField() != null) {
      options.put(LakeOptions.ORDERING_FIELD.key(), table.orderingField());
    }
    if (table.indexScope() == TableDefinition.IndexScope.PARTITION) {
      options.put(LakeOptions.INDEX_SCOPE.key(), "partition");
    }
    return options;
  }

  /** The columns that are unique in the whole table and never null; none if there are no such. */
  private static List<String> uniqueKey(SplitPlanner snapshot) {
    TableDefinition table = snapshot.definition();
    boolean nullPartition =
        table.indexScope() == TableDefinition.IndexScope.PARTITION
            && snapshot.partitions().stream()
                .anyMatch(path -> path.contains(Values.NULL_PARTITION));
    return nullPartition ? List.of() : Columns.identity(table);
  }
}
