package io.lake.table.spi.table;

import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.Schemas;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What the user declares about a table.
 *
 * @param schema the user's columns, without Hudi's meta columns
 * @param hiveStyle whether a partition directory is {@code field=value} rather than {@code value}
 * @param escapePartitions whether special characters in partition values are percent-encoded
 * @param dropPartitionColumns whether base files leave out the columns that their path tells
 * @param bareKey whether a record key is the value of its one column, not {@code column:value}
 */
public record TableDefinition(
    String name,
    Type type,
    Schema schema,
    List<String> keyFields,
    List<String> partitionFields,
    @Nullable String orderingField,
    IndexScope indexScope,
    boolean hiveStyle,
    boolean escapePartitions,
    boolean dropPartitionColumns,
    boolean bareKey)
    implements Serializable {

  /** Hudi's table types. */
  public enum Type {
    MERGE_ON_READ,
    COPY_ON_WRITE;

    /** As users spell it. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** Where a key is unique. */
  public enum IndexScope {
    GLOBAL,
    PARTITION
  }

  public TableDefinition {
    keyFields = keyFields.stream().map(Schemas::nameOf).toList();
    partitionFields = partitionFields.stream().map(Schemas::nameOf).toList();
    orderingField = orderingField == null ? null : Schemas.nameOf(orderingField);
  }

  /** A table whose files hold every column, and whose keys are spelled as Hudi 1.2 spells them. */
  public TableDefinition(
      String name,
      Type type,
      Schema schema,
      List<String> keyFields,
      List<String> partitionFields,
      @Nullable String orderingField,
      IndexScope indexScope,
      boolean hiveStyle,
      boolean escapePartitions) {
    this(
        name,
        type,
        schema,
        keyFields,
        partitionFields,
        orderingField,
        indexScope,
        hiveStyle,
        escapePartitions,
        false,
        keyFields.size() == 1 && partitionFields.size() <= 1);
  }

  /** A merge-on-read table with a global index and hive-style, escaped partition paths. */
  public static TableDefinition of(
      String name,
      Schema schema,
      List<String> keyFields,
      List<String> partitionFields,
      @Nullable String orderingField) {
    return new TableDefinition(
        name,
        Type.MERGE_ON_READ,
        schema,
        keyFields,
        partitionFields,
        orderingField,
        IndexScope.GLOBAL,
        true,
        true);
  }

  /** Whether the table has no key, so that rows are only ever added. */
  public boolean isAppendOnly() {
    return keyFields.isEmpty();
  }

  /** Whether changes are merged into base files before readers see them. */
  public boolean mergesOnWrite() {
    return type == Type.COPY_ON_WRITE && !isAppendOnly();
  }

  /** The hash by which the index knows the row with a record key in a partition. */
  public KeyHash identityOf(Bytes recordKey, String partition) {
    KeyHash key = KeyHash.of(recordKey);
    return indexScope == IndexScope.PARTITION && !isAppendOnly()
        ? key.within(KeyHash.of(Bytes.utf8(partition)))
        : key;
  }

  /** The columns whose values readers take from a file's path. */
  public List<String> droppedColumns() {
    return dropPartitionColumns ? partitionFields : List.of();
  }

  /**
   * The stored names of the columns by which a data file's rows are sorted: those of the key that
   * vary within a partition.
   */
  public List<String> sortColumns() {
    return keyFields.stream()
        .filter(name -> !partitionFields.contains(name))
        .map(this::storedName)
        .toList();
  }

  /** How files, paths and record keys spell a column. Hudi may also name a nested field. */
  public String storedName(String column) {
    Schema.Field field = Schemas.find(schema, column);
    return field == null ? column : field.name();
  }

  public List<String> storedPartitionFields() {
    return partitionFields.stream().map(this::storedName).toList();
  }

  /** The columns that base files hold, of a pending schema too. */
  public Schema baseFileSchema() {
    if (droppedColumns().isEmpty()) {
      return schema;
    }
    Schema next =
        ColumnHistory.next(schema).map(all -> Schemas.without(all, droppedColumns())).orElse(null);
    return ColumnHistory.withNext(Schemas.without(schema, droppedColumns()), next);
  }

  /**
   * Whether files have been rewritten for a change of columns since a time, so that the files of
   * that time may lack some.
   */
  public boolean isRewrittenAfter(InstantTime time) {
    return ColumnHistory.rewrittenAt(schema)
        .map(InstantTime::new)
        .filter(time::isBefore)
        .isPresent();
  }

  public TableDefinition withDroppedPartitionColumns(boolean drop) {
    return with(schema, orderingField, indexScope, drop, bareKey);
  }

  public TableDefinition withoutOrdering() {
    return with(schema, null, indexScope, dropPartitionColumns, bareKey);
  }

  public TableDefinition withBareKey(boolean bare) {
    return with(
        schema, orderingField, indexScope, dropPartitionColumns, bare && keyFields.size() == 1);
  }

  public TableDefinition withSchema(Schema newSchema) {
    return with(newSchema, orderingField, indexScope, dropPartitionColumns, bareKey);
  }

  public TableDefinition withIndexScope(IndexScope scope) {
    return with(schema, orderingField, scope, dropPartitionColumns, bareKey);
  }

  private TableDefinition with(
      Schema columns, @Nullable String ordering, IndexScope scope, boolean drop, boolean bare) {
    return new TableDefinition(
        name,
        type,
        columns,
        keyFields,
        partitionFields,
        ordering,
        scope,
        hiveStyle,
        escapePartitions,
        drop,
        bare);
  }
}
