package io.lake.ingest;

import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.SchemaText;
import io.lake.table.spi.common.Text;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** The ways out for input whose columns are not the table's. */
final class Advice {
  private Advice() {}

  static String toAdd(IngestPlan plan) {
    return plan.leeway().columns() == Leeway.Columns.STORED
        ? "To add it, give --add-columns"
        : "To add it, name it in --schema";
  }

  /**
   * @param input the columns of the record that has the new one
   */
  static String onNewColumn(IngestPlan plan, String column, List<String> input) {
    List<String> missing =
        plan.type().getFieldNames().stream()
            .filter(name -> ColumnNames.find(input, name) < 0 && !name.equals(plan.deleteField()))
            .toList();
    return " Its columns are "
        + ColumnNames.describe(plan.type().getFieldNames())
        + "."
        + (missing.isEmpty() || plan.transformed() ? "" : toRename(plan, column, missing.get(0)))
        + " "
        + toAdd(plan)
        + (isResult(plan)
            ? "; or else leave it out of the query."
            : "; to leave it out, --ignore " + Text.quote(column) + ".");
  }

  static String onMissingColumns(IngestPlan plan, Collection<String> missing) {
    return " A row replaces all of its key's values, so add what is missing. If the input has it under another name, rename that "
        + (plan.transformed() ? "in the query" : "with --transform")
        + ". To store null there, give --fill-null "
        + String.join(",", missing)
        + ".";
  }

  static String toDropZeros(IngestPlan plan) {
    return plan.transformed()
        ? " To store it as a number, CAST it in the query."
        : " To store it as a number, give --schema '" + SchemaText.columnsOf(plan.type()) + "'.";
  }

  /** Whether the records are a query's result, to which {@code --ignore} does not apply. */
  private static boolean isResult(IngestPlan plan) {
    return plan.transformed() && plan.leeway().columns() == Leeway.Columns.STORED;
  }

  private static String toRename(IngestPlan plan, String from, String to) {
    String columns =
        plan.type().getFieldNames().stream()
            .map(name -> name.equals(to) ? quoted(from) + " AS " + quoted(to) : quoted(name))
            .collect(Collectors.joining(", "));
    String mark = Objects.requireNonNullElse(plan.deleteField(), "");
    boolean marked = !mark.isEmpty() && !plan.type().getFieldNames().contains(mark);
    return " If it is "
        + Text.quote(to)
        + " under a new name, give --transform 'SELECT "
        + columns
        + (marked ? ", " + quoted(mark) : "")
        + " FROM source'.";
  }

  private static String quoted(String column) {
    return "`" + ColumnNames.forTable(column) + "`";
  }
}
