package io.lake.flink.internal.plan;

import io.lake.flink.internal.types.Initializer;
import java.util.List;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.generated.RecordEqualiser;
import org.apache.flink.types.RowKind;

/**
 * Shows the sink the newest live row of each key, when the query's key is not the table's.
 *
 * <p>It differs from Flink's materializer in two ways. An update stays a pair of {@code -U} and
 * {@code +U}, which the sink applies as one change. And the retraction of a key that this job has
 * no row for is passed on, since an earlier job may have written that row.
 */
final class MaterializeOperator extends KeyedRows {
  private static final long serialVersionUID = 1L;

  private final Materializer.Settings settings;
  private final boolean ranked;
  private final boolean inOrder;
  private final transient ProjectedRowData changeKey;
  private final transient ProjectedRowData rowKey;
  private transient RecordEqualiser equaliser;

  /**
   * @param ranked whether the table has an ordering field, and so may not show the newest row
   * @param inOrder whether no change can have overtaken another
   */
  MaterializeOperator(
      StreamOperatorParameters<RowData> parameters,
      Materializer.Settings settings,
      boolean ranked,
      boolean inOrder) {
    super(parameters, settings.serializer(), settings.expiry());
    this.settings = settings;
    this.ranked = ranked;
    this.inOrder = inOrder;
    changeKey = ProjectedRowData.from(settings.upsertKey());
    rowKey = ProjectedRowData.from(settings.upsertKey());
  }

  @Override
  @Initializer
  public void open() throws Exception {
    super.open();
    equaliser = settings.equaliser().newInstance(getUserCodeClassloader());
  }

  @Override
  void apply(RowData change, List<RowData> rows) {
    if (isRetraction(change)) {
      retract(change, rows);
    } else {
      add(change, rows);
    }
  }

  private void add(RowData change, List<RowData> rows) {
    RowKind kind = rows.isEmpty() ? change.getRowKind() : RowKind.UPDATE_AFTER;
    int earlier = hasUpsertKey() ? indexOf(change, rows) : -1;
    if (earlier >= 0) {
      rows.remove(earlier);
    }
    rows.add(change);
    emit(kind, change);
  }

  private void retract(RowData change, List<RowData> rows) {
    RowKind kind = change.getRowKind();
    int index = indexOf(change, rows);
    if (index < 0 && inOrder && !hasUpsertKey() && !rows.isEmpty()) {
      // It may have only its key, or a column such as the time of the event, and so equal no row.
      index = 0;
    }
    if (index >= 0) {
      rows.remove(index);
    }
    if (rows.isEmpty()) {
      emit(kind, change);
    } else if (ranked) {
      // If the table shows the retracted row, the others compete for its place.
      emit(RowKind.UPDATE_BEFORE, change);
      rows.forEach(row -> emit(RowKind.UPDATE_AFTER, row));
    } else if (index == rows.size()) {
      emit(RowKind.UPDATE_BEFORE, change);
      emit(RowKind.UPDATE_AFTER, rows.get(index - 1));
    }
  }

  /** Overwrites the change's kind, as Flink's equalisers compare that too. */
  private int indexOf(RowData change, List<RowData> rows) {
    for (int i = 0; i < rows.size(); i++) {
      RowData row = rows.get(i);
      change.setRowKind(row.getRowKind());
      if (hasUpsertKey()
          ? equaliser.equals(changeKey.replaceRow(change), rowKey.replaceRow(row))
          : equaliser.equals(change, row)) {
        return i;
      }
    }
    return -1;
  }

  private boolean hasUpsertKey() {
    return settings.upsertKey().length > 0;
  }
}
