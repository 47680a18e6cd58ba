package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.sql.LakeTableFactory;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * Gives the connector a catalog table's path. The path is not among the table's options, as {@code
 * CREATE TABLE LIKE} would copy it.
 */
final class CatalogTableFactory extends LakeTableFactory {
  private final Warehouse warehouse;

  CatalogTableFactory(Warehouse warehouse) {
    this.warehouse = warehouse;
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    ObjectPath path = context.getObjectIdentifier().toObjectPath();
    SystemTable system = SystemTable.of(path.getObjectName()).orElse(null);
    if (system == null) {
      return super.createDynamicTableSource(
          located(context, context.getCatalogTable().getOptions(), warehouse.location(path)));
    }
    Map<String, String> options = new HashMap<>(context.getCatalogTable().getOptions());
    options.remove(FactoryUtil.CONNECTOR.key());
    String asOf = options.remove(LakeOptions.READ_AS_OF.key());
    if (asOf != null && system == SystemTable.TIMELINE) {
      throw new LakeException("A timeline has no past versions. Filter it by `instant` instead.");
    }
    if (!options.isEmpty()) {
      throw new LakeException(
          "The system table "
              + Text.quote(path.getFullName())
              + " takes no option but 'read.as-of'. Leave out the others.");
    }
    ObjectPath subject =
        new ObjectPath(path.getDatabaseName(), system.subject(path.getObjectName()));
    return new SystemTableSource(system, warehouse.location(subject), asOf);
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    ObjectPath path = context.getObjectIdentifier().toObjectPath();
    refuseSystemTable(path);
    ResolvedCatalogTable table = context.getCatalogTable();
    if (table.getResolvedSchema().getPrimaryKey().isEmpty()
        && "partition".equals(table.getOptions().get(LakeOptions.INDEX_SCOPE.key()))) {
      throw new LakeException(
          "The catalog cannot write "
              + Text.quote(path.getFullName())
              + ": its keys are unique only within a partition, and it has a null partition, which a primary key cannot hold. Write it through CREATE TEMPORARY TABLE with the 'path' "
              + Text.quote(warehouse.location(path).path())
              + ".");
    }
    Map<String, String> options = new HashMap<>(table.getOptions());
    StagedTable staged =
        StagedTable.extract(
            warehouse.location(path.getDatabaseName()), path.getObjectName(), options);
    return super.createDynamicTableSink(
        located(context, options, staged == null ? warehouse.location(path) : staged.location()),
        staged);
  }

  static void refuseSystemTable(ObjectPath path) {
    if (SystemTable.of(path.getObjectName()).isPresent()) {
      throw new LakeException(
          Text.quote(path.getFullName())
              + " names a system table, which can only be read. Name a table of rows.");
    }
  }

  private Context located(Context context, Map<String, String> given, TableLocation location) {
    Map<String, String> options = new HashMap<>(given);
    CatalogTables.refusePath(options);
    warehouse.root().settings().forEach(options::putIfAbsent);
    options.put(LakeOptions.PATH.key(), location.path());
    return new FactoryUtil.DefaultDynamicTableContext(
        context.getObjectIdentifier(),
        context.getCatalogTable().copy(options),
        Map.of(),
        context.getConfiguration(),
        context.getClassLoader(),
        context.isTemporary());
  }
}
