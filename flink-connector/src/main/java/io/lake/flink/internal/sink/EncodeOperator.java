package io.lake.flink.internal.sink;

import io.lake.table.internal.storage.PathRules;
import io.lake.LakeException;
import io.lake.flink.internal.types.BadRows;
import io.lake.flink.internal.types.RowEncoder;
import io.lake.table.internal.datum.Bytes;
import io.lake.table.internal.key.Change;
import io.lake.table.internal.key.ChangeEncoder;
import java.util.stream.IntStream;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Encodes each row once, before the shuffle.
 *
 * <p>A retraction is a delete, unless the next row updates the same key. The pair is then one
 * update, which competes by its own ordering value and never leaves the key deleted.
 */
final class EncodeOperator extends SinkOperator<Bytes>
    implements OneInputStreamOperator<RowData, Bytes> {
  private static final long serialVersionUID = 1L;

  private final transient RowEncoder rows;
  private final transient ChangeEncoder changes;
  private final transient ChangeOutput writers;
  private final int[] deleteColumns;
  private final int deleteFlag;
  private final RowType type;
  private final boolean setAside;

  /** The table's columns of a {@link BadRows carrier}; null if the input is of plain rows. */
  private final transient @Nullable ProjectedRowData carried;

  private transient @Nullable Bytes retraction;

  EncodeOperator(
      StreamOperatorParameters<Bytes> parameters,
      RowType type,
      boolean carriers,
      SinkSettings settings) {
    super(parameters);
    this.type = type;
    setAside = settings.tuning().setsBadRowsAside();
    carried =
        carriers ? ProjectedRowData.from(IntStream.range(0, type.getFieldCount()).toArray()) : null;
    rows = new RowEncoder(type, settings.definition().schema());
    changes = new ChangeEncoder(settings.definition(), PathRules.of(settings.location()));
    writers = new ChangeOutput(this, output, !settings.definition().isAppendOnly());
    deleteColumns = changes.deleteColumns();
    deleteFlag = settings.deleteField() == null ? -1 : type.getFieldIndex(settings.deleteField());
  }

  @Override
  public void processElement(StreamRecord<RowData> element) {
    RowData row = element.getValue();
    RowKind kind = row.getRowKind();
    RowData columns = carried == null ? row : carried.replaceRow(row);
    Bytes change =
        carried == null || row.isNullAt(type.getFieldCount())
            ? encode(columns, kind)
            : Change.badRow(row.getBinary(type.getFieldCount()));
    if (retraction != null
        && kind == RowKind.UPDATE_AFTER
        && isOneUpdate(retraction, change, columns)) {
      retraction = null;
    }
    releaseRetraction();
    if (kind == RowKind.UPDATE_BEFORE) {
      retraction = Bytes.of(change.copy());
    } else {
      writers.add(change);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    flush();
  }

  @Override
  public void finish() {
    flush();
  }

  /** An update whose new row is set aside does not happen at all, so the stored row stays. */
  private boolean isOneUpdate(Bytes before, Bytes after, RowData row) {
    if (Change.isBadRow(before)) {
      return false;
    }
    try {
      return Change.sameKey(
          before,
          Change.isBadRow(after)
              ? changes.delete(rows.encodeColumns(row, deleteColumns), rows.offsets())
              : after);
    } catch (LakeException hasNoKey) {
      return false;
    }
  }

  private Bytes encode(RowData row, RowKind kind) {
    boolean delete =
        kind == RowKind.DELETE
            || kind == RowKind.UPDATE_BEFORE
            || (deleteFlag >= 0 && !row.isNullAt(deleteFlag) && row.getBoolean(deleteFlag));
    try {
      return delete
          ? changes.delete(rows.encodeColumns(row, deleteColumns), rows.offsets())
          : changes.upsert(rows.encode(row), rows.offsets());
    } catch (LakeException e) {
      if (!setAside) {
        throw Failures.forFlink(e);
      }
      return Change.badRow(BadRows.line(row, type, delete, e));
    }
  }

  private void flush() {
    releaseRetraction();
    writers.flush();
  }

  private void releaseRetraction() {
    if (retraction != null) {
      writers.add(retraction);
      retraction = null;
    }
  }
}
