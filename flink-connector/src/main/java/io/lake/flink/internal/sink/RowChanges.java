package io.lake.flink.internal.sink;

import io.lake.LakeException;
import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.RowAddress;
import io.lake.flink.internal.types.RowEncoder;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.util.BitSet;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Encodes one stream's rows as changes to a table, each valid until the next. Not thread-safe. */
public final class RowChanges {
  private final InputColumns input;
  private final SinkSettings settings;
  private final RowEncoder rows;
  private final ChangeEncoder changes;
  private final int[] identityColumns;
  private final int[] deleteColumns;
  private final int deleteFlag;
  private final int keptOrdering;
  private final BitSet leftOut;

  /** Null if the rows are whole. */
  private final BadRows.@Nullable Omissions omissions;

  private final BadRows.Omissions ofRetractions;

  /**
   * An encoder for one stream.
   *
   * @param settings with the schema that the rows are encoded in
   */
  public RowChanges(InputColumns input, SinkSettings settings) {
    this.input = input;
    this.settings = settings;
    RowType type = input.type();
    TableDefinition table = settings.definition();
    rows = new RowEncoder(type, table.schema());
    changes = new ChangeEncoder(table, settings.location());
    identityColumns = changes.identityColumns();
    deleteColumns = changes.deleteColumns();
    deleteFlag = settings.deleteField() == null ? -1 : type.getFieldIndex(settings.deleteField());
    keptOrdering =
        input.keepsOrdering() && table.orderingField() != null
            ? type.getFieldIndex(table.orderingField())
            : -1;
    leftOut = input.leftOutPositions();
    omissions =
        rows.lacksColumns() || !leftOut.isEmpty()
            ? new BadRows.Omissions(Change.Part.SETS, leftOut)
            : null;
    ofRetractions = new BadRows.Omissions(Change.Part.RETRACTS, leftOut);
  }

  /**
   * The row's change, or if bad rows are set aside maybe a bad row.
   *
   * @param own what this row omits; null if nothing but what all do
   */
  public Bytes encode(RowData row, RowKind kind, BadRows.@Nullable Omissions own) {
    boolean takesBack = kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
    boolean delete =
        (takesBack && !input.retracts())
            || (deleteFlag >= 0 && !row.isNullAt(deleteFlag) && row.getBoolean(deleteFlag));
    BadRows.Omissions part =
        delete ? null : takesBack ? ofRetractions : own != null ? own : omissionsOf(row);
    try {
      if (part != null) {
        return changes.partial(
            rows.encodePart(row, part.columns(), takesBack),
            rows.offsets(),
            rows.omitted(),
            part.part());
      }
      return delete
          ? changes.delete(rows.encodeColumns(row, deleteColumns), rows.offsets())
          : changes.upsert(rows.encode(row), rows.offsets());
    } catch (LakeException e) {
      requireSettingAside(e);
      return Change.badRow(BadRows.line(row, input.type(), delete, part, e));
    }
  }

  /** An update whose new row is set aside does not happen at all, so the stored row stays. */
  public Bytes badUpdate(Bytes badRow, RowData row) {
    try {
      return Change.badUpdate(
          badRow, changes.identity(rows.encodeColumns(row, identityColumns), rows.offsets()));
    } catch (LakeException hasNoKey) {
      return badRow;
    }
  }

  private BadRows.@Nullable Omissions omissionsOf(RowData row) {
    if (keptOrdering < 0 || !row.isNullAt(keptOrdering)) {
      return omissions;
    }
    BitSet columns = (BitSet) leftOut.clone();
    columns.set(keptOrdering);
    return new BadRows.Omissions(Change.Part.SETS, columns);
  }

  private void requireSettingAside(LakeException bad) {
    if (!settings.tuning().setsBadRowsAside()) {
      throw Failures.forFlink(bad);
    }
    Intent intent = settings.intent();
    if (intent.overwrite() != null
        || RowAddress.isNeeded(settings.definition(), intent)
        || intent.has(Intent.Trait.REPLACES_TABLE)) {
      throw Failures.forFlink(
          new LakeException(
              bad.getMessage()
                  + " The row is not set aside, since this statement replaces stored rows and would lose the one that it stands for. Correct it, or leave it out with WHERE.",
              bad));
    }
  }
}
