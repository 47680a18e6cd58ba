package io.lake.ingest.schema;

import io.lake.ingest.value.Json;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Converts lists and maps, or their JSON text, to an array, a map or a row. */
final class NestedConverter implements Converter {
  private final LogicalType type;
  private final List<String> fields;
  private final List<LogicalType> partTypes;
  private final List<Converter> parts;

  NestedConverter(LogicalType type, TextFormats formats) {
    this.type = type;
    this.fields = type instanceof RowType row ? row.getFieldNames() : List.of();
    if (type instanceof MapType map) {
      partTypes = List.of(map.getValueType());
    } else {
      partTypes = type instanceof MultisetType ? List.of(new IntType(false)) : type.getChildren();
    }
    this.parts = partTypes.stream().map(part -> Converter.to(part, formats)).toList();
  }

  @Override
  public @Nullable Object convert(Object value) {
    Object tree = value instanceof String text ? parse(text) : value;
    if (tree == null) {
      return null;
    }
    if (type instanceof ArrayType && tree instanceof List<?> elements) {
      return new GenericArrayData(elements.stream().map(element -> part(0, element)).toArray());
    }
    if (!(type instanceof ArrayType) && tree instanceof Map<?, ?> members) {
      return type instanceof RowType ? row(members) : map(members);
    }
    throw notValid(value);
  }

  private @Nullable Object parse(String text) {
    try {
      return text.isBlank() ? null : Json.parse(text);
    } catch (IOException e) {
      throw notValid(text);
    }
  }

  private GenericMapData map(Map<?, ?> members) {
    Map<StringData, @Nullable Object> entries = new LinkedHashMap<>();
    members.forEach(
        (key, value) -> entries.put(StringData.fromString(key.toString()), part(0, value)));
    return new GenericMapData(entries);
  }

  private GenericRowData row(Map<?, ?> members) {
    @Nullable Object[] values = new Object[fields.size()];
    boolean[] given = new boolean[fields.size()];
    for (Map.Entry<?, ?> member : members.entrySet()) {
      String name = member.getKey().toString();
      int field = ColumnNames.find(fields, name);
      if (field < 0 || given[field]) {
        throw new BadValueException(
            "the field "
                + Text.quote(name)
                + (field < 0 ? " is not in " : " comes twice in ")
                + SchemaText.of(type)
                + ".",
            field < 0 ? BadValueException.Kind.NEW_FIELD : BadValueException.Kind.OTHER);
      }
      given[field] = true;
      values[field] = member.getValue();
    }
    GenericRowData row = new GenericRowData(fields.size());
    for (int i = 0; i < fields.size(); i++) {
      try {
        row.setField(i, part(i, values[i]));
      } catch (BadValueException e) {
        throw new BadValueException(
            "in the field " + Text.quote(fields.get(i)) + ", " + e.getMessage(), e.kind());
      }
    }
    return row;
  }

  private @Nullable Object part(int index, @Nullable Object value) {
    Object converted = value == null ? null : parts.get(index).convert(value);
    if (converted == null && !partTypes.get(index).isNullable()) {
      throw new BadValueException(
          "a null does not fit in " + SchemaText.of(type) + ".", BadValueException.Kind.OTHER);
    }
    return converted;
  }

  private BadValueException notValid(Object value) {
    return new BadValueException(
        value,
        "is not a valid "
            + SchemaText.of(type)
            + ". Write it as a JSON "
            + (type instanceof ArrayType ? "array" : "object")
            + ", at most "
            + Json.MAX_DEPTH
            + " levels deep.",
        BadValueException.Kind.OTHER);
  }
}
