package io.lake.flink.internal.sql;

import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.values.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** A SQL literal as a value of a stored column, ordered as that column's values are. */
final class Constant implements Comparable<Constant> {
  /** Flink may round a decimal literal to a double a little differently than Java does. */
  private static final int ROUNDING_ULPS = 4;

  private final Object value;
  private final byte[] order;

  private Constant(Schema.Field column, Object value) {
    DatumOutput out = new DatumOutput(16);
    Values.sortKey(column)
        .accept(new DatumInput().reset(Bytes.of(Values.encode(column, value))), out);
    this.value = value;
    this.order = out.toByteArray();
  }

  /**
   * Empty if the column cannot hold the literal, or Flink might compare the two in another way.
   *
   * @param slack -1 or 1 for the side to which a floating-point number errs
   */
  static Optional<Constant> of(
      Schema.Field column, LogicalType declared, ValueLiteralExpression literal, int slack) {
    try {
      return convert(Schemas.valueType(column.schema()), declared, literal, slack)
          .map(value -> new Constant(column, value));
    } catch (LakeException | ArithmeticException doesNotFit) {
      return Optional.empty();
    }
  }

  /** Of a type that {@link Values#encode} takes. */
  Object value() {
    return value;
  }

  @Override
  public int compareTo(Constant other) {
    return Arrays.compareUnsigned(order, other.order);
  }

  private static Optional<?> convert(
      Schema stored, LogicalType declared, ValueLiteralExpression literal, int slack) {
    LogicalType given = literal.getOutputDataType().getLogicalType();
    Optional<Number> number =
        given.is(LogicalTypeFamily.NUMERIC) ? literal.getValueAs(Number.class) : Optional.empty();
    Optional<BigDecimal> exact =
        number
            .filter(n -> given.is(LogicalTypeFamily.EXACT_NUMERIC))
            .map(n -> new BigDecimal(n.toString()));
    boolean sameType = given.is(declared.getTypeRoot());
    return switch (declared.getTypeRoot()) {
      case VARCHAR ->
          given.is(LogicalTypeFamily.CHARACTER_STRING)
              ? literal.getValueAs(String.class)
              : Optional.empty();
      case TINYINT, SMALLINT, INTEGER, BIGINT -> exact.map(BigDecimal::longValueExact);
      case DECIMAL -> exact;
      case FLOAT ->
          number
              .map(Number::floatValue)
              .map(n -> n + slack * ROUNDING_ULPS * Math.ulp(n))
              .filter(Float::isFinite);
      case DOUBLE ->
          number
              .filter(n -> !given.is(LogicalTypeRoot.FLOAT))
              .map(Number::doubleValue)
              .map(n -> n + slack * ROUNDING_ULPS * Math.ulp(n))
              .filter(Double::isFinite);
      case DATE -> sameType ? literal.getValueAs(LocalDate.class) : Optional.empty();
      case TIMESTAMP_WITHOUT_TIME_ZONE ->
          sameType
              ? literal
                  .getValueAs(LocalDateTime.class)
                  .map(time -> isLocal(stored) ? time : time.toInstant(ZoneOffset.UTC))
              : Optional.empty();
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          sameType ? literal.getValueAs(Instant.class) : Optional.empty();
      default -> Optional.empty();
    };
  }

  private static boolean isLocal(Schema timestamp) {
    return timestamp.getLogicalType() != null
        && timestamp.getLogicalType().getName().startsWith("local-");
  }
}
