package io.lake.table.internal.complete;

import io.lake.LakeException;
import io.lake.table.internal.datum.Cells;
import io.lake.table.internal.datum.ColumnMapping;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Makes the row that a key has after an upsert, from the upsert and the stored row. Not
 * thread-safe.
 */
public final class RowMerger {
  private final TableDefinition table;
  private final ColumnMapping mapping;
  private final MergedColumn[] columns;
  private final boolean replaces;
  private final boolean hasRules;
  private final boolean keepsFirstRow;
  private final PartitionPaths partitions;
  private final @Nullable OrderingCodec orderingCodec;
  private final int orderingColumn;

  /** By the position of a column that orders others, whether the row at hand leaves those alone. */
  private final boolean[] groupIsLate;

  private final Cells before;
  private final Cells after;
  private final int[] offsets;
  private final DatumOutput merged = new DatumOutput();
  private final DatumOutput ordering = new DatumOutput(16);
  private final DatumOutput encoded = new DatumOutput();
  private final Bytes mergedView = new Bytes();
  private final Bytes view = new Bytes();
  private final Change result = new Change();

  /**
   * Refuses rules that the table's columns cannot have.
   *
   * @param rows the schema of the upserts
   * @param intent theirs. Those of an update take the place of the stored values, whatever the
   *     rules
   */
  public RowMerger(TableDefinition table, Schema rows, Intent intent) {
    this.table = table;
    replaces = intent.update();
    Schema schema = table.schema();
    keepsFirstRow = ColumnRule.keepsFirstRow(schema);
    if (keepsFirstRow && (table.isAppendOnly() || table.orderingField() != null)) {
      throw new LakeException(
          "To keep the first row of each key, a table needs a primary key and no 'ordering.field'.");
    }
    mapping = new ColumnMapping(rows, schema);
    columns =
        schema.getFields().stream()
            .map(
                column ->
                    new MergedColumn(table, column, intent.has(Intent.Trait.UNSHARED_PARTITION)))
            .toArray(MergedColumn[]::new);
    hasRules = !replaces && ColumnRule.mergesRows(schema);
    partitions = new PartitionPaths(table);
    Schema.Field ordered =
        table.orderingField() == null ? null : Schemas.column(schema, table.orderingField());
    orderingCodec = ordered == null ? null : new OrderingCodec(ordered);
    orderingColumn = ordered == null ? -1 : ordered.pos();
    groupIsLate = new boolean[columns.length];
    before = new Cells(schema);
    after = new Cells(schema);
    offsets = new int[columns.length];
  }

  ColumnMapping mapping() {
    return mapping;
  }

  /** Whether an upsert is anything but the key's next row. */
  public boolean takes(Change upsert) {
    return hasRules || upsert.part() != null || !mapping.changesNothing();
  }

  /** Whether the stored row bears on the result. */
  boolean needsRow(Change upsert, boolean late) {
    return hasRules || (!late && (upsert.part() != null || mapping.lacksAny()));
  }

  /** The values that an upsert has, by column. */
  Map<String, @Nullable Object> valuesOf(Change upsert) {
    return mapping.apply(upsert.row(), upsert.omitted(), null).toMap();
  }

  /** As {@link RowWriter.Completer#keptBy}. */
  Set<String> keptBy(Change change) {
    return change.isDelete()
        ? Set.of()
        : leftAloneBy(mapping.apply(change.row(), change.omitted(), null))
            .map(column -> column.id)
            .collect(Collectors.toSet());
  }

  /**
   * As {@link RowWriter.Completer#amend}.
   *
   * @throws LakeException if the result can be no row of the table
   */
  @Nullable Change amend(Change older, Bytes storedRow, Set<String> ids, Set<String> doubted) {
    Cells stored = before.wrap(storedRow);
    Cells given = older.isDelete() ? null : mapping.apply(older.row(), older.omitted(), stored);
    for (MergedColumn column : columns) {
      if (given != null && doubted.contains(column.id) && given.has(column.position)) {
        requireSame(older, column, given, stored);
      }
    }
    if (ids.isEmpty()) {
      return null;
    }
    merged.clear();
    for (MergedColumn column : columns) {
      boolean amended = ids.contains(column.id) && mapping.knows(column.position);
      if (amended && given != null) {
        given.copy(column.position, merged);
      } else {
        column.keep(amended && !column.isFixed ? null : stored, merged);
      }
    }
    Bytes row = merged.view(mergedView);
    after.wrap(row);
    try {
      return upsertOf(older, row);
    } catch (LakeException e) {
      throw refusalOf(older, e);
    }
  }

  /**
   * As {@link RowWriter.Completer#complete}.
   *
   * @throws LakeException if the result can be no row of the table
   */
  public @Nullable Change merge(Change upsert, @Nullable Bytes storedRow, boolean late) {
    boolean retracts = upsert.part() == Change.Part.RETRACTS;
    if (storedRow == null ? late : keepsFirstRow && !replaces) {
      return null;
    }
    Cells stored = storedRow == null ? null : before.wrap(storedRow);
    Cells given = mapping.apply(upsert.row(), upsert.omitted(), stored);
    boolean clears = retracts && !setsSum(given);
    if (clears && stored == null) {
      return null;
    }
    try {
      if (stored == null && upsert.part() == Change.Part.UPDATES) {
        throw new LakeException(
            "its update leaves out "
                + leftAloneBy(given)
                    .filter(column -> !given.has(column.position))
                    .map(column -> Text.quote(column.name))
                    .collect(Collectors.joining(", "))
                + ", as PostgreSQL does with an unchanged TOAST value, and the table has no row to take that from. Load the key's earlier row first."
                + " Or set REPLICA IDENTITY FULL on the source table, update the row there once more, and pass over this update with --bad-rows set-aside");
      }
      orderGroups(given, stored, retracts);
      writeColumns(given, stored, late, retracts, clears);
      Bytes row = merged.view(mergedView);
      after.wrap(row);
      if (clears && isEmpty(given)) {
        return late
            ? null
            : changeOf(upsert, Bytes.NONE, upsert.isUnordered() ? null : upsert.ordering(), null);
      }
      boolean same =
          storedRow != null
              && (late || retracts)
              && Arrays.equals(
                  row.array(),
                  0,
                  row.length(),
                  storedRow.array(),
                  storedRow.offset(),
                  storedRow.end());
      return same ? null : upsertOf(upsert, row);
    } catch (LakeException e) {
      throw refusalOf(upsert, e);
    }
  }

  private void requireSame(Change older, MergedColumn column, Cells given, Cells stored) {
    DatumOutput value = new DatumOutput();
    given.copy(column.position, value);
    if (!stored.isEqual(column.position, value.toByteArray())) {
      throw refusalOf(
          older,
          new LakeException(
              "its event is late and has another value in "
                  + Text.quote(column.name)
                  + ", which later events left as it was. The stored value has no place in the event's log, as when it came from SQL or an incremental snapshot, so either may be the newer."
                  + " Pass over the event with --bad-rows set-aside. If the database has its value, set that with UPDATE"));
    }
  }

  private LakeException refusalOf(Change change, LakeException reason) {
    return new LakeException(
        (table.isAppendOnly() ? "A row" : "The row with key " + Text.quote(change.key().toString()))
            + " cannot be stored: "
            + String.valueOf(reason.getMessage()).replaceFirst("\\.$", "")
            + ".",
        reason);
  }

  private Stream<MergedColumn> leftAloneBy(Cells given) {
    return Stream.of(columns)
        .filter(column -> mapping.knows(column.position) && column.isLeftAlone(given));
  }

  private boolean setsSum(Cells given) {
    for (MergedColumn column : columns) {
      if (column.merge == ColumnRule.Merge.SUM && given.has(column.position)) {
        return true;
      }
    }
    return false;
  }

  /** A row with a null in a group's ordering column says nothing of the group. */
  private void orderGroups(Cells given, @Nullable Cells stored, boolean retracts) {
    for (int i = 0; hasRules && i < columns.length; i++) {
      int by = columns[i].orderedBy;
      boolean isSilent = by >= 0 && given.has(by) && !given.hasValue(by) && !retracts;
      if (isSilent && given.hasValue(i)) {
        throw new LakeException(
            "it has a value in "
                + Text.quote(columns[i].name)
                + " but none in "
                + Text.quote(columns[by].name)
                + ", which orders that column. Give it one");
      }
      if (by == i) {
        groupIsLate[i] =
            isSilent
                || (stored != null
                    && given.hasValue(i)
                    && stored.hasValue(i)
                    && columns[i].compare(given, stored) < 0);
      }
    }
  }

  private void writeColumns(
      Cells given, @Nullable Cells stored, boolean rowIsLate, boolean retracts, boolean clears) {
    merged.clear();
    for (MergedColumn column : columns) {
      int at = column.position;
      boolean late =
          (hasRules && column.orderedBy >= 0) ? groupIsLate[column.orderedBy] : rowIsLate;
      if (!given.has(at)) {
        column.keep(stored, merged);
      } else if (clears) {
        column.keep(late || column.isFixed ? stored : null, merged);
      } else if (retracts && column.merge == ColumnRule.Merge.SUM && given.hasValue(at)) {
        column.subtract(given, stored, merged);
      } else if (retracts && stored != null) {
        stored.copy(at, merged);
      } else if (replaces) {
        given.copy(at, merged);
      } else {
        column.merge(given, stored, late, merged);
      }
    }
  }

  /**
   * A column that no retraction clears counts only if it is another writer's, and no mere ordering
   * value.
   */
  private boolean isEmpty(Cells given) {
    return Stream.of(columns)
        .allMatch(
            column ->
                column.isUnset(after)
                    || (column.isFixed && (column.orders || given.has(column.position))));
  }

  private Change upsertOf(Change upsert, Bytes row) {
    ChangeEncoder.requireSize(row, upsert.key());
    for (int i = 0; i < offsets.length; i++) {
      offsets[i] = after.valueStart(i);
    }
    PartitionPaths.Partition partition = partitions.partitionOf(row, offsets);
    if (partition.refusal() != null) {
      throw new LakeException(partition.refusal());
    }
    ordering.clear();
    if (orderingCodec != null && after.hasValue(orderingColumn)) {
      orderingCodec.encode(after.value(orderingColumn), ordering);
    } else if (orderingCodec != null && orderingCodec.isNarrow()) {
      // A row that has never had a value ranks below all that have.
      ordering.writeFixedLong(0);
    }
    return changeOf(upsert, partition.path(), ordering.view(view), row);
  }

  private Change changeOf(
      Change upsert, Bytes partition, @Nullable Bytes orderingValue, @Nullable Bytes row) {
    encoded.clear();
    Change.write(encoded, upsert.hash(), upsert.key(), partition, orderingValue, row);
    return result.wrap(encoded.view(view));
  }
}
