package io.lake.flink.internal.convert;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.io.Serializable;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * Converts a {@link Row} of Flink's default external classes. Flink's own converters round a
 * decimal, turn one that is too large into null and cut times short; this one refuses them.
 */
public final class FromRow implements MapFunction<Row, RowData> {
  private static final long serialVersionUID = 1L;

  private interface Converter extends Serializable {
    /** Returns null if the value does not fit. */
    @Nullable Object convert(Object value);
  }

  private record Column(String name, LogicalType type, Converter converter)
      implements Serializable {
    @Nullable Object convert(@Nullable Object value) {
      if (value == null) {
        return null;
      }
      Object converted;
      try {
        converted = converter.convert(value);
      } catch (ClassCastException | IllegalArgumentException e) {
        throw new LakeException(
            "Column %s of type %s holds a %s. Give it a value of class %s."
                .formatted(
                    Text.quote(name),
                    type.asSummaryString(),
                    value.getClass().getName(),
                    type.getDefaultConversion().getSimpleName()),
            e);
      } catch (ArithmeticException e) {
        converted = null;
      }
      if (converted == null) {
        throw new LakeException(
            "Column "
                + Text.quote(name)
                + " holds "
                + Text.quote(value.toString())
                + ", which does not fit its type "
                + type.asSummaryString()
                + ". Correct the value, or declare a type that holds it.");
      }
      return converted;
    }
  }

  private final List<String> names;
  private final Column[] columns;

  public FromRow(RowType type) {
    this(type, "");
  }

  private FromRow(RowType type, String prefix) {
    names = List.copyOf(type.getFieldNames());
    columns =
        type.getFields().stream()
            .map(field -> column(prefix + field.getName(), field.getType()))
            .toArray(Column[]::new);
  }

  @Override
  public RowData map(Row row) {
    Set<String> given = row.getFieldNames(false);
    if (given == null ? row.getArity() != columns.length : !names.containsAll(given)) {
      throw new LakeException(
          "A row has the fields "
              + (given == null ? "1 to " + row.getArity() : Text.quote(given.toString()))
              + ", but its type has "
              + columns.length
              + ": "
              + Stream.of(columns).map(Column::name).collect(Collectors.joining(", "))
              + ". Make the two agree.");
    }
    GenericRowData result = new GenericRowData(row.getKind(), columns.length);
    for (int i = 0; i < columns.length; i++) {
      result.setField(
          i, columns[i].convert(given == null ? row.getField(i) : row.getField(names.get(i))));
    }
    return result;
  }

  /** Copies those fields of a refused row that can be converted. */
  public void salvage(Row row, GenericRowData target) {
    boolean named = row.getFieldNames(false) != null;
    for (int i = 0; i < columns.length && (named || row.getArity() == columns.length); i++) {
      try {
        target.setField(
            i, columns[i].convert(named ? row.getField(names.get(i)) : row.getField(i)));
      } catch (LakeException e) {
        target.setField(i, null);
      }
    }
  }

  private static Column column(String name, LogicalType type) {
    Converter converter =
        switch (type.getTypeRoot()) {
          case BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT, FLOAT, DOUBLE, BINARY, VARBINARY -> {
            Class<?> expected = type.getDefaultConversion();
            yield value -> expected.cast(value);
          }
          case CHAR, VARCHAR -> value -> text((String) value);
          case DECIMAL -> value -> decimal((BigDecimal) value, (DecimalType) type);
          case DATE -> value -> Math.toIntExact(((LocalDate) value).toEpochDay());
          case TIME_WITHOUT_TIME_ZONE -> value -> time((LocalTime) value);
          case TIMESTAMP_WITHOUT_TIME_ZONE -> {
            int precision = ((TimestampType) type).getPrecision();
            yield value -> timestamp(((LocalDateTime) value).toInstant(ZoneOffset.UTC), precision);
          }
          case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> {
            int precision = ((LocalZonedTimestampType) type).getPrecision();
            yield value -> timestamp((Instant) value, precision);
          }
          case ARRAY -> {
            Column element = column(name, ((ArrayType) type).getElementType());
            yield value -> array(value, element);
          }
          case MAP, MULTISET -> {
            Column keys = column(name, type.getChildren().get(0));
            Column values =
                column(name, type instanceof MapType map ? map.getValueType() : new IntType());
            yield value -> entries((Map<?, ?>) value, keys, values);
          }
          case ROW -> {
            FromRow nested = new FromRow((RowType) type, name + ".");
            yield value -> nested.map((Row) value);
          }
          default ->
              throw new LakeException(
                  "Column %s is of type %s, which a Row cannot carry into a table. Declare it as a ROW."
                      .formatted(Text.quote(name), type.asSummaryString()));
        };
    return new Column(name, type, converter);
  }

  private static @Nullable StringData text(String value) {
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      if (Character.isSurrogate(c)
          && !(++i < value.length() && Character.isSurrogatePair(c, value.charAt(i)))) {
        return null;
      }
    }
    return StringData.fromString(value);
  }

  private static @Nullable DecimalData decimal(BigDecimal value, DecimalType type) {
    // Rescaling a number with an absurd exponent would take minutes.
    if (value.signum() != 0
        && Math.abs((long) value.precision() - value.scale()) > DecimalType.MAX_PRECISION) {
      return null;
    }
    return DecimalData.fromBigDecimal(
        value.setScale(type.getScale()), type.getPrecision(), type.getScale());
  }

  private static @Nullable Integer time(LocalTime value) {
    long nanos = value.toNanoOfDay();
    return nanos % 1_000_000 == 0 ? (int) (nanos / 1_000_000) : null;
  }

  @SuppressWarnings("JavaInstantGetSecondsGetNano")
  private static @Nullable TimestampData timestamp(Instant value, int precision) {
    int nanos = value.getNano() % 1_000_000;
    return nanos == 0 || (precision > 3 && nanos % 1000 == 0)
        ? TimestampData.fromEpochMillis(value.toEpochMilli(), nanos)
        : null;
  }

  private static ArrayData array(Object value, Column element) {
    Object array = value instanceof List<?> list ? list.toArray() : value;
    @Nullable Object[] converted = new Object[Array.getLength(array)];
    for (int i = 0; i < converted.length; i++) {
      converted[i] = element.convert(Array.get(array, i));
    }
    return new GenericArrayData(converted);
  }

  private static MapData entries(Map<?, ?> map, Column keys, Column values) {
    Map<@Nullable Object, @Nullable Object> converted = new LinkedHashMap<>();
    map.forEach((key, value) -> converted.put(keys.convert(key), values.convert(value)));
    return new GenericMapData(converted);
  }
}
