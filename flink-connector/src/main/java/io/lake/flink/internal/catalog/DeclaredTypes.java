package io.lake.flink.internal.catalog;

import io.lake.flink.internal.types.AvroSchemas;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;

/** Overlays a declared type on a stored one, which has no lengths and its own field order. */
final class DeclaredTypes {
  private DeclaredTypes() {}

  /**
   * The declared type, with the stored one's parts wherever the two disagree, as they do once a job
   * has changed the schema by the table's path.
   */
  static LogicalType fit(LogicalType declared, LogicalType stored) {
    if (declared instanceof RowType row && stored instanceof RowType storedRow) {
      return fitFields(row, storedRow);
    }
    if (declared instanceof ArrayType array && stored instanceof ArrayType storedArray) {
      return new ArrayType(
          stored.isNullable(), fit(array.getElementType(), storedArray.getElementType()));
    }
    if (declared instanceof MapType map && stored instanceof MapType storedMap) {
      return new MapType(
          stored.isNullable(), map.getKeyType(), fit(map.getValueType(), storedMap.getValueType()));
    }
    LogicalType wanted = declared.copy(stored.isNullable());
    RowType asStored = AvroSchemas.toRowType(AvroSchemas.of("table", RowType.of(wanted)));
    return asStored.getTypeAt(0).equals(stored) ? wanted : stored;
  }

  private static RowType fitFields(RowType declared, RowType stored) {
    List<RowType.RowField> fields = new ArrayList<>();
    for (RowType.RowField field : declared.getFields()) {
      int position = stored.getFieldIndex(field.getName());
      if (position >= 0) {
        fields.add(
            new RowType.RowField(
                field.getName(),
                fit(field.getType(), stored.getTypeAt(position)),
                field.getDescription().orElse(null)));
      }
    }
    stored.getFields().stream()
        .filter(field -> declared.getFieldIndex(field.getName()) < 0)
        .forEach(fields::add);
    return new RowType(stored.isNullable(), fields);
  }
}
