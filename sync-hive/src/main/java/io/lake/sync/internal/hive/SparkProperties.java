package io.lake.sync.internal.hive;

import io.lake.table.spi.sync.Column;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The table properties that make Spark read through Hudi's data source. They hold Spark's own
 * schema, which keeps the case of names and the types that Hive lacks.
 */
final class SparkProperties {
  /** What the keys of the schema start with. */
  static final String SCHEMA = "spark.sql.sources.schema";

  /** The longest value that every metastore's database takes. */
  private static final int PART_LENGTH = 4000;

  private SparkProperties() {}

  static Map<String, String> of(HiveSchema schema) {
    Map<String, String> properties = new HashMap<>();
    properties.put("spark.sql.sources.provider", "hudi");
    List<Column> partitions = schema.partitions();
    String json = struct(Stream.concat(schema.data().stream(), partitions.stream()).toList());
    int parts = 0;
    for (int start = 0; start < json.length(); start += PART_LENGTH) {
      properties.put(
          SCHEMA + ".part." + parts++,
          json.substring(start, Math.min(json.length(), start + PART_LENGTH)));
    }
    properties.put(SCHEMA + ".numParts", String.valueOf(parts));
    if (!partitions.isEmpty()) {
      properties.put(SCHEMA + ".numPartCols", String.valueOf(partitions.size()));
    }
    for (int i = 0; i < partitions.size(); i++) {
      properties.put(SCHEMA + ".partCol." + i, partitions.get(i).name());
    }
    return properties;
  }

  private static String struct(List<Column> fields) {
    return fields.stream()
        .map(
            field ->
                "{\"name\":%s,\"type\":%s,\"nullable\":%s,\"metadata\":{}}"
                    .formatted(string(field.name()), type(field), field.nullable()))
        .collect(Collectors.joining(",", "{\"type\":\"struct\",\"fields\":[", "]}"));
  }

  private static String type(Column column) {
    return switch (column.kind()) {
      case BOOLEAN -> string("boolean");
      case INT -> string("integer");
      case LONG -> string("long");
      case FLOAT -> string("float");
      case DOUBLE -> string("double");
      case DECIMAL -> string("decimal(" + column.precision() + "," + column.scale() + ")");
      case STRING, ENUM -> string("string");
      case BYTES -> string("binary");
      case DATE -> string("date");
      case TIME -> string(column.precision() <= 3 ? "integer" : "long");
      case TIMESTAMP -> string(column.precision() <= 6 ? "timestamp" : "long");
      case LOCAL_TIMESTAMP -> string(column.precision() <= 6 ? "timestamp_ntz" : "long");
      case ARRAY -> {
        Column element = column.children().get(0);
        yield "{\"type\":\"array\",\"elementType\":%s,\"containsNull\":%s}"
            .formatted(type(element), element.nullable());
      }
      case MAP -> {
        Column value = column.children().get(1);
        yield "{\"type\":\"map\",\"keyType\":\"string\",\"valueType\":%s,\"valueContainsNull\":%s}"
            .formatted(type(value), value.nullable());
      }
      case ROW -> struct(column.children());
    };
  }

  /** In ASCII, since a metastore's database is often Latin-1. */
  private static String string(String text) {
    StringBuilder json = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~' || c == '"' || c == '\\') {
        json.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        json.append(c);
      }
    }
    return json.append('"').toString();
  }
}
