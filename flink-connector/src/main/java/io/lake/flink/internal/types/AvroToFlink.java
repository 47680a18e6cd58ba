package io.lake.flink.internal.types;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.data.Schemas.ColumnException;
import java.util.List;
import java.util.Objects;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DateType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LocalZonedTimestampType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.MultisetType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.SmallIntType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.TinyIntType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;

/** One conversion of an Avro schema, whoever wrote it, to a Flink row type. */
final class AvroToFlink {
  private final SchemaLimits limits = new SchemaLimits();

  RowType table(Schema schema) {
    if (schema.getType() != Schema.Type.RECORD) {
      throw new LakeException(
          "The Avro schema is of type " + schema.getType().getName() + ". Rows need a record.");
    }
    return new RowType(false, fields(schema, "", 0));
  }

  private List<RowType.RowField> fields(Schema record, String prefix, int depth) {
    return record.getFields().stream()
        .map(
            field ->
                new RowType.RowField(
                    Schemas.nameOf(field),
                    convert(field.schema(), prefix + Schemas.nameOf(field), depth)))
        .toList();
  }

  private LogicalType convert(Schema declared, String column, int depth) {
    limits.visit(column, depth);
    boolean nullable = Schemas.isNullable(declared);
    if (declared.isUnion() && !(nullable && declared.getTypes().size() == 2)) {
      throw refuse(column, "a union other than of null and one type");
    }
    Schema schema = Schemas.valueType(declared);
    String marker = Objects.requireNonNullElse(schema.getProp(Schemas.SQL_TYPE), "");
    String logical = schema.getLogicalType() == null ? "" : schema.getLogicalType().getName();
    // Types are made with their nullability, as copy() is deep.
    return switch (schema.getType()) {
      case BOOLEAN -> new BooleanType(nullable);
      case INT ->
          switch (logical.isEmpty() ? marker : logical) {
            case "TINYINT" -> new TinyIntType(nullable);
            case "SMALLINT" -> new SmallIntType(nullable);
            case "TIME", "time-millis" -> new TimeType(nullable, precision(schema, 3));
            case "date" -> new DateType(nullable);
            default -> new IntType(nullable);
          };
      case LONG ->
          switch (logical) {
            case "time-micros" -> new TimeType(nullable, 3);
            case "timestamp-millis", "timestamp-micros", "timestamp-nanos" ->
                new LocalZonedTimestampType(nullable, precision(schema, digitsOfUnit(schema)));
            case "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos" ->
                new TimestampType(nullable, precision(schema, digitsOfUnit(schema)));
            default -> new BigIntType(nullable);
          };
      case FLOAT -> new FloatType(nullable);
      case DOUBLE -> new DoubleType(nullable);
      case STRING, ENUM -> new VarCharType(nullable, VarCharType.MAX_LENGTH);
      case BYTES, FIXED -> binary(schema, nullable, column);
      case ARRAY -> new ArrayType(nullable, convert(schema.getElementType(), column, depth + 1));
      case MAP ->
          marker.equals("MULTISET")
              ? new MultisetType(nullable, VarCharType.STRING_TYPE)
              : new MapType(
                  nullable,
                  VarCharType.STRING_TYPE,
                  convert(schema.getValueType(), column, depth + 1));
      case RECORD -> new RowType(nullable, fields(schema, column + ".", depth + 1));
      case NULL, UNION -> throw refuse(column, "of Avro's type " + schema.getType().getName());
    };
  }

  /** How many fractional digits of a second the unit of a time or timestamp has. */
  static int digitsOfUnit(Schema time) {
    String logical = time.getLogicalType() == null ? "" : time.getLogicalType().getName();
    return logical.endsWith("-nanos") ? 9 : logical.endsWith("-micros") ? 6 : 3;
  }

  private static int precision(Schema schema, int ofUnit) {
    return schema.getObjectProp(Schemas.PRECISION) instanceof Integer digits
            && digits >= 0
            && digits <= ofUnit
        ? digits
        : ofUnit;
  }

  private static LogicalType binary(Schema schema, boolean nullable, String column) {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      if (decimal.getPrecision() > DecimalType.MAX_PRECISION) {
        throw refuse(column, "a decimal of " + decimal.getPrecision() + " digits");
      }
      return new DecimalType(nullable, decimal.getPrecision(), decimal.getScale());
    }
    return new VarBinaryType(nullable, VarBinaryType.MAX_LENGTH);
  }

  private static LakeException refuse(String column, String what) {
    return new ColumnException(
        column.split("\\.", -1)[0],
        "Column " + Text.quote(column) + " is " + what + ", which Flink has no type for",
        "change its type");
  }
}
