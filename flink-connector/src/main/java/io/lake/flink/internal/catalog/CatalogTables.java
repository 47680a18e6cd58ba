package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.flink.internal.options.ColumnOptions;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.options.Translation;
import io.lake.flink.internal.sink.ExistingTable;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.sql.LakeTableFactory;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.Columns;
import io.lake.flink.internal.types.SchemaEvolution;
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
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.FactoryUtil;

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
    Map<String, String> stored = options.withoutLayoutAliases();
    stored.keySet().removeIf(ColumnOptions::owns);
    return Declaration.of(table).withOptions(stored, options.options());
  }

  /**
   * Leaves out the rules of the columns that the schema has, which states them itself. The others
   * wait for their columns.
   */
  static Map<String, String> withoutRules(Map<String, String> options, Schema table) {
    Map<String, String> rest = new HashMap<>(options);
    rest.keySet()
        .removeIf(key -> ColumnOptions.owns(key) && !ColumnOptions.isForOtherColumn(key, table));
    return rest;
  }

  /** Takes the options that are to remain, and the keys that the statement resets. */
  static void replaceOptions(TableLocation location, Map<String, String> given, List<String> reset)
      throws IOException {
    Storage storage = location.open();
    Map<String, String> options = storable(given);
    TableDefinition table = SplitPlanner.latest(storage).definition();
    Translation ported =
        Translation.forWriting(options, table.keyFields(), table.partitionFields());
    Map<String, String> due = new HashMap<>(ported.options());
    due.keySet().removeIf(key -> ColumnOptions.isForOtherColumn(key, table.schema()));
    Configuration parsed = OptionParser.parse(due, LakeOptions.SQL);
    if (Tables.isLakesOwn(storage)) {
      options = withoutRules(ported.withoutLayoutAliases(), table.schema());
      if (!Collections.disjoint(reset, ColumnOptions.of(table.schema()).keySet())) {
        throw new LakeException(
            "The columns of "
                + Text.quote(location.path())
                + " keep the merge functions, orders and defaults that they were added with. To change them, add a new column.");
      }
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
        ExistingTable.Reconciled unused =
            ExistingTable.reconcile(location, sink.definition(), SchemaEvolution.Source.ALTER);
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
    Map<String, String> options = new HashMap<>(ColumnOptions.of(table.schema()));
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
