package io.lake.flink.internal.options;

import io.lake.LakeException;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.sink.SinkTuning;
import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.Columns;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.options.SyncMemory;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableSettings;
import io.lake.table.spi.values.Values;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * What a user says about a sink, in DDL or through the builder.
 *
 * @param key null to take it from the existing table
 * @param partitions null to take them from the existing table, or else to have none
 */
public record SinkDeclaration(
    TableLocation location,
    RowType type,
    @Nullable List<String> key,
    @Nullable List<String> partitions,
    ReadableConfig options) {
  /** Fills in what was left out from the existing table, and refuses what cannot work. */
  public SinkSettings resolve(@Nullable String uidPrefix) {
    Tables.checkPath(location);
    try {
      return settings(uidPrefix);
    } catch (IOException e) {
      throw new LakeException(
          "Cannot look for a table at %s: %s. Check the path and its permissions."
              .formatted(Text.quote(location.path()), e),
          e);
    }
  }

  private SinkSettings settings(@Nullable String uidPrefix) throws IOException {
    Storage storage = location.open();
    // A table that Hudi made may state its schema only in commits, and it is not needed here.
    TableDefinition existing =
        Tables.definitionWith(storage, () -> AvroSchemas.of(location.name(), type)).orElse(null);
    TableDefinition definition =
        definition(existing, existing == null ? null : Tables.schemaOf(storage).orElse(null));
    // An encoder refuses key, partition and ordering columns that it cannot use.
    ChangeEncoder unused = new ChangeEncoder(definition, location);
    if (existing == null) {
      Values.checkRules(definition);
    }
    SyncMemory memory = SyncMemory.read(storage);
    SinkTuning tuning = SinkTuning.from(options, memory);
    tuning.syncs().check(location, definition);
    return new SinkSettings(
        location,
        definition,
        deleteField(definition, memory.settings()),
        tuning,
        options.getOptional(LakeOptions.SINK_PARALLELISM).orElse(null),
        uidPrefix,
        Intent.INSERT);
  }

  private TableDefinition definition(@Nullable TableDefinition existing, @Nullable Schema stored) {
    List<String> keyFields = keyFields(existing);
    if (keyFields.isEmpty()) {
      refuseOptionsOfKeyedTables();
    }
    String name =
        existing != null
            ? existing.name()
            : options.getOptional(LakeOptions.TABLE_NAME).orElse(location.name());
    Schema schema = AvroSchemas.of(name, withRequired(keyFields));
    if (existing != null && stored != null && !keyFields.isEmpty()) {
      // Rows that lack these leave them as they are, but the sink has to know them.
      List<String> layout =
          Stream.concat(
                  existing.partitionFields().stream(), Stream.ofNullable(existing.orderingField()))
              .distinct()
              .toList();
      schema = Schemas.withColumns(schema, layout, column -> Schemas.column(stored, column));
    }
    schema = ColumnOptions.apply(schema, stored, options);
    TableDefinition defaults =
        existing != null ? existing : TableDefinition.of(name, schema, keyFields, List.of(), null);
    return new TableDefinition(
            name,
            // With no key there is nothing to merge, so the option has no say.
            keyFields.isEmpty()
                ? (existing == null ? TableDefinition.Type.COPY_ON_WRITE : existing.type())
                : options.getOptional(LakeOptions.TABLE_TYPE).orElse(defaults.type()),
            schema,
            keyFields,
            partitions != null ? partitions : defaults.partitionFields(),
            options.getOptional(LakeOptions.ORDERING_FIELD).orElse(defaults.orderingField()),
            options.getOptional(LakeOptions.INDEX_SCOPE).orElse(defaults.indexScope()),
            options.getOptional(LakeOptions.HIVE_STYLE).orElse(defaults.hiveStyle()),
            options.getOptional(LakeOptions.URL_ENCODE).orElse(defaults.escapePartitions()))
        .withDroppedPartitionColumns(
            options
                .getOptional(LakeOptions.DROP_PARTITION_COLUMNS)
                .orElse(defaults.dropPartitionColumns()));
  }

  /** They show that a key was meant, and without one every update would add a row. */
  private void refuseOptionsOfKeyedTables() {
    for (ConfigOption<?> option :
        List.of(LakeOptions.ORDERING_FIELD, LakeOptions.DELETE_FIELD, LakeOptions.INDEX_SCOPE)) {
      if (options.getOptional(option).filter(value -> !value.equals("")).isPresent()) {
        throw new LakeException(
            "Table "
                + Text.quote(location.path())
                + " needs a primary key to go with '"
                + option.key()
                + "'. In SQL, add PRIMARY KEY (...) NOT ENFORCED; on LakeSink, call key(...). With no key, rows are only appended.");
      }
    }
  }

  /** Under a partition index, the key may be declared with the partition columns added. */
  private List<String> keyFields(@Nullable TableDefinition existing) {
    if (existing == null) {
      return key != null ? key : List.of();
    }
    return key == null
            || (existing.indexScope() == TableDefinition.IndexScope.PARTITION
                && Set.copyOf(Columns.identity(existing)).equals(Set.copyOf(key)))
        ? existing.keyFields()
        : key;
  }

  /** SQL makes key columns NOT NULL, so the builder does too, and both can write one table. */
  private RowType withRequired(List<String> columns) {
    return new RowType(
        type.getFields().stream()
            .map(
                field ->
                    columns.contains(field.getName())
                        ? new RowType.RowField(field.getName(), field.getType().copy(false))
                        : field)
            .toList());
  }

  private @Nullable String deleteField(TableDefinition table, TableSettings settings) {
    // The table may remember a column that only the files of `lake ingest` have.
    String column =
        options
            .getOptional(LakeOptions.DELETE_FIELD)
            .or(
                () ->
                    settings
                        .deleteField()
                        .filter(
                            name ->
                                !table.isAppendOnly()
                                    && type.getFieldIndex(Schemas.nameOf(name)) >= 0))
            .map(Schemas::nameOf)
            .orElse("");
    if (column.isEmpty()) {
      return null;
    }
    int position =
        Schemas.column(Schemas.project(table.schema(), type.getFieldNames()), column).pos();
    if (!type.getTypeAt(position).is(LogicalTypeRoot.BOOLEAN)) {
      throw new LakeException(
          "The 'delete.field' %s is of type %s. Name a BOOLEAN column."
              .formatted(Text.quote(column), type.getTypeAt(position).asSummaryString()));
    }
    if (table.keyFields().contains(column)
        || table.partitionFields().contains(column)
        || column.equals(table.orderingField())) {
      throw new LakeException(
          "The 'delete.field' "
              + Text.quote(column)
              + " is also a key, partition or ordering column. Mark deletes in a column of their own.");
    }
    return column;
  }
}
