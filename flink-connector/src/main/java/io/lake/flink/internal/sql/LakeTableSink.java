package io.lake.flink.internal.sql;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.OverwriteMode;
import io.lake.flink.internal.options.ReadView;
import io.lake.flink.internal.options.SinkDeclaration;
import io.lake.flink.internal.plan.Changelog;
import io.lake.flink.internal.plan.KeyOrder;
import io.lake.flink.internal.plan.LastStep;
import io.lake.flink.internal.plan.OwnReads;
import io.lake.flink.internal.sink.InputColumns;
import io.lake.flink.internal.sink.SinkInputs;
import io.lake.flink.internal.sink.SinkPipeline;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.types.Columns;
import io.lake.flink.internal.types.RowAddress;
import io.lake.table.LakeTable;
import io.lake.table.TableMaintenance;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsDeletePushDown;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelDelete;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelUpdate;
import org.apache.flink.table.connector.sink.abilities.SupportsTruncate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * {@code INSERT INTO}, {@code INSERT OVERWRITE}, {@code UPDATE}, {@code DELETE} and {@code
 * TRUNCATE}.
 */
final class LakeTableSink
    implements DynamicTableSink,
        SupportsPartitioning,
        SupportsOverwrite,
        SupportsRowLevelUpdate,
        SupportsRowLevelDelete,
        SupportsDeletePushDown,
        SupportsTruncate {
  /** Spelled out, since Flink 1.20 has no {@code upsert(false)}. Its deletes are always whole. */
  private static final ChangelogMode UPSERTS_WITH_WHOLE_DELETES =
      ChangelogMode.newBuilder()
          .addContainedKind(RowKind.INSERT)
          .addContainedKind(RowKind.UPDATE_AFTER)
          .addContainedKind(RowKind.DELETE)
          .build();

  private final SinkDeclaration declaration;
  private final SinkSettings settings;

  /** The DDL, computed columns included, which a statement's column list refers to. */
  private final ResolvedCatalogTable ddl;

  /** The primary key, if Flink sees to it that an updating query keeps it unique. */
  private final List<String> checkedKey;

  private final @Nullable Replacement replacement;

  private Map<String, String> partition = Map.of();
  private boolean overwrite;
  private Intent rowLevel = Intent.INSERT;

  /** False for an UPDATE that leaves the delete field as it is stored, which may be true. */
  private boolean marksDeletes = true;

  /** Whether this is an UPDATE that leaves the ordering field as it is stored. */
  private boolean keepsOrdering;

  /** Flink makes all sinks of a statement set before it lays out any. */
  private long createdAt = System.nanoTime();

  /** The planner says so, except when it runs a compiled plan. */
  private boolean knownInsertOnly;

  LakeTableSink(
      SinkDeclaration declaration,
      SinkSettings settings,
      ResolvedCatalogTable ddl,
      List<String> checkedKey,
      @Nullable Replacement replacement) {
    this.declaration = declaration;
    this.settings = settings;
    this.ddl = ddl;
    this.checkedKey = checkedKey;

    this.replacement = replacement;
  }

  @Override
  public ChangelogMode getChangelogMode(ChangelogMode offered) {
    // A later call may offer every kind, only to learn what the sink accepts.
    knownInsertOnly |= offered.containsOnly(RowKind.INSERT);
    if (RowAddress.isNeeded(settings.definition(), rowLevel)) {
      return ChangelogMode.all();
    }
    if (offered.containsOnly(RowKind.INSERT) || settings.definition().isAppendOnly()) {
      return ChangelogMode.insertOnly();
    }
    if (ColumnRule.accumulates(settings.definition().schema())) {
      return ChangelogMode.all();
    }
    // Under a partition index, a delete must say which partition it means.
    return settings.definition().indexScope() == TableDefinition.IndexScope.GLOBAL
        ? ChangelogMode.upsert()
        : UPSERTS_WITH_WHOLE_DELETES;
  }

  /** The planner puts the values into the rows. */
  @Override
  public void applyStaticPartition(Map<String, String> values) {
    partition = Map.copyOf(values);
  }

  @Override
  public void applyOverwrite(boolean isOverwrite) {
    overwrite = isOverwrite;
  }

  @Override
  public RowLevelUpdateInfo applyRowLevelUpdate(
      List<Column> updated, @Nullable RowLevelModificationScanContext context) {

    List<String> identity = Columns.identity(settings.definition());
    for (Column column : updated) {
      String name = column.getName();
      if (!column.isPhysical()) {
        throw new LakeException(
            "UPDATE cannot set "
                + Text.quote(name)
                + ", which "
                + Text.quote(settings.location().path())
                + " does not store. Set the columns that it is computed from.");
      }
      if (identity.contains(name)) {
        throw new LakeException(
            "UPDATE cannot set "
                + Text.quote(name)
                + ", which identifies the rows of "
                + Text.quote(settings.location().path())
                + ". INSERT the new rows and DELETE the old ones.");
      }
    }
    requireLatestRows("UPDATE");
    rowLevel = Intent.UPDATE;
    keepsOrdering =
        updated.stream()
            .noneMatch(column -> column.getName().equals(settings.definition().orderingField()));
    marksDeletes =
        updated.stream().anyMatch(column -> column.getName().equals(settings.deleteField()));
    return new StoredColumns(ddl.getResolvedSchema(), settings.definition().isAppendOnly());
  }

  @Override
  public RowLevelDeleteInfo applyRowLevelDelete(@Nullable RowLevelModificationScanContext context) {
    requireLatestRows("DELETE");
    rowLevel = Intent.DELETE;
    return new StoredColumns(ddl.getResolvedSchema(), settings.definition().isAppendOnly());
  }

  @Override
  public boolean applyDeleteFilters(List<ResolvedExpression> filters) {
    Optional<Map<String, String>> values =
        PartitionDeletes.valuesOf(filters, settings.definition().partitionFields());
    // Deleting row by row leaves the tombstones that keep late rows out.
    if (values.isEmpty() || settings.definition().orderingField() != null) {
      return false;
    }
    partition = values.get();
    return true;
  }

  @Override
  public Optional<Long> executeDeletion() {
    drop(partition);
    return Optional.empty();
  }

  @Override
  public void executeTruncation() {
    drop(Map.of());
  }

  @Override
  @SuppressWarnings("deprecation") // Its successor is not in Flink 1.20.
  public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
    InputColumns columns = columnsOf(context.getTargetColumns().orElse(new int[0][]));
    boolean accumulates = columns.retracts() && columns.accumulatesIn(settings.definition());
    boolean mayUpdate =
        !context.isBounded()
            && !knownInsertOnly
            && !settings.definition().isAppendOnly()
            && !accumulates;
    // The provider states no parallelism: the planner would add a shuffle before the sink's own.
    return new DataStreamSinkProvider() {
      @Override
      public DataStreamSink<?> consumeDataStream(
          ProviderContext provider, DataStream<RowData> planned) {
        DataStream<RowData> rows = accumulates ? Changelog.withoutMaterializer(planned) : planned;
        requireWholeIdentity(rows);
        if (mayUpdate) {
          requirePrimaryKey(rows);
        }
        SinkSettings sink = provider.generateUid("lake").map(declaration::resolve).orElse(settings);
        return attach(
            settings.tuning().setsBadRowsAside() ? Changelog.withoutNotNullCheck(rows) : rows,
            columns,
            marksDeletes ? sink : sink.withoutDeleteField(),
            mayUpdate);
      }
    };
  }

  @Override
  public DynamicTableSink copy() {
    LakeTableSink copy = new LakeTableSink(declaration, settings, ddl, checkedKey, replacement);
    copy.knownInsertOnly = knownInsertOnly;
    copy.partition = partition;
    copy.overwrite = overwrite;
    copy.rowLevel = rowLevel;
    copy.marksDeletes = marksDeletes;
    copy.keepsOrdering = keepsOrdering;
    copy.createdAt = createdAt;
    return copy;
  }

  @Override
  public String asSummaryString() {
    return "Lake";
  }

  private DataStreamSink<?> attach(
      DataStream<RowData> input, InputColumns columns, SinkSettings declared, boolean mayUpdate) {
    Optional<SinkInputs> earlier =
        SinkInputs.find(input.getExecutionEnvironment(), declared.location(), createdAt);
    SinkSettings sink = earlier.map(inputs -> inputs.forNextInput(declared)).orElse(declared);
    DataStream<RowData> rows = KeyOrder.keep(input, declaration.type(), sink.definition());
    OwnReads reads = OwnReads.of(rows, sink.location());
    reads.refuseEndlessJoin();
    Changelog changelog = new Changelog(declaration.type(), sink);
    UnaryOperator<DataStream<Void>> ending =
        replacement == null ? UnaryOperator.identity() : swap(rows, replacement);
    Set<Intent.Trait> traits = new HashSet<>(mayUpdate ? changelog.traits(rows) : Set.of());

    if (replacement != null) {
      traits.add(Intent.Trait.REPLACES_TABLE);
    }
    DataStream<RowData> settled =
        mayUpdate
            ? changelog.settle(rows, columns, checkedKey, reads)
            : changelog.holdForLookups(rows, reads);
    SinkSettings qualified =
        sink.withIntent(
            reads
                .qualify(intent())
                .withTraits(traits)
                .withWholeUpdates(Changelog.hasWholeUpdates(rows)));
    earlier.ifPresent(inputs -> inputs.join(settled, columns, qualified));
    return earlier
        .orElseGet(() -> SinkPipeline.layOut(settled, columns, qualified, null, ending))
        .end();
  }

  private static UnaryOperator<DataStream<Void>> swap(
      DataStream<RowData> rows, Replacement replacement) {
    TableLocation replaced = replacement.replaced();
    OwnReads reads = OwnReads.of(rows, replaced);
    if (!reads.isBounded()) {
      throw new LakeException(
          "Table "
              + Text.quote(replaced.path())
              + " is replaced when the new one is complete, but Flink takes one of this query's sources to be endless. Give it a bounded input (for datagen, Flink does not count a sequence's end, so set 'number-of-rows'), or DROP the table and use CREATE TABLE ... AS.");
    }
    LastStep swap = replacement.swap(reads.basis());
    return compactors ->
        swap.after(
            compactors,
            "Lake " + replaced.name() + ": replace",
            "lake:" + replaced.path() + ":replace");
  }

  /** Unless it is told otherwise, Flink sends computed columns to the sink as well. */
  private record StoredColumns(ResolvedSchema schema, boolean addressed)
      implements RowLevelUpdateInfo, RowLevelDeleteInfo {
    @Override
    public Optional<List<Column>> requiredColumns() {
      Stream<Column> address =
          RowAddress.COLUMNS.stream()
              .filter(name -> addressed)
              .map(name -> Column.metadata(name, DataTypes.STRING(), name, false));
      return Optional.of(
          Stream.concat(schema.getColumns().stream().filter(Column::isPhysical), address).toList());
    }
  }

  private Intent intent() {
    if (!overwrite) {
      return rowLevel;
    }
    // A value that cannot be a partition's is refused now, not when all rows are written.
    Values.checkPartition(settings.definition(), partition);
    return Intent.toOverwrite(
        new Intent.Overwrite(
            partition, declaration.options().get(LakeOptions.OVERWRITE) == OverwriteMode.DYNAMIC));
  }

  /** The statement reads the table with the same options, and would write older rows over newer. */
  private void requireLatestRows(String statement) {
    // A writer passes over Hudi's spellings of the read options.
    ReadableConfig options =
        OptionParser.parse(LakeTableFactory.forReading(ddl).options(), LakeOptions.SQL);
    if (options.get(LakeOptions.READ_VIEW) != ReadView.SNAPSHOT
        || options.getOptional(LakeOptions.READ_AS_OF).isPresent()
        || options.getOptional(LakeOptions.READ_FROM).isPresent()) {
      throw new LakeException(
          statement
              + " must see the newest rows of "
              + Text.quote(settings.location().path())
              + ". Declare the table without 'read.view', 'read.as-of' and 'read.from', or Hudi's options for them.");
    }
  }

  private void drop(Map<String, String> values) {
    TableLocation location = settings.location();
    try {
      // A table that was declared and never written has no rows to remove.
      if (Tables.exists(location.open())) {
        Map<String, String> options = new HashMap<>(location.settings());
        options.putAll(new SyncOptions(declaration.options().toMap()).given());
        TableMaintenance table = LakeTable.open(location.path(), options).maintenance();
        if (values.isEmpty()) {
          table.truncate();
        } else {
          table.dropPartitions(values);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Flink's materializer keeps one row for each primary key. Where a key has a row in each of
   * several partitions, it swallows the deletes of all but the last.
   */
  private void requireWholeIdentity(DataStream<RowData> rows) {
    TableDefinition table = settings.definition();
    List<String> identity = Columns.identity(table);
    if (table.indexScope() == TableDefinition.IndexScope.PARTITION
        && !requireNonNull(declaration.key()).containsAll(identity)
        && Changelog.isMaterialized(rows)) {
      throw new LakeException(
          "In "
              + Text.quote(settings.location().path())
              + " a key is unique only within its partition, but Flink would merge this query's changes by the primary key alone, and lose deletes. Declare PRIMARY KEY ("
              + String.join(", ", identity)
              + ") NOT ENFORCED; an existing table takes that too.");
    }
  }

  /** Without a declared key, Flink leaves out the retractions that a final answer is made from. */
  private void requirePrimaryKey(DataStream<RowData> rows) {
    if (ddl.getResolvedSchema().getPrimaryKey().isEmpty()
        && new Changelog(declaration.type(), settings).hasFinalAnswer(rows)) {
      throw new LakeException(
          "This query revises its rows as it runs, and Flink cannot say which are final unless it knows the key of "
              + Text.quote(settings.location().path())
              + ". Declare PRIMARY KEY ("
              + String.join(", ", settings.definition().keyFields())
              + ") NOT ENFORCED, or run it in batch mode.");
    }
  }

  private InputColumns columnsOf(int[][] listed) {
    TableDefinition table = settings.definition();
    if (!rowLevel.equals(Intent.INSERT)) {
      return new InputColumns(declaration.type(), Set.of(), false, keepsOrdering);
    }
    if (!overwrite && !table.isAppendOnly()) {
      TargetColumns.refuseFields(listed, ddl.getResolvedSchema());
    }
    Set<String> leftOut =
        TargetColumns.leftOut(
            listed, ddl.getResolvedSchema(), declaration.type(), partition.keySet());
    return InputColumns.ofChanges(declaration.type(), leftOut, !leftOut.isEmpty(), table);
  }
}
