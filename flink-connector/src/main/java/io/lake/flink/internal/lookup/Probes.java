package io.lake.flink.internal.lookup;

import io.lake.flink.internal.types.RowEncoder;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.LookupKeys;
import io.lake.table.spi.values.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Turns the values that a join looks for into record keys, and tests rows against them. */
final class Probes {
  private final List<String> keyColumns;
  private final List<RowData.FieldGetter> wanted = new ArrayList<>();
  private final List<RowData.FieldGetter> found = new ArrayList<>();
  private final int[] keyPositions;
  private final Schema keySchema;
  private final RowEncoder encoder;

  /** The columns are positions in the join's type, and include the table's key. */
  Probes(LookupJoin join, int[] columns) {
    List<RowType.RowField> fields =
        IntStream.of(columns).mapToObj(join.type().getFields()::get).toList();
    for (int i = 0; i < columns.length; i++) {
      LogicalType type = fields.get(i).getType().copy(true);
      wanted.add(RowData.createFieldGetter(type, i));
      found.add(RowData.createFieldGetter(type, columns[i]));
    }
    keyColumns = join.table().keyFields();
    List<String> names = fields.stream().map(RowType.RowField::getName).toList();
    keyPositions = keyColumns.stream().mapToInt(names::indexOf).toArray();
    keySchema = Schemas.project(join.table().schema(), keyColumns);
    encoder =
        new RowEncoder(
            new RowType(IntStream.of(keyPositions).mapToObj(fields::get).toList()), keySchema);
  }

  /** Every way in which the probe's key may be stored; none if no row can match. */
  List<String> recordKeys(RowData probe, LookupKeys keys) {
    if (IntStream.range(0, wanted.size()).anyMatch(probe::isNullAt)) {
      return List.of();
    }
    GenericRowData row = new GenericRowData(keyPositions.length);
    for (int i = 0; i < keyPositions.length; i++) {
      row.setField(i, wanted.get(keyPositions[i]).getFieldOrNull(probe));
    }
    Map<String, @Nullable Object> values =
        Values.readRecord(keySchema, new DatumInput().reset(encoder.encode(row)));
    if (keyColumns.size() == 1 && isEmpty(values.get(keyColumns.get(0)))) {
      // Hudi has no empty key.
      return List.of();
    }
    String key = keys.possiblySharedKey(keyColumns.stream().map(values::get).toList());
    if (keyColumns.size() > 1) {
      return List.of(key);
    }
    // Releases of Hudi disagree on whether a key of one column names it.
    String label = keyColumns.get(0) + ":";
    return key.startsWith(label)
        ? List.of(key, label + key, key.substring(label.length()))
        : List.of(key, label + key);
  }

  /** The planner leaves all of the join's equalities to the look-up, not only those on the key. */
  boolean matches(RowData probe, RowData row) {
    for (int i = 0; i < wanted.size(); i++) {
      if (!Objects.deepEquals(
          wanted.get(i).getFieldOrNull(probe), found.get(i).getFieldOrNull(row))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isEmpty(@Nullable Object value) {
    return "".equals(value) || (value instanceof byte[] bytes && bytes.length == 0);
  }
}
