package io.lake.flink.internal.sql;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;

/** A SQL comparison with a literal, turned so that the literal is on the right. */
record Comparison(ResolvedExpression operand, Operator operator, ValueLiteralExpression literal) {
  /** Says for which orders of the operand against the literal the comparison is true. */
  record Operator(boolean less, boolean equal, boolean greater) implements Serializable {
    boolean accepts(int order) {
      return order < 0 ? less : order == 0 ? equal : greater;
    }

    private Operator mirrored() {
      return new Operator(/* less= */ greater, equal, /* greater= */ less);
    }
  }

  static final Operator EQUALS = new Operator(false, true, false);

  private static final Map<FunctionDefinition, Operator> OPERATORS =
      Map.of(
          BuiltInFunctionDefinitions.EQUALS, EQUALS,
          BuiltInFunctionDefinitions.NOT_EQUALS, new Operator(true, false, true),
          BuiltInFunctionDefinitions.LESS_THAN, new Operator(true, false, false),
          BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL, new Operator(true, true, false),
          BuiltInFunctionDefinitions.GREATER_THAN, new Operator(false, false, true),
          BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL, new Operator(false, true, true));

  /** Empty if the condition is of another kind. */
  static Optional<Comparison> of(ResolvedExpression condition) {
    Operator operator =
        condition instanceof CallExpression call
            ? OPERATORS.get(call.getFunctionDefinition())
            : null;
    if (operator == null) {
      return Optional.empty();
    }
    List<ResolvedExpression> sides = condition.getResolvedChildren();
    if (sides.get(1) instanceof ValueLiteralExpression literal) {
      return Optional.of(new Comparison(sides.get(0), operator, literal));
    }
    return sides.get(0) instanceof ValueLiteralExpression literal
        ? Optional.of(new Comparison(sides.get(1), operator.mirrored(), literal))
        : Optional.empty();
  }

  static boolean isCall(ResolvedExpression expression, FunctionDefinition function) {
    return expression instanceof CallExpression call
        && call.getFunctionDefinition().equals(function);
  }
}
