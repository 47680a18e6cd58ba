package io.lake.ingest.schema;

import java.math.BigDecimal;
import java.math.MathContext;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Finds a numeric type that holds every number shown to it exactly. */
final class NumberRange {
  private static final int DIGITS_OF_ANY_DOUBLE = 15;

  private boolean allLong = true;
  private boolean allExactAsDouble = true;
  private boolean anyExponent;
  private boolean anyNonFinite;
  private int wholeDigits;
  private int leastScale = Integer.MAX_VALUE;
  private int greatestScale;

  /**
   * Whether a number spelled so would come back the same: not {@code 007}, {@code +1} or {@code
   * 12e3}.
   */
  static boolean isCanonical(String number) {
    int first = number.startsWith("-") ? 1 : 0;
    if (!Character.isDigit(number.charAt(first)) || number.endsWith(".") || number.equals("-0")) {
      return false;
    }
    if (number.charAt(first) == '0'
        && number.length() > first + 1
        && number.charAt(first + 1) != '.') {
      return false;
    }
    return !hasExponent(number)
        || number.contains(".")
        || number.indexOf('-', 1) > 0
        || number.contains("+");
  }

  private static boolean hasExponent(String number) {
    return number.indexOf('e') >= 0 || number.indexOf('E') >= 0;
  }

  void addNonFinite() {
    allLong = false;
    anyNonFinite = true;
  }

  void add(String number) {
    if (number.length() <= DIGITS_OF_ANY_DOUBLE && NumberText.isPlainInteger(number)) {
      wholeDigits = Math.max(wholeDigits, number.length());
      leastScale = 0;
      return;
    }
    BigDecimal value = new BigDecimal(number);
    anyExponent |= hasExponent(number);
    allLong &= value.scale() == 0 && value.unscaledValue().bitLength() < Long.SIZE;
    allExactAsDouble = allExactAsDouble && isExactAsDouble(value, hasExponent(number));
    wholeDigits = Math.max(wholeDigits, value.precision() - value.scale());
    leastScale = Math.min(leastScale, value.scale());
    greatestScale = Math.max(greatestScale, value.scale());
  }

  private static boolean isExactAsDouble(BigDecimal value, boolean exponent) {
    if (!exponent && value.precision() <= DIGITS_OF_ANY_DOUBLE && value.scale() < 300) {
      return true;
    }
    double nearest = value.doubleValue();
    return Double.isFinite(nearest)
        && (BigDecimal.valueOf(nearest).compareTo(value) == 0
            || new BigDecimal(nearest).round(new MathContext(value.precision())).compareTo(value)
                == 0);
  }

  /** Whether 1.1 and 1.10, which a numeric type makes equal, could both be among the numbers. */
  boolean mayMergeSpellings() {
    return anyExponent || anyNonFinite || leastScale != greatestScale;
  }

  /** Like {@link #type}, but a decimal rather than a double if one holds them. */
  @Nullable LogicalType exactType() {
    return allLong || !fitsDecimal() ? type() : Widening.decimal(wholeDigits, greatestScale);
  }

  private boolean fitsDecimal() {
    return !anyNonFinite && wholeDigits + greatestScale <= DecimalType.MAX_PRECISION;
  }

  /** Null if no numeric type holds them all. */
  @Nullable LogicalType type() {
    if (allLong) {
      return new BigIntType();
    }
    if (allExactAsDouble && (anyExponent || !fitsDecimal())) {
      return new DoubleType();
    }
    return fitsDecimal() ? Widening.decimal(wholeDigits, greatestScale) : null;
  }
}
