package io.lake.table.spi.sync;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.util.List;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A column, or a part of one, in terms that need no Avro.
 *
 * @param precision a decimal's digits, or the digits of a second in a time or timestamp
 * @param children a row's fields; an array's {@code element}; a map's {@code key} and {@code value}
 */
public record Column(
    String name,
    Kind kind,
    boolean nullable,
    int precision,
    int scale,
    List<Column> children,
    @Nullable String comment) {

  /** The types that Hudi's files hold. */
  public enum Kind {
    BOOLEAN,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    DECIMAL,
    STRING,
    ENUM,
    BYTES,
    DATE,
    TIME,
    /** A point in time. */
    TIMESTAMP,
    /** What a clock shows, in no zone. */
    LOCAL_TIMESTAMP,
    ARRAY,
    MAP,
    ROW
  }

  /** Hudi's five meta columns, and then the user's. */
  public static List<Column> of(TableDefinition table) {
    return fields(Schemas.withMetaColumns(table.schema()));
  }

  private static List<Column> fields(Schema row) {
    return row.getFields().stream()
        .map(field -> of(field.name(), field.schema(), field.doc()))
        .toList();
  }

  private static Column of(String name, Schema declared, @Nullable String comment) {
    Schema type = Schemas.valueType(declared);
    LogicalType logical = type.getLogicalType();
    String meaning = logical == null ? "" : logical.getName();
    int precision =
        meaning.endsWith("millis")
            ? 3
            : meaning.endsWith("micros") ? 6 : meaning.endsWith("nanos") ? 9 : 0;
    int scale = 0;
    if (logical instanceof LogicalTypes.Decimal decimal) {
      precision = decimal.getPrecision();
      scale = decimal.getScale();
    }
    List<Column> children =
        switch (type.getType()) {
          case RECORD -> fields(type);
          case ARRAY -> List.of(of("element", type.getElementType(), null));
          case MAP ->
              List.of(
                  of("key", Schema.create(Schema.Type.STRING), null),
                  of("value", type.getValueType(), null));
          default -> List.of();
        };
    return new Column(
        name,
        kind(name, type, meaning),
        Schemas.isNullable(declared),
        precision,
        scale,
        children,
        comment);
  }

  private static Kind kind(String name, Schema type, String meaning) {
    return switch (meaning.replaceFirst("-(millis|micros|nanos)$", "")) {
      case "decimal" -> Kind.DECIMAL;
      case "date" -> Kind.DATE;
      case "time" -> Kind.TIME;
      case "timestamp" -> Kind.TIMESTAMP;
      case "local-timestamp" -> Kind.LOCAL_TIMESTAMP;
      default ->
          switch (type.getType()) {
            case BOOLEAN -> Kind.BOOLEAN;
            case INT -> Kind.INT;
            case LONG -> Kind.LONG;
            case FLOAT -> Kind.FLOAT;
            case DOUBLE -> Kind.DOUBLE;
            case STRING -> Kind.STRING;
            case ENUM -> Kind.ENUM;
            case BYTES, FIXED -> Kind.BYTES;
            case ARRAY -> Kind.ARRAY;
            case MAP -> Kind.MAP;
            case RECORD -> Kind.ROW;
            case NULL, UNION ->
                throw new LakeException(
                    "The column %s has the type %s, which cannot be synced."
                        .formatted(Text.quote(name), type));
          };
    };
  }
}
