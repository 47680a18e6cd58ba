package io.lake.flink.internal.source;

import io.lake.flink.internal.types.RowDecoder;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.read.Split;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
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
  private final boolean marked;
  private final RowType type;
  private final Schema readSchema;
  private @Nullable RowDecoder deleteDecoder;

  ChangeRows(ScanSettings settings) {
    this.marked = settings.marksDeletes();
    this.type = settings.type();
    this.readSchema = settings.readSchema();
  }

  /** The type of the rows that a source gives. */
  static RowType typeOf(ScanSettings settings) {
    RowType type = settings.reportsDeletes() ? allNullable(settings.type()) : settings.type();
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
    return tell(row, !split.hasDeletes() ? RowKind.INSERT : RowKind.UPDATE_AFTER);
  }

  /** Takes the row that a {@link RowCursor} gives for a delete. */
  RowData deleted(Bytes datum) {
    if (deleteDecoder == null) {
      deleteDecoder = new RowDecoder(allNullable(type), Schemas.allNullable(readSchema));
    }
    return tell(deleteDecoder.decode(datum), RowKind.DELETE);
  }

  private RowData tell(RowData row, RowKind kind) {
    if (marked) {
      return new JoinedRowData(row, GenericRowData.of(kind == RowKind.DELETE));
    }
    row.setRowKind(kind);
    return row;
  }

  private static RowType allNullable(RowType type) {
    return new RowType(
        type.isNullable(),
        type.getFields().stream()
            .map(field -> new RowType.RowField(field.getName(), field.getType().copy(true)))
            .toList());
  }
}
