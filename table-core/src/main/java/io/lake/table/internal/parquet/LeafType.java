package io.lake.table.internal.parquet;

import io.lake.LakeException;
import java.math.BigInteger;
import java.util.UUID;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TimeUnit;
import org.apache.parquet.format.Type;

/**
 * A column's logical type, from its physical type and its logical or converted type annotation.
 *
 * @param scale digits after the point: of a decimal, or of the seconds in a time or timestamp
 */
record LeafType(SchemaNode node, Meaning meaning, int precision, int scale) {

  enum Meaning {
    PLAIN,
    TEXT,
    UUID,
    UNSIGNED,
    FLOAT16,
    DECIMAL,
    DATE,
    TIME,
    INSTANT,
    LOCAL_TIMESTAMP,
    ALWAYS_NULL
  }

  private static final int MOST_DIGITS = 1000;

  static LeafType of(SchemaNode node) {
    SchemaElement element = node.element();
    // parquet-java gives an interval the logical type that means a column of nulls.
    if (element.getConverted_type() == ConvertedType.INTERVAL) {
      throw node.unsupported("has the unsupported type INTERVAL");
    }
    LeafType type;
    if (element.isSetLogicalType()) {
      type = ofLogical(node, element.getLogicalType());
    } else if (element.isSetConverted_type()) {
      type = ofConverted(node, element);
    } else {
      type =
          element.getType() == Type.INT96
              ? new LeafType(node, Meaning.INSTANT, 0, 9)
              : of(node, Meaning.PLAIN);
    }
    if (!type.fitsPhysicalType()) {
      throw node.unsupported(
          "stores %s as %s in a way that Parquet does not define"
              .formatted(type.meaning, element.getType()));
    }
    return type;
  }

  private static LeafType of(SchemaNode node, Meaning meaning) {
    return new LeafType(node, meaning, 0, 0);
  }

  private static LeafType ofLogical(SchemaNode node, LogicalType logical) {
    if (!logical.isSet()) {
      throw unsupportedAnnotation(node);
    }
    return switch (logical.getSetField()) {
      case STRING, ENUM, JSON -> of(node, Meaning.TEXT);
      case BSON -> of(node, Meaning.PLAIN);
      case UUID -> of(node, Meaning.UUID);
      case FLOAT16 -> of(node, Meaning.FLOAT16);
      case DATE -> of(node, Meaning.DATE);
      case UNKNOWN -> of(node, Meaning.ALWAYS_NULL);
      case INTEGER ->
          of(
              node,
              logical.getINTEGER().isIsSigned() || logical.getINTEGER().getBitWidth() < 32
                  ? Meaning.PLAIN
                  : Meaning.UNSIGNED);
      case DECIMAL ->
          new LeafType(
              node,
              Meaning.DECIMAL,
              logical.getDECIMAL().getPrecision(),
              logical.getDECIMAL().getScale());
      case TIME -> new LeafType(node, Meaning.TIME, 0, digits(node, logical.getTIME().getUnit()));
      case TIMESTAMP ->
          new LeafType(
              node,
              logical.getTIMESTAMP().isIsAdjustedToUTC()
                  ? Meaning.INSTANT
                  : Meaning.LOCAL_TIMESTAMP,
              0,
              digits(node, logical.getTIMESTAMP().getUnit()));
      default -> throw unsupportedAnnotation(node);
    };
  }

  private static LeafType ofConverted(SchemaNode node, SchemaElement element) {
    return switch (element.getConverted_type()) {
      case UTF8, ENUM, JSON -> of(node, Meaning.TEXT);
      case BSON, INT_8, INT_16, INT_32, INT_64, UINT_8, UINT_16 -> of(node, Meaning.PLAIN);
      case UINT_32, UINT_64 -> of(node, Meaning.UNSIGNED);
      case DATE -> of(node, Meaning.DATE);
      case DECIMAL ->
          new LeafType(node, Meaning.DECIMAL, element.getPrecision(), element.getScale());
      case TIME_MILLIS -> new LeafType(node, Meaning.TIME, 0, 3);
      case TIME_MICROS -> new LeafType(node, Meaning.TIME, 0, 6);
      case TIMESTAMP_MILLIS -> new LeafType(node, Meaning.INSTANT, 0, 3);
      case TIMESTAMP_MICROS -> new LeafType(node, Meaning.INSTANT, 0, 6);
      default -> throw unsupportedAnnotation(node);
    };
  }

  private static int digits(SchemaNode node, TimeUnit unit) {
    if (!unit.isSet()) {
      throw node.unsupported("has an unknown unit of time");
    }
    return unit.isSetMILLIS() ? 3 : unit.isSetMICROS() ? 6 : 9;
  }

  static LakeException unsupportedAnnotation(SchemaNode node) {
    SchemaElement element = node.element();
    Object name =
        element.isSetLogicalType()
            ? element.getLogicalType().getSetField()
            : element.getConverted_type();
    return node.unsupported(
        name == null ? "has an unknown type" : "has the unsupported type " + name);
  }

  /** The name of an Avro type's logical type, or the empty string. */
  static String logicalName(Schema type) {
    org.apache.avro.LogicalType logical = LogicalTypes.fromSchemaIgnoreInvalid(type);
    return logical == null ? "" : logical.getName();
  }

  Type physical() {
    return node.element().getType();
  }

  /** Whether the values are text or bytes of any length. */
  boolean isBinary() {
    return physical() == Type.BYTE_ARRAY && (meaning == Meaning.TEXT || meaning == Meaning.PLAIN);
  }

  private boolean fitsPhysicalType() {
    Type type = physical();
    boolean integer = type == Type.INT32 || type == Type.INT64;
    return switch (meaning) {
      case PLAIN -> type != Type.INT96;
      case ALWAYS_NULL -> true;
      case TEXT -> type == Type.BYTE_ARRAY;
      case UUID -> node.width() == 16;
      case UNSIGNED -> integer;
      case FLOAT16 -> node.width() == 2;
      case DECIMAL ->
          (integer || type == Type.BYTE_ARRAY || type == Type.FIXED_LEN_BYTE_ARRAY)
              && precision > 0
              && precision <= MOST_DIGITS
              && scale >= 0
              && scale <= precision;
      case DATE -> type == Type.INT32;
      case TIME -> type == (scale == 3 ? Type.INT32 : Type.INT64);
      case INSTANT, LOCAL_TIMESTAMP -> type == Type.INT64 || (type == Type.INT96 && scale == 9);
    };
  }

  /** The type that a table holds these values in. {@code name} is the full name for a decimal. */
  Schema toAvro(String name) {
    Schema int32 = Schema.create(Schema.Type.INT);
    Schema int64 = Schema.create(Schema.Type.LONG);
    return switch (meaning) {
      case TEXT, UUID, ALWAYS_NULL -> Schema.create(Schema.Type.STRING);
      case UNSIGNED -> physical() == Type.INT32 ? int64 : decimal(name, 20, 0);
      case FLOAT16 -> Schema.create(Schema.Type.FLOAT);
      case DECIMAL -> decimal(name, precision, scale);
      case DATE -> LogicalTypes.date().addToSchema(int32);
      case TIME ->
          scale == 3
              ? LogicalTypes.timeMillis().addToSchema(int32)
              : LogicalTypes.timeMicros().addToSchema(int64);
      case INSTANT -> LogicalTypes.timestampMicros().addToSchema(int64);
      case LOCAL_TIMESTAMP -> LogicalTypes.localTimestampMicros().addToSchema(int64);
      case PLAIN ->
          switch (physical()) {
            case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
            case INT32 -> int32;
            case INT64 -> int64;
            case FLOAT -> Schema.create(Schema.Type.FLOAT);
            case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
            default -> Schema.create(Schema.Type.BYTES);
          };
    };
  }

  private static Schema decimal(String name, int precision, int scale) {
    int size = BigInteger.TEN.pow(precision).bitLength() / Byte.SIZE + 1;
    return LogicalTypes.decimal(precision, scale)
        .addToSchema(Schema.createFixed(name + ".fixed", null, null, size));
  }

  @Override
  public String toString() {
    return switch (meaning) {
      case PLAIN -> physical().toString();
      case DECIMAL -> "DECIMAL(" + precision + ", " + scale + ")";
      default -> meaning + " in " + physical();
    };
  }
}
