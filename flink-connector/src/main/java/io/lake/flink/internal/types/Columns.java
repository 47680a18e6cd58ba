package io.lake.flink.internal.types;

import io.lake.table.spi.table.TableDefinition;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Finds a table's columns, and compares declared types with stored ones. */
public final class Columns {
  private Columns() {}

  /** The columns that tell rows apart: the key, and under a partition index the partition too. */
  public static List<String> identity(TableDefinition table) {
    return table.indexScope() == TableDefinition.IndexScope.GLOBAL
        ? table.keyFields()
        : Stream.concat(table.keyFields().stream(), table.partitionFields().stream())
            .distinct()
            .toList();
  }

  /** The same columns, none of them NOT NULL. */
  public static RowType allNullable(RowType type) {
    return new RowType(
        type.isNullable(),
        type.getFields().stream()
            .map(field -> new RowType.RowField(field.getName(), field.getType().copy(true)))
            .toList());
  }

  /** Getters that allow for a null even where the type does not, as in a delete or a bad row. */
  public static RowData.FieldGetter[] getters(RowType type, IntStream positions) {
    return positions
        .mapToObj(at -> RowData.createFieldGetter(type.getTypeAt(at).copy(true), at))
        .toArray(RowData.FieldGetter[]::new);
  }

  /** Whether the declared type holds every value of the stored one, with the same meaning. */
  public static boolean canRead(LogicalType declared, LogicalType stored) {
    if (!sameKind(declared, stored) || (stored.isNullable() && !declared.isNullable())) {
      return false;
    }
    return switch (stored.getTypeRoot()) {
      case TINYINT, SMALLINT, INTEGER -> bytes(declared) >= bytes(stored);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          LogicalTypeChecks.getPrecision(declared) >= LogicalTypeChecks.getPrecision(stored);
      case ARRAY, MAP, MULTISET -> canRead(element(declared), element(stored));
      case ROW -> canReadFields(declared, (RowType) stored);
      default -> true;
    };
  }

  /** Whether Flink holds values of the two types alike, whatever their names and nullability. */
  public static boolean sameLayout(LogicalType a, LogicalType b) {
    List<LogicalType> left = a.getChildren();
    List<LogicalType> right = b.getChildren();
    if (left.isEmpty()) {
      boolean anySize =
          a.isAnyOf(
              LogicalTypeFamily.CHARACTER_STRING,
              LogicalTypeFamily.BINARY_STRING,
              LogicalTypeFamily.TIME);
      return anySize ? sameKind(a, b) : a.copy(true).equals(b.copy(true));
    }
    return a.is(b.getTypeRoot())
        && left.size() == right.size()
        && IntStream.range(0, left.size()).allMatch(i -> sameLayout(left.get(i), right.get(i)));
  }

  /** Whether values of the two types are stored alike, leaving aside their range and contents. */
  static boolean sameKind(LogicalType declared, LogicalType stored) {
    return switch (declared.getTypeRoot()) {
      case TINYINT, SMALLINT, INTEGER -> bytes(stored) > 0;
      case CHAR, VARCHAR -> stored.is(LogicalTypeFamily.CHARACTER_STRING);
      case BINARY, VARBINARY -> stored.is(LogicalTypeFamily.BINARY_STRING);
      case DECIMAL -> declared.copy(true).equals(stored.copy(true));
      case MAP, MULTISET ->
          stored.is(declared.getTypeRoot())
              && declared.getChildren().get(0).is(LogicalTypeFamily.CHARACTER_STRING);
      case STRUCTURED_TYPE -> stored.is(LogicalTypeRoot.ROW);
      default -> stored.is(declared.getTypeRoot());
    };
  }

  /** The element of an array, the value of a map, or the count of a multiset. */
  static LogicalType element(LogicalType container) {
    if (container instanceof MultisetType) {
      return new IntType(false);
    }
    return container instanceof MapType map
        ? map.getValueType()
        : ((ArrayType) container).getElementType();
  }

  private static boolean canReadFields(LogicalType declared, RowType stored) {
    List<String> names = LogicalTypeChecks.getFieldNames(declared);
    List<LogicalType> types = LogicalTypeChecks.getFieldTypes(declared);
    for (int i = 0; i < names.size(); i++) {
      int position = stored.getFieldIndex(names.get(i));
      if (position < 0 || !canRead(types.get(i), stored.getTypeAt(position))) {
        return false;
      }
    }
    return true;
  }

  /** The width of a type that Avro stores as a plain int, or zero. */
  private static int bytes(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case TINYINT -> Byte.BYTES;
      case SMALLINT -> Short.BYTES;
      case INTEGER -> Integer.BYTES;
      default -> 0;
    };
  }
}
