package io.lake.table.internal.complete;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.datum.Cells;
import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.key.Defaults;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** One column's part in merging a row with the stored one. Not thread-safe. */
final class MergedColumn {
  final String name;
  final String id;
  final int position;
  final ColumnRule.Merge merge;

  /**
   * The position of the column that orders this one, which may be its own; -1 for the table's
   * order.
   */
  final int orderedBy;

  /**
   * Whether it is there to find or order rows, or cannot be empty, so that no retraction clears it.
   */
  final boolean isFixed;

  /** Whether it orders a group or the table. */
  final boolean orders;

  private final byte @Nullable [] unset;
  private final @Nullable Sums sums;
  private final @Nullable OrderingCodec order;
  private final DatumOutput left = new DatumOutput(16);
  private final DatumOutput right = new DatumOutput(16);

  /** Refuses a rule that the column cannot have. */
  MergedColumn(TableDefinition table, Schema.Field column, boolean clearsPartition) {
    name = Schemas.nameOf(column);
    id = ColumnHistory.idOf(column);
    position = column.pos();
    ColumnRule rule = ColumnRule.of(column);
    merge = rule.merge();
    boolean ordersGroup =
        table.schema().getFields().stream()
            .anyMatch(other -> name.equals(ColumnRule.of(other).orderedBy()));
    orderedBy =
        rule.orderedBy() != null
            ? Schemas.column(table.schema(), rule.orderedBy()).pos()
            : ordersGroup ? position : -1;
    boolean partitions = table.partitionFields().contains(name);
    boolean identifies =
        table.keyFields().contains(name)
            || (partitions && table.indexScope() == TableDefinition.IndexScope.PARTITION);
    boolean ruled = merge != ColumnRule.Merge.LAST_VALUE || rule.orderedBy() != null;
    refuse(
        ruled && table.isAppendOnly(),
        "cannot be merged, as the table has no key. Declare a primary key");
    refuse(
        (ruled || ordersGroup) && ColumnRule.keepsFirstRow(table.schema()),
        "cannot be merged or ordered, as the table keeps the first row of each key. Leave out one of the two");
    refuse(
        (ruled || ordersGroup) && (identifies || name.equals(table.orderingField())),
        "is the key or the table's ordering field, so it cannot be merged, be ordered or order other columns");
    refuse(ruled && ordersGroup, "orders other columns, so it cannot be merged or ordered itself");
    refuse(
        rule.defaultValue() != null
            && (identifies
                || partitions
                || !column.schema().isUnion()
                || merge == ColumnRule.Merge.FIRST_VALUE),
        "cannot have a default, as it is NOT NULL, is a key or partition column, or keeps its first value");
    String fill = rule.defaultValue();
    refuse(
        fill != null
            && (merge == ColumnRule.Merge.MIN
                || merge == ColumnRule.Merge.MAX
                || (merge == ColumnRule.Merge.SUM && !fill.matches("0+(\\.0*)?"))),
        "cannot have that default, as it would count only for the keys that some row without the column reaches first");
    orders = ordersGroup || name.equals(table.orderingField());
    isFixed =
        identifies || (partitions && !clearsPartition) || orders || !column.schema().isUnion();
    unset = Defaults.of(column);
    sums = merge == ColumnRule.Merge.SUM ? new Sums(column) : null;
    order =
        ordersGroup || merge == ColumnRule.Merge.MIN || merge == ColumnRule.Merge.MAX
            ? new OrderingCodec(column)
            : null;
  }

  /**
   * @param late whether the stored value is the newer one
   */
  void merge(Cells given, @Nullable Cells stored, boolean late, DatumOutput out) {
    if (stored == null || !stored.hasValue(position)) {
      boolean keeps =
          merge == ColumnRule.Merge.LAST_VALUE ? late : stored != null && !given.hasValue(position);
      if (keeps) {
        keep(stored, out);
      } else {
        given.copy(position, out);
      }
    } else if (merge != ColumnRule.Merge.LAST_VALUE && !given.hasValue(position)) {
      stored.copy(position, out);
    } else if (sums != null) {
      sums.write(stored.value(position), given.value(position), 1, out);
    } else {
      boolean wins =
          switch (merge) {
            case MIN -> compare(given, stored) < 0;
            case MAX -> compare(given, stored) > 0;
            case FIRST_VALUE -> false;
            default -> !late;
          };
      (wins ? given : stored).copy(position, out);
    }
  }

  void subtract(Cells given, @Nullable Cells stored, DatumOutput out) {
    requireNonNull(sums)
        .write(
            stored != null && stored.hasValue(position) ? stored.value(position) : null,
            given.value(position),
            -1,
            out);
  }

  /** Writes the stored value, or if there is no stored row what a row holds that never set it. */
  void keep(@Nullable Cells stored, DatumOutput out) {
    if (stored != null) {
      stored.copy(position, out);
    } else if (unset != null) {
      out.writeRaw(unset);
    } else {
      throw new LakeException(
          "it is new and leaves out the NOT NULL column "
              + Text.quote(name)
              + ". Send that column first");
    }
  }

  /** Whether a row says nothing of this column. */
  boolean isLeftAlone(Cells given) {
    return !given.has(position)
        || (merge != ColumnRule.Merge.LAST_VALUE && !given.hasValue(position));
  }

  boolean isUnset(Cells row) {
    return unset != null && row.isEqual(position, unset);
  }

  /** Compares two values that are not null. */
  int compare(Cells a, Cells b) {
    left.clear();
    right.clear();
    requireNonNull(order).encode(a.value(position), left);
    order.encode(b.value(position), right);
    return Arrays.compareUnsigned(left.array(), 0, left.size(), right.array(), 0, right.size());
  }

  private void refuse(boolean wrong, String problem) {
    if (wrong) {
      throw new LakeException("The column " + Text.quote(name) + " " + problem + ".");
    }
  }
}
