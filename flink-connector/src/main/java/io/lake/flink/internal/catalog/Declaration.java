package io.lake.flink.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.lake.flink.internal.types.AvroSchemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.PropertyFiles;
import io.lake.table.spi.table.TableSettings;
import java.io.IOException;
import java.util.ArrayList;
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
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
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
      String column = columnPrefix(i);
      String name = requireNonNull(values.get(column + NAME));
      LogicalType type = unplaced.remove(name);
      if (type != null) {
        schema.column(
            name, dataType(declaredOr(type, values.get(column + TYPE)), key.contains(name)));
      } else if (values.containsKey(column + EXPRESSION)) {
        schema.columnByExpression(name, values.get(column + EXPRESSION));
      } else if (values.containsKey(column + VIRTUAL)) {
        schema.columnByMetadata(
            name,
            values.get(column + TYPE),
            values.get(column + METADATA),
            Boolean.parseBoolean(values.get(column + VIRTUAL)));
      } else {
        continue;
      }
      if (values.containsKey(column + COMMENT)) {
        schema.withComment(values.get(column + COMMENT));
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

  private static LogicalType declaredOr(LogicalType stored, @Nullable String text) {
    return text == null
        ? stored
        : fit(LogicalTypeParser.parse(text, Declaration.class.getClassLoader()), stored);
  }

  private static DataType dataType(LogicalType type, boolean inKey) {
    return DataTypes.of(inKey ? type.copy(false) : type);
  }

  private static String columnPrefix(int position) {
    return "column." + position + ".";
  }

  /**
   * Overlays a declared type on a stored one, which has no lengths and its own field order. The
   * stored one's parts win wherever the two disagree, as they do once a job has changed the schema
   * by the table's path.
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
