package io.lake.flink.internal.plan;

import io.lake.flink.internal.types.Columns;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * Emits only what is left of a bounded query's rows when it ends, which is what batch mode gives. A
 * row that the query took back never reaches the table, where its retraction would delete a stored
 * row.
 *
 * <p>A key's list starts with the retractions that matched nothing. Those come from a source of
 * changes, and are meant for stored rows. The live rows follow, oldest first.
 */
final class FinalAnswerOperator extends HoldOperator {
  private static final long serialVersionUID = 1L;

  /** Which of its key's rows a new row supersedes, with no retraction to say so. */
  enum Supersedes {
    /** The one with the same upsert key, if the query has such a key. */
    SAME_UPSERT_KEY,
    /** All of them, if it is an update. */
    ALL_IF_UPDATE,
    ALL
  }

  /**
   * @param upsertKey the columns that identify a row in the query; none if it has no such
   */
  record Settings(RowType type, Supersedes supersedes, int[] upsertKey, boolean timestamped)
      implements Serializable {}

  private final Settings settings;
  private final RowDataSerializer serializer;
  private final RowData.FieldGetter[] columns;

  /** The columns by which a retraction finds its row. */
  private final int[] compared;

  FinalAnswerOperator(StreamOperatorParameters<RowData> parameters, Settings settings) {
    super(parameters, new RowDataSerializer(settings.type()), settings.timestamped());
    this.settings = settings;
    RowType type = settings.type();
    serializer = new RowDataSerializer(type);
    columns = Columns.getters(type, IntStream.range(0, type.getFieldCount()));
    compared = hasUpsertKey() ? settings.upsertKey() : IntStream.range(0, columns.length).toArray();
  }

  @Override
  void apply(RowData change, List<RowData> rows) {
    // In binary form, nested values can be compared with equals.
    RowData row = serializer.toBinaryRow(change).copy();
    List<RowData> live = rows.subList(firstLive(rows), rows.size());
    if (isRetraction(row)) {
      int match = closest(row, live);
      if (match >= 0) {
        live.remove(match);
      } else {
        live.add(0, row);
      }
      return;
    }
    if (hasUpsertKey()) {
      live.removeIf(other -> likeness(row, other) == compared.length);
    } else if (settings.supersedes() == Supersedes.ALL
        || (settings.supersedes() == Supersedes.ALL_IF_UPDATE
            && row.getRowKind() == RowKind.UPDATE_AFTER)) {
      live.clear();
    }
    live.add(row);
  }

  /** Live rows go as inserts, so they compete by the ordering field as they do in batch mode. */
  @Override
  void release(List<RowData> rows) {
    int firstLive = firstLive(rows);
    // A source's update of a stored row stays one change.
    boolean update =
        firstLive > 0
            && firstLive < rows.size()
            && rows.get(firstLive - 1).getRowKind() == RowKind.UPDATE_BEFORE;
    for (int i = 0; i < firstLive; i++) {
      emit(update && i == firstLive - 1 ? RowKind.UPDATE_BEFORE : RowKind.DELETE, rows.get(i));
    }
    for (int i = firstLive; i < rows.size(); i++) {
      emit(update && i == firstLive ? RowKind.UPDATE_AFTER : RowKind.INSERT, rows.get(i));
    }
  }

  /**
   * The row that a retraction means, or -1. Short of an upsert key, the most similar one will do: a
   * column such as {@code CURRENT_TIMESTAMP} has another value in the retraction than in its row.
   */
  private int closest(RowData retraction, List<RowData> live) {
    int closest = -1;
    int best = hasUpsertKey() ? compared.length - 1 : -1;
    for (int i = 0; i < live.size() && best < compared.length; i++) {
      int likeness = likeness(retraction, live.get(i));
      if (likeness > best) {
        best = likeness;
        closest = i;
      }
    }
    return closest;
  }

  private int likeness(RowData one, RowData other) {
    int same = 0;
    for (int at : compared) {
      if (Objects.deepEquals(columns[at].getFieldOrNull(one), columns[at].getFieldOrNull(other))) {
        same++;
      }
    }
    return same;
  }

  private boolean hasUpsertKey() {
    return settings.upsertKey().length > 0;
  }

  private static int firstLive(List<RowData> rows) {
    int first = 0;
    while (first < rows.size() && isRetraction(rows.get(first))) {
      first++;
    }
    return first;
  }
}
