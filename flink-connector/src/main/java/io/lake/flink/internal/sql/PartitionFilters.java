package io.lake.flink.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.flink.internal.source.PartitionFilter;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/**
 * Finds what a SQL condition says about partition columns. Whatever it does not understand may
 * match, so the result is never narrower than the condition.
 */
record PartitionFilters(List<String> partitionColumns) {

  /** Empty if the condition rules out no partition. */
  Optional<PartitionFilter> of(ResolvedExpression condition) {
    if (!(condition instanceof CallExpression)) {
      return column(condition).map(column -> is(column.getName(), true));
    }
    List<ResolvedExpression> operands = condition.getResolvedChildren();
    if (Comparison.isCall(condition, BuiltInFunctionDefinitions.AND)) {
      List<PartitionFilter> parts = understood(operands);
      return parts.isEmpty() ? Optional.empty() : Optional.of(PartitionFilter.allOf(parts));
    }
    if (Comparison.isCall(condition, BuiltInFunctionDefinitions.OR)) {
      List<PartitionFilter> branches = understood(operands);
      return branches.size() == operands.size()
          ? Optional.of(PartitionFilter.anyOf(branches))
          : Optional.empty();
    }
    if (Comparison.isCall(condition, BuiltInFunctionDefinitions.NOT)) {
      return column(operands.get(0)).map(column -> is(column.getName(), false));
    }
    if (Comparison.isCall(condition, BuiltInFunctionDefinitions.IS_NULL)) {
      return column(operands.get(0))
          .map(FieldReferenceExpression::getName)
          .map(name -> values -> values.get(name) == null);
    }
    return Comparison.of(condition).flatMap(this::filter);
  }

  private List<PartitionFilter> understood(List<ResolvedExpression> conditions) {
    return conditions.stream().map(this::of).flatMap(Optional::stream).toList();
  }

  private Optional<FieldReferenceExpression> column(ResolvedExpression operand) {
    return operand instanceof FieldReferenceExpression field
            && partitionColumns.contains(field.getName())
        ? Optional.of(field)
        : Optional.empty();
  }

  private Optional<PartitionFilter> filter(Comparison condition) {
    ResolvedExpression left = condition.operand();
    if (column(left).isEmpty()) {
      return Optional.empty();
    }
    ValueLiteralExpression literal = condition.literal();
    Comparison.Operator operator = condition.operator();
    String name = column(left).orElseThrow().getName();
    LogicalType type = left.getOutputDataType().getLogicalType();
    LogicalType literalType = literal.getOutputDataType().getLogicalType();
    Optional<ValueComparison> comparison = Optional.empty();
    if (type.is(LogicalTypeRoot.VARCHAR) && literalType.is(LogicalTypeFamily.CHARACTER_STRING)) {
      comparison =
          literal
              .getValueAs(String.class)
              .map(text -> value -> utf8((String) value).compareTo(utf8(text)));
    } else if (type.is(LogicalTypeFamily.EXACT_NUMERIC)
        && literalType.is(LogicalTypeFamily.EXACT_NUMERIC)) {
      comparison =
          literal
              .getValueAs(Number.class)
              .map(number -> value -> exact(value).compareTo(exact(number)));
    } else if (type.is(LogicalTypeRoot.DATE) && literalType.is(LogicalTypeRoot.DATE)) {
      comparison =
          literal
              .getValueAs(LocalDate.class)
              .map(date -> value -> ((LocalDate) value).compareTo(date));
    }
    return comparison.map(
        withLiteral ->
            values -> {
              Object value = values.get(name);
              return value != null && operator.accepts(withLiteral.compare(value));
            });
  }

  private interface ValueComparison extends Serializable {
    int compare(Object partitionValue);
  }

  private static PartitionFilter is(String column, Boolean wanted) {
    return values -> wanted.equals(values.get(column));
  }

  private static BigDecimal exact(Object number) {
    return new BigDecimal(number.toString());
  }

  /** Flink orders strings by their UTF-8 bytes. */
  private static StringData utf8(String text) {
    return StringData.fromBytes(text.getBytes(UTF_8));
  }
}
