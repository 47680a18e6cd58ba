package io.lake.flink.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.PropertyFiles;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a table's DDL that a Hudi table cannot store. Columns, key and partitioning come
 * from the table itself. It is empty for a table that no catalog created.
 */
record Declaration(Map<String, String> values) {
  static final String PATH = TableSettings.DECLARATION;

  private static final String OPTION = TableSettings.AS_WRITTEN;
  private static final String COMMENT = "comment";
  private static final String KEY_NAME = "key.name";
  private static final String WATERMARK_COLUMN = "watermark.column";
  private static final String WATERMARK = "watermark.expression";
  private static final String NAME = "name";
  private static final String TYPE = "type";
  private static final String EXPRESSION = "expression";
  private static final String METADATA = "metadata";
  private static final String VIRTUAL = "virtual";

  static Declaration read(Storage table) throws IOException {
    return new Declaration(PropertyFiles.read(table, PATH));
  }

  static Declaration of(ResolvedCatalogTable table) {
    Map<String, String> values = new HashMap<>();
    ResolvedSchema schema = table.getResolvedSchema();
    for (int i = 0; i < schema.getColumnCount(); i++) {
      String prefix = columnPrefix(i);
      describe(schema.getColumns().get(i)).forEach((key, value) -> values.put(prefix + key, value));
    }
    for (WatermarkSpec watermark : schema.getWatermarkSpecs()) {
      values.put(WATERMARK_COLUMN, watermark.getRowtimeAttribute());
      values.put(WATERMARK, watermark.getWatermarkExpression().asSerializableString());
    }
    schema.getPrimaryKey().ifPresent(key -> values.put(KEY_NAME, key.getName()));
    if (!table.getComment().isEmpty()) {
      values.put(COMMENT, table.getComment());
    }
    return new Declaration(values);
  }

  byte[] encode() throws IOException {
    return PropertyFiles.encode(values);
  }

  @Nullable String comment() {
    return values.get(COMMENT);
  }

  Map<String, String> options() {
    return PropertyFiles.section(values, OPTION);
  }

  /** Takes the options as they were written, and in Lake's spelling. */
  Declaration withOptions(Map<String, String> options, Map<String, String> translated) {
    Map<String, String> changed = new HashMap<>(values);
    changed
        .keySet()
        .removeIf(key -> key.startsWith(OPTION) || key.startsWith(TableSettings.TRANSLATED));
    Map<String, String> settings = TableSettings.among(translated);
    settings.entrySet().removeAll(options.entrySet());
    settings.forEach((key, value) -> changed.put(TableSettings.TRANSLATED + key, value));
    options.forEach((key, value) -> changed.put(OPTION + key, value));
    return new Declaration(changed);
  }

  /** The stored columns, in their declared places and with their declared types where those fit. */
  Schema schema(RowType stored, List<String> key) {
    Map<String, LogicalType> unplaced = new LinkedHashMap<>();
    stored.getFields().forEach(field -> unplaced.put(field.getName(), field.getType()));
    Schema.Builder schema = Schema.newBuilder();
    for (int i = 0; values.containsKey(columnPrefix(i) + NAME); i++) {
      Map<String, String> column = column(i);
      String name = requireNonNull(column.get(NAME));
      LogicalType type = unplaced.remove(name);
      if (type != null) {
        schema.column(name, dataType(declaredOr(type, column), key.contains(name)));
      } else if (column.containsKey(EXPRESSION)) {
        schema.columnByExpression(name, column.get(EXPRESSION));
      } else if (column.containsKey(VIRTUAL)) {
        schema.columnByMetadata(
            name,
            column.get(TYPE),
            column.get(METADATA),
            Boolean.parseBoolean(column.get(VIRTUAL)));
      } else {
        continue;
      }
      if (column.containsKey(COMMENT)) {
        schema.withComment(column.get(COMMENT));
      }
    }
    unplaced.forEach((name, type) -> schema.column(name, dataType(type, key.contains(name))));
    if (values.containsKey(WATERMARK)) {
      schema.watermark(values.get(WATERMARK_COLUMN), values.get(WATERMARK));
    }
    if (!key.isEmpty()) {
      schema.primaryKeyNamed(values.getOrDefault(KEY_NAME, "PK_" + String.join("_", key)), key);
    }
    return schema.build();
  }

  private Map<String, String> column(int position) {
    Map<String, String> column = new HashMap<>();
    for (String key : List.of(NAME, TYPE, EXPRESSION, METADATA, VIRTUAL, COMMENT)) {
      String value = values.get(columnPrefix(position) + key);
      if (value != null) {
        column.put(key, value);
      }
    }
    return column;
  }

  private static Map<String, String> describe(Column column) {
    Map<String, String> values = new HashMap<>();
    values.put(NAME, column.getName());
    column.getComment().ifPresent(comment -> values.put(COMMENT, comment));
    if (column instanceof Column.ComputedColumn computed) {
      values.put(EXPRESSION, computed.getExpression().asSerializableString());
    } else {
      values.put(TYPE, column.getDataType().getLogicalType().asSerializableString());
    }
    if (column instanceof Column.MetadataColumn metadata) {
      values.put(VIRTUAL, Boolean.toString(metadata.isVirtual()));
      metadata.getMetadataKey().ifPresent(key -> values.put(METADATA, key));
    }
    return values;
  }

  private static LogicalType declaredOr(LogicalType stored, Map<String, String> column) {
    String text = column.get(TYPE);
    if (text == null) {
      return stored;
    }
    return DeclaredTypes.fit(
        LogicalTypeParser.parse(text, Declaration.class.getClassLoader()), stored);
  }

  private static DataType dataType(LogicalType type, boolean inKey) {
    return DataTypes.of(inKey ? type.copy(false) : type);
  }

  private static String columnPrefix(int position) {
    return "column." + position + ".";
  }
}
