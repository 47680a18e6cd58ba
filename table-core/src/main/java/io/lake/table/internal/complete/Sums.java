package io.lake.table.internal.complete;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.datum.ScalarValues;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.math.BigDecimal;
import java.util.Set;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Adds and subtracts the values of one column, exactly unless they are floating-point. */
final class Sums {
  private final Schema.Field column;
  private final Schema type;

  /** Refuses a column that holds no numbers. */
  Sums(Schema.Field column) {
    this.column = column;
    this.type = Schemas.valueType(column.schema());
    boolean plain =
        type.getLogicalType() == null
            && !"TIME".equals(type.getProp(Schemas.SQL_TYPE))
            && Set.of(Schema.Type.INT, Schema.Type.LONG, Schema.Type.FLOAT, Schema.Type.DOUBLE)
                .contains(type.getType());
    if (!plain && !(type.getLogicalType() instanceof LogicalTypes.Decimal)) {
      throw new LakeException(
          "The column "
              + Text.quote(Schemas.nameOf(column))
              + " is not a number, so it has no sum. Merge it by another function.");
    }
  }

  /**
   * Writes the column's datum. Refuses a sum that its type cannot hold.
   *
   * @param total null for none so far
   * @param sign 1 to add the value, -1 to take it away
   */
  void write(@Nullable DatumInput total, DatumInput value, int sign, DatumOutput out) {
    if (column.schema().isUnion()) {
      out.writeLong(Schemas.valueBranch(column.schema()));
    }
    try {
      switch (type.getType()) {
        case FLOAT ->
            out.writeFloat((total == null ? 0 : total.readFloat()) + sign * value.readFloat());
        case DOUBLE ->
            out.writeDouble((total == null ? 0 : total.readDouble()) + sign * value.readDouble());
        case INT, LONG ->
            out.writeLong(whole(total == null ? 0 : total.readLong(), value.readLong(), sign));
        default -> out.writeRaw(ScalarValues.encode(column, decimal(total, value, sign)));
      }
    } catch (ArithmeticException e) {
      throw new LakeException(
          "the sum in column "
              + Text.quote(Schemas.nameOf(column))
              + " would not fit its type. Widen the column with ALTER TABLE ... MODIFY",
          e);
    }
  }

  private long whole(long total, long value, int sign) {
    long sum = sign > 0 ? Math.addExact(total, value) : Math.subtractExact(total, value);
    int spareBits = type.getType() == Schema.Type.INT ? Long.SIZE - Schemas.bitsOf(type) : 0;
    if (sum << spareBits >> spareBits != sum) {
      throw new ArithmeticException("integer overflow");
    }
    return sum;
  }

  private BigDecimal decimal(@Nullable DatumInput total, DatumInput value, int sign) {
    BigDecimal before = total == null ? BigDecimal.ZERO : read(total);
    BigDecimal sum = sign > 0 ? before.add(read(value)) : before.subtract(read(value));
    if (sum.precision() > ((LogicalTypes.Decimal) type.getLogicalType()).getPrecision()) {
      throw new ArithmeticException("decimal overflow");
    }
    return sum;
  }

  private BigDecimal read(DatumInput in) {
    return (BigDecimal) requireNonNull(JavaValues.read(type, in));
  }
}
