package io.lake.flink.internal.plan;

import io.lake.flink.internal.types.RowTypeInformation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeCasts;

/** Follows a column back through the steps of SQL that work row by row. */
final class ColumnOrigins {
  static final int UNKNOWN = -1;

  private static final String SELECT = "Calc(select=[";
  private static final Pattern CAST =
      Pattern.compile("CAST\\((\\w+) AS [^()]*(\\(\\d+\\))?[^()]*\\)");

  private ColumnOrigins() {}

  /** For each of these columns of a step, the column of its input with the same value, if any. */
  static int[] before(Transformation<?> step, int[] columns) {
    return IntStream.of(columns).map(at -> at == UNKNOWN ? UNKNOWN : origin(step, at)).toArray();
  }

  static Optional<RowType> typeOf(Transformation<?> step) {
    return RowTypeInformation.rowType(step.getOutputType());
  }

  private static int origin(Transformation<?> step, int column) {
    RowType output = typeOf(step).orElse(null);
    RowType input =
        step.getInputs().size() == 1 ? typeOf(step.getInputs().get(0)).orElse(null) : null;
    if (input == null || output == null) {
      return UNKNOWN;
    }
    return switch (Upstream.operator(step)) {
      case "ConstraintEnforcer",
          "StreamRecordTimestampInserter",
          "MiniBatchAssigner",
          "LookupJoin" ->
          column < input.getFieldCount() ? column : UNKNOWN;
      case "Calc" -> selected(selectList(Upstream.description(step)), input, output, column);
      default -> UNKNOWN;
    };
  }

  private static int selected(List<String> items, RowType input, RowType output, int column) {
    if (items.size() != output.getFieldCount()) {
      return UNKNOWN;
    }
    String item = items.get(column);
    int alias = item.lastIndexOf(" AS ");
    String value = alias < 0 ? item : item.substring(0, alias);
    Matcher cast = CAST.matcher(value);
    int origin = input.getFieldIndex(cast.matches() ? cast.group(1) : value);
    return origin >= 0 && keepsValues(input.getTypeAt(origin), output.getTypeAt(column))
        ? origin
        : UNKNOWN;
  }

  private static boolean keepsValues(LogicalType from, LogicalType to) {
    if (from.is(LogicalTypeFamily.INTEGER_NUMERIC) && to.is(LogicalTypeFamily.INTEGER_NUMERIC)) {
      return LogicalTypeCasts.supportsImplicitCast(from.copy(true), to.copy(true));
    }
    return from.copy(true).equals(to.copy(true))
        || (from.is(LogicalTypeFamily.CHARACTER_STRING) && to.is(LogicalTypeRoot.VARCHAR));
  }

  /** None if the description is not as expected. */
  private static List<String> selectList(String description) {
    int select = description.indexOf(SELECT);
    if (select < 0) {
      return List.of();
    }
    List<String> items = new ArrayList<>();
    int start = select + SELECT.length();
    int depth = 0;
    boolean quoted = false;
    for (int at = start; at < description.length(); at++) {
      char next = description.charAt(at);
      if (quoted || next == '\'') {
        quoted ^= next == '\'';
      } else if (depth == 0 && (next == ',' || next == ']')) {
        items.add(description.substring(start, at).strip());
        start = at + 1;
        if (next == ']') {
          return items;
        }
      } else if (next == '(' || next == '[') {
        depth++;
      } else if (next == ')' || next == ']') {
        depth--;
      }
    }
    return List.of();
  }
}
