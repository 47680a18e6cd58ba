package io.lake.flink.internal.sql;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.options.Translation;
import io.lake.flink.internal.source.QueryNeeds;
import io.lake.flink.internal.source.ScanSettings;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Turns {@code 'connector' = 'lake'} into a source or a sink. */
public class LakeTableFactory implements DynamicTableSourceFactory, DynamicTableSinkFactory {

  @Override
  public String factoryIdentifier() {
    return "lake";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of(LakeOptions.PATH);
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    Set<ConfigOption<?>> options = new HashSet<>(LakeOptions.SQL);
    options.remove(LakeOptions.PATH);
    return options;
  }

  @Override
  public DynamicTableSink createDynamicTableSink(Context context) {
    return createDynamicTableSink(context, null);
  }

  public DynamicTableSink createDynamicTableSink(
      Context context, @Nullable Replacement replacement) {
    ResolvedCatalogTable table = context.getCatalogTable();
    Translation ported =
        Translation.forWriting(declaredOptions(table), primaryKey(table), table.getPartitionKeys());
    Configuration options = OptionParser.parse(ported.options(), LakeOptions.SQL);
    SinkDeclaration declaration =
        new SinkDeclaration(
            location(options), rowType(table), ported.key(), ported.partitions(), options);
    ported.unorderedBy().ifPresent(option -> requireNoOrdering(declaration, option));
    boolean keyIsChecked =
        context.getConfiguration().get(ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE)
            != ExecutionConfigOptions.UpsertMaterialize.NONE;
    return TargetColumns.keptApart(
        new LakeTableSink(
            declaration,
            declaration.resolve(null),
            table,
            keyIsChecked ? primaryKey(table) : List.of(),
            replacement));
  }

  /** An ordering field that is left out comes from the table, and would drop rows as late. */
  private static void requireNoOrdering(SinkDeclaration declaration, String option) {
    String ordering = declaration.resolve(null).definition().orderingField();
    if (ordering != null) {
      throw new LakeException(
          "The option "
              + Text.quote(option)
              + " lets the last arrival win, but "
              + Text.quote(declaration.location().path())
              + " has the ordering field "
              + Text.quote(ordering)
              + ". Remove the option, or write to a new path.");
    }
  }

  @Override
  public DynamicTableSource createDynamicTableSource(Context context) {
    ResolvedCatalogTable table = context.getCatalogTable();
    Translation ported = forReading(table);
    Configuration options = OptionParser.parse(ported.options(), LakeOptions.SQL);
    ScanSettings scan = ScanSettings.of(location(options), options);
    if (scan.mode().asOf() != null
        && !ReadDeclarations.hasColumns(scan, rowType(table), ported.key())) {
      scan = scan.allWithLatestColumns();
    }
    ReadDeclarations.check(scan, rowType(table), ported.key(), ported.partitions());
    boolean marked =
        table.getResolvedSchema().getColumns().stream()
            .anyMatch(Column.MetadataColumn.class::isInstance);
    scan = marked ? scan.withDeleteMarks() : scan;
    ReadDeclarations.checkDeletes(scan, rowType(table), primaryKey(table));
    QueryNeeds needs = needs(context, scan);
    LakeTableSource source =
        new LakeTableSource(
            scan.withType(rowType(table)).withNeeds(needs), primaryKey(table), options);

    boolean unsortable = List.of().equals(needs.order());
    return unsortable && !scan.mode().streaming() ? new LakeTableSource.Untimed(source) : source;
  }

  private static QueryNeeds needs(Context context, ScanSettings scan) {
    ResolvedSchema schema = context.getCatalogTable().getResolvedSchema();
    boolean batch =
        context.getConfiguration().get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH;
    List<String> order = batch ? null : EventTime.columnsOf(schema);
    boolean upserts = scan.reportsDeletes() && !scan.marksDeletes();
    boolean computes =
        schema.getColumns().stream().anyMatch(Column.ComputedColumn.class::isInstance);
    return new QueryNeeds(upserts, order != null || (upserts && computes), order);
  }

  static Translation forReading(ResolvedCatalogTable table) {
    return Translation.forReading(
        declaredOptions(table), primaryKey(table), table.getPartitionKeys());
  }

  private static Map<String, String> declaredOptions(ResolvedCatalogTable table) {
    Map<String, String> options = new HashMap<>(table.getOptions());
    options.remove(FactoryUtil.CONNECTOR.key());
    options.remove(FactoryUtil.PROPERTY_VERSION.key());
    return options;
  }

  private static TableLocation location(Configuration options) {
    String path = options.get(LakeOptions.PATH);
    if (path == null) {
      throw new LakeException(
          "The table has no 'path'. Add the option, with the table's directory.");
    }
    return TableLocation.of(path).with(options.toMap());
  }

  /** The type of the columns that are stored. */
  public static RowType rowType(ResolvedCatalogTable table) {
    return (RowType) table.getResolvedSchema().toPhysicalRowDataType().getLogicalType();
  }

  /** Empty if the table declares none. */
  public static List<String> primaryKey(ResolvedCatalogTable table) {
    return table
        .getResolvedSchema()
        .getPrimaryKey()
        .map(UniqueConstraint::getColumns)
        .orElse(List.of());
  }
}
