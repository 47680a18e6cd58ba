package io.lake.replicate.model;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.ZoneOffset;
import java.util.HexFormat;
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
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;

/**
 * What Lake stores a source column as. Values travel as text, in PostgreSQL's spelling, whether
 * they come from a copy or from the log.
 *
 * @param precision that of a decimal; otherwise 0, like the scale
 */
public record ValueType(Kind kind, int precision, int scale, boolean array) {
  public static final ValueType TEXT = of(Kind.TEXT);

  /** The simple types. */
  public enum Kind {
    BOOLEAN,
    INT,
    BIGINT,
    FLOAT,
    DOUBLE,
    DECIMAL,
    TEXT,
    /**
     * Text that is stored without its optional spaces, which MySQL's two ways to send it differ in.
     */
    JSON,
    BYTES,
    DATE,
    TIMESTAMP,
    INSTANT
  }

  public static ValueType of(Kind kind) {
    return new ValueType(kind, 0, 0, false);
  }

  /** A decimal, or text if no decimal holds every value. */
  public static ValueType decimal(int precision, int scale) {
    return precision <= DecimalType.MAX_PRECISION && scale >= 0 && scale <= precision
        ? new ValueType(Kind.DECIMAL, precision, scale, false)
        : TEXT;
  }

  public ValueType asArray() {
    return new ValueType(kind, precision, scale, true);
  }

  public LogicalType inFlink() {
    LogicalType simple =
        switch (kind) {
          case BOOLEAN -> new BooleanType();
          case INT -> new IntType();
          case BIGINT -> new BigIntType();
          case FLOAT -> new FloatType();
          case DOUBLE -> new DoubleType();
          case DECIMAL -> new DecimalType(precision, scale);
          case TEXT, JSON -> VarCharType.STRING_TYPE;
          case BYTES -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
          case DATE -> new DateType();
          case TIMESTAMP -> new TimestampType(6);
          case INSTANT -> new LocalZonedTimestampType(6);
        };
    return array ? new ArrayType(simple) : simple;
  }

  /**
   * The value that a text spells, of the class that Lake's readers give.
   *
   * @throws IllegalArgumentException if the type cannot hold it
   */
  public Object parse(String text) {
    try {
      return array
          ? ArrayText.elementsOf(text).stream()
              .map(element -> element == null ? null : parseSimple(element))
              .toList()
          : parseSimple(text);
    } catch (DateTimeException | ArithmeticException e) {
      throw new IllegalArgumentException(e);
    }
  }

  private Object parseSimple(String text) {
    return switch (kind) {
      case BOOLEAN -> text.equals("t");
      case INT -> Integer.valueOf(text);
      case BIGINT -> Long.valueOf(text);
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case DECIMAL -> new BigDecimal(text).setScale(scale);
      case TEXT -> text;
      case JSON -> Documents.compact(text);
      case BYTES -> HexFormat.of().parseHex(text, 2, text.length());
      case DATE -> TimeText.dateOf(text);
      case TIMESTAMP -> TimeText.timestampOf(text);
      case INSTANT -> TimeText.timestampOf(text).toInstant(ZoneOffset.UTC);
    };
  }
}
