package io.lake.flink.internal.source;

import io.lake.flink.internal.types.Columns;
import io.lake.flink.internal.types.RowDecoder;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.read.Split;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Says of each row whether it is a delete: by its kind, or in a last column if one is asked for.
 */
final class ChangeRows {
  private final ScanSettings settings;
  private @Nullable RowDecoder deleteDecoder;

  ChangeRows(ScanSettings settings) {
    this.settings = settings;
  }

  /** The type of the rows that a source gives. */
  static RowType typeOf(ScanSettings settings) {
    RowType type =
        settings.reportsDeletes() ? Columns.allNullable(settings.type()) : settings.type();
    if (!settings.marksDeletes()) {
      return type;
    }
    String marker = "_deleted";
    while (type.getFieldNames().contains(marker)) {
      marker = "_" + marker;
    }
    List<RowType.RowField> fields = new ArrayList<>(type.getFields());
    fields.add(new RowType.RowField(marker, new BooleanType(false)));
    return new RowType(type.isNullable(), fields);
  }

  /** Takes a decoded row of a split. */
  RowData live(RowData row, Split split) {
    return withKind(row, split.hasDeletes() ? RowKind.UPDATE_AFTER : RowKind.INSERT);
  }

  /** Takes the row that a {@link RowCursor} gives for a delete. */
  RowData deleted(Bytes datum) {
    if (deleteDecoder == null) {
      deleteDecoder =
          new RowDecoder(
              Columns.allNullable(settings.type()), Schemas.allNullable(settings.readSchema()));
    }
    return withKind(deleteDecoder.decode(datum), RowKind.DELETE);
  }

  private RowData withKind(RowData row, RowKind kind) {
    if (settings.marksDeletes()) {
      return new JoinedRowData(row, GenericRowData.of(kind == RowKind.DELETE));
    }
    row.setRowKind(kind);
    return row;
  }
}
