package io.lake.ingest.schema;

import static org.apache.flink.table.types.logical.DecimalType.MAX_PRECISION;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** How a column's type grows to hold later input, in the ways that a table allows. */
public final class Widening {
  /** That leaves 20 after the point, enough for a double that is written with no exponent. */
  private static final int WHOLE_DIGITS = 18;

  private Widening() {}

  /**
   * A decimal with room for large numbers. It takes no more digits than that, so that later input
   * can have the rest on whichever side of the point it needs them.
   */
  public static LogicalType decimal(int wholeDigits, int scale) {
    if (wholeDigits + scale > MAX_PRECISION) {
      return VarCharType.STRING_TYPE;
    }
    return new DecimalType(
        Math.min(MAX_PRECISION, Math.max(wholeDigits, WHOLE_DIGITS) + scale), scale);
  }

  /** For a place where a decimal's scale cannot change later: it takes all its digits now. */
  public static LogicalType withFullRoom(LogicalType type) {
    return type instanceof DecimalType decimal
        ? new DecimalType(MAX_PRECISION, MAX_PRECISION - wholeDigits(decimal))
        : type;
  }

  /** A type that also holds the values of another, or the stored one if there is none. */
  public static LogicalType toHold(LogicalType stored, LogicalType seen) {
    if (stored instanceof DecimalType || (isInteger(stored) && seen instanceof DecimalType)) {
      return widerDecimal(stored, seen);
    }
    boolean integers = isInteger(stored) && isInteger(seen);
    boolean times =
        stored.getTypeRoot() == seen.getTypeRoot()
            && stored.isAnyOf(LogicalTypeFamily.TIMESTAMP, LogicalTypeFamily.TIME);
    return (integers || times)
            && LogicalTypeChecks.getPrecision(seen) > LogicalTypeChecks.getPrecision(stored)
        ? seen.copy(stored.isNullable())
        : stored;
  }

  /** The stored type, with the fields that only the other has at the end of each of its rows. */
  public static LogicalType withFieldsOf(LogicalType stored, LogicalType seen) {
    if (stored instanceof ArrayType array && seen instanceof ArrayType other) {
      return new ArrayType(
          stored.isNullable(), withFieldsOf(array.getElementType(), other.getElementType()));
    }
    if (!(stored instanceof RowType row) || !(seen instanceof RowType other)) {
      return stored;
    }
    List<RowType.RowField> fields = new ArrayList<>(row.getFields());

    for (RowType.RowField field : other.getFields()) {
      int known = ColumnNames.find(row.getFieldNames(), field.getName());
      if (known < 0) {
        fields.add(field);
      } else {
        fields.set(
            known,
            new RowType.RowField(
                fields.get(known).getName(), withFieldsOf(row.getTypeAt(known), field.getType())));
      }
    }
    return new RowType(stored.isNullable(), fields);
  }

  private static LogicalType widerDecimal(LogicalType stored, LogicalType seen) {
    if (!(seen instanceof DecimalType) && !isInteger(seen)) {
      return stored;
    }
    int scale = Math.max(LogicalTypeChecks.getScale(stored), LogicalTypeChecks.getScale(seen));
    // An INT of a table is stored alike whether it is tiny or not.
    int whole =
        Math.max(Math.max(wholeDigits(stored), isInteger(stored) ? 10 : 0), wholeDigits(seen));
    return whole + scale > MAX_PRECISION
        ? stored
        : new DecimalType(stored.isNullable(), whole + scale, scale);
  }

  private static int wholeDigits(LogicalType number) {
    return LogicalTypeChecks.getPrecision(number) - LogicalTypeChecks.getScale(number);
  }

  public static boolean isInteger(LogicalType type) {
    return type.is(LogicalTypeFamily.INTEGER_NUMERIC);
  }
}
