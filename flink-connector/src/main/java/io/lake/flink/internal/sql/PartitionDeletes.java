package io.lake.flink.internal.sql;

import io.lake.table.spi.values.Values;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Recognises the {@code DELETE}s that remove whole partitions, and so need no job. */
final class PartitionDeletes {
  private PartitionDeletes() {}

  /**
   * The partition values, if the filters only say that partition columns equal constants or are
   * null.
   */
  static Optional<Map<String, String>> valuesOf(
      List<ResolvedExpression> filters, List<String> partitionColumns) {
    Map<String, String> values = new HashMap<>();
    for (ResolvedExpression filter : filters) {
      if (!(filter instanceof CallExpression call)
          || call.getResolvedChildren().isEmpty()
          || !(call.getResolvedChildren().get(0) instanceof FieldReferenceExpression column)
          || !partitionColumns.contains(column.getName())) {
        return Optional.empty();
      }
      Optional<String> text = textOf(call, column);
      if (text.isEmpty() || values.put(column.getName(), text.get()) != null) {
        return Optional.empty();
      }
    }
    return Optional.of(values);
  }

  private static Optional<String> textOf(CallExpression call, FieldReferenceExpression column) {
    if (Comparison.isCall(call, BuiltInFunctionDefinitions.IS_NULL)) {
      return Optional.of(Values.NULL_PARTITION);
    }
    return Comparison.of(call)
        .filter(comparison -> comparison.operator().equals(Comparison.EQUALS))
        .flatMap(comparison -> pathText(comparison.literal(), column));
  }

  private static Optional<String> pathText(
      ValueLiteralExpression constant, FieldReferenceExpression column) {
    LogicalType type = column.getOutputDataType().getLogicalType();
    LogicalType given = constant.getOutputDataType().getLogicalType();
    if (type.is(LogicalTypeRoot.VARCHAR)) {
      return constant.getValueAs(String.class).filter(text -> !text.equals(Values.NULL_PARTITION));
    }
    if (type.is(LogicalTypeRoot.DATE)) {
      return given.is(LogicalTypeRoot.DATE)
          ? constant.getValueAs(LocalDate.class).map(LocalDate::toString)
          : Optional.empty();
    }
    if (type.is(LogicalTypeFamily.INTEGER_NUMERIC) && given.is(LogicalTypeFamily.INTEGER_NUMERIC)) {
      return constant.getValueAs(Number.class).map(Number::toString);
    }
    return Optional.empty();
  }
}
