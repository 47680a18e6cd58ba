package io.lake.flink.internal.types;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** One conversion of a Flink row type to an Avro schema, named as Hudi names its records. */
final class FlinkToAvro {
  private static final Pattern NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cs}]");
  private static final Set<String> RESERVED_BY_HUDI =
      Set.of("_hoodie_operation", "_hoodie_is_deleted");
  private static final Set<String> AVRO_PRIMITIVES =
      Set.of("null", "boolean", "int", "long", "float", "double", "bytes", "string");

  private final SchemaLimits limits = new SchemaLimits();

  Schema table(String tableName, RowType type) {
    if (type.getFieldCount() == 0) {
      throw new LakeException("The table has no columns. Declare at least one.");
    }
    for (String column : type.getFieldNames()) {
      String folded = column.toLowerCase(Locale.ROOT);
      if (Schemas.META_COLUMNS.contains(folded) || RESERVED_BY_HUDI.contains(folded)) {
        throw refuse(column, "has a name that Hudi keeps for itself. Rename it.");
      }
      if (column.matches("EXPR\\$\\d+")) {
        throw refuse(column, "is an expression with no name. Give it one with AS.");
      }
    }
    String cleaned = tableName.replaceAll("[^A-Za-z0-9_]", "_");
    String name = NAME.matcher(cleaned).matches() ? cleaned : "_" + cleaned;
    return record(type, name + "_record", "hoodie." + name, "", 0);
  }

  private Schema record(LogicalType type, String name, String namespace, String prefix, int depth) {
    List<String> names = LogicalTypeChecks.getFieldNames(type);
    List<LogicalType> types = LogicalTypeChecks.getFieldTypes(type);
    Map<String, String> byFoldedName = new HashMap<>();
    List<Schema.Field> fields = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      String column = prefix + names.get(i);
      String field = storedName(names.get(i), column);
      String twin = byFoldedName.put(names.get(i).toLowerCase(Locale.ROOT), column);
      if (twin != null) {
        throw refuse(
            column,
            "differs from "
                + Text.quote(twin)
                + " only in case, which Hudi's readers ignore. Rename one.");
      }
      Schema schema = convert(types.get(i), field, namespace + "." + name, column, depth);
      fields.add(
          new Schema.Field(
              field, schema, null, schema.isUnion() ? Schema.Field.NULL_DEFAULT_VALUE : null));
    }
    return Schema.createRecord(name, null, namespace, false, fields);
  }

  private Schema convert(LogicalType type, String field, String parent, String column, int depth) {
    limits.visit(column, depth);
    Schema value =
        switch (type.getTypeRoot()) {
          case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
          case TINYINT -> marked(Schema.create(Schema.Type.INT), "TINYINT");
          case SMALLINT -> marked(Schema.create(Schema.Type.INT), "SMALLINT");
          case INTEGER -> Schema.create(Schema.Type.INT);
          case BIGINT -> Schema.create(Schema.Type.LONG);
          case FLOAT -> Schema.create(Schema.Type.FLOAT);
          case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
          case CHAR, VARCHAR -> Schema.create(Schema.Type.STRING);
          case BINARY, VARBINARY -> Schema.create(Schema.Type.BYTES);
          case DECIMAL -> decimal((DecimalType) type, parent + "." + field);
          case DATE -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
          case TIME_WITHOUT_TIME_ZONE -> time(type, column);
          case TIMESTAMP_WITHOUT_TIME_ZONE ->
              LogicalTypes.localTimestampMicros().addToSchema(timestamp(type, column));
          case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
              LogicalTypes.timestampMicros().addToSchema(timestamp(type, column));
          case ARRAY ->
              Schema.createArray(
                  convert(((ArrayType) type).getElementType(), field, parent, column, depth + 1));
          case MAP -> {
            MapType map = (MapType) type;
            requireText(map.getKeyType(), column);
            yield Schema.createMap(convert(map.getValueType(), field, parent, column, depth + 1));
          }
          case MULTISET -> {
            requireText(((MultisetType) type).getElementType(), column);
            yield marked(Schema.createMap(Schema.create(Schema.Type.INT)), "MULTISET");
          }
          case ROW, STRUCTURED_TYPE -> {
            if (LogicalTypeChecks.getFieldCount(type) == 0) {
              throw refuse(
                  column,
                  "is a ROW with no fields, which Parquet cannot hold. Give it a field, or drop it.");
            }
            String name = AVRO_PRIMITIVES.contains(field) ? field + "_record" : field;
            yield record(
                type,
                name,
                name.equals(field) ? parent : parent + "." + field,
                column + ".",
                depth + 1);
          }
          default ->
              throw refuse(
                  column,
                  "is of type "
                      + type.asSummaryString()
                      + ", which a Hudi table cannot hold. Cast it to a string, a number or bytes.");
        };
    return type.isNullable() ? Schemas.nullable(value) : value;
  }

  private static String storedName(String name, String column) {
    if (UNPRINTABLE.matcher(name).find()) {
      throw refuse(column, "has a control character in its name. Rename it.");
    }
    if (!Schemas.nameOf(name).equals(name)) {
      throw refuse(
          column, "is how files spell " + Text.quote(Schemas.nameOf(name)) + ". Use that name.");
    }
    return Schemas.storedName(name);
  }

  private static Schema decimal(DecimalType type, String namespace) {
    int bits = BigInteger.TEN.pow(type.getPrecision()).bitLength() + 1;
    return LogicalTypes.decimal(type.getPrecision(), type.getScale())
        .addToSchema(Schema.createFixed("fixed", null, namespace, (bits + 7) / 8));
  }

  /** A plain int of milliseconds, as Spark fails on Avro's time types. */
  private static Schema time(LogicalType type, String column) {
    Schema schema = marked(Schema.create(Schema.Type.INT), "TIME");
    schema.addProp(Schemas.PRECISION, precision(type, 3, column));
    return schema;
  }

  private static Schema timestamp(LogicalType type, String column) {
    Schema schema = Schema.create(Schema.Type.LONG);
    int precision = precision(type, 6, column);
    if (precision != 6) {
      schema.addProp(Schemas.PRECISION, precision);
    }
    return schema;
  }

  private static int precision(LogicalType type, int greatest, String column) {
    int precision = LogicalTypeChecks.getPrecision(type);
    if (precision > greatest) {
      throw refuse(
          column,
          "is of type "
              + type.asSummaryString()
              + ", but the table holds only "
              + greatest
              + " fractional digits. Declare it with precision "
              + greatest
              + " or less.");
    }
    return precision;
  }

  private static void requireText(LogicalType key, String column) {
    if (!key.is(LogicalTypeFamily.CHARACTER_STRING)) {
      throw refuse(
          column,
          "has keys of type "
              + key.asSummaryString()
              + ", but a Hudi table holds only string keys. Cast the keys, or use an ARRAY of ROW.");
    }
  }

  private static Schema marked(Schema schema, String sqlType) {
    schema.addProp(Schemas.SQL_TYPE, sqlType);
    return schema;
  }

  private static LakeException refuse(String column, String problem) {
    return new LakeException("Column " + Text.quote(column) + " " + problem);
  }
}
