package io.lake.ingest;

import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.SchemaText;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.DecimalType;

/** The ways out for input whose columns are not the table's. */
final class Advice {
  private Advice() {}

  static String toAdd(IngestPlan plan) {
    return plan.allowed().columns() == AllowedChanges.Columns.STORED
        ? "To add it, give --add-columns"
        : "To add it, name it in --schema";
  }

  /**
   * @param input the columns of the record that has the new one
   */
  static String onNewColumn(IngestPlan plan, String column, List<String> input) {
    List<String> missing = formerNames(plan, input);
    return " Its columns are "
        + ColumnNames.describe(plan.type().getFieldNames())
        + "."
        + (missing.isEmpty() ? "" : toRename(plan, column, missing.get(0)))
        + " "
        + toAdd(plan)
        + (isResult(plan)
            ? "; or else leave it out of the query."
            : "; to leave it out, --ignore " + Text.quote(column) + ".");
  }

  /** The table's columns that a record lacks, any of which its new column may once have been. */
  static List<String> formerNames(IngestPlan plan, List<String> input) {
    return Stream.concat(plan.type().getFieldNames().stream(), plan.allowed().leftAlone().stream())
        .distinct()
        .filter(name -> ColumnNames.find(input, name) < 0 && !name.equals(plan.deleteField()))
        .filter(name -> !plan.transformed())
        .toList();
  }

  static String onMissingColumns(IngestPlan plan, Collection<String> missing) {
    return " A row replaces all of its key's values, so add what is missing. If the input has it under another name, rename that "
        + (plan.transformed()
            ? "in the query, with COALESCE(new, old) if it has both"
            : "with --transform")
        + ". To store null there, give --fill-null "
        + ColumnNames.forFlag(missing)
        + (plan.key().isEmpty() ? "." : "; to keep the stored values, --partial.");
  }

  /** How to have a column of inferred type take a value that it changes. */
  static String toStore(IngestPlan plan, String result) {
    return " To store "
        + result
        + (plan.transformed()
            ? ", CAST it in the query."
            : ", give --schema '" + SchemaText.columnsOf(plan.type()) + "'.");
  }

  /** Whether the records are a query's result, to which {@code --ignore} does not apply. */
  private static boolean isResult(IngestPlan plan) {
    return plan.transformed() && plan.allowed().columns() == AllowedChanges.Columns.STORED;
  }

  static String toRound(IngestPlan plan, String column, DecimalType type) {
    int scale = DecimalType.MAX_PRECISION - type.getPrecision() + type.getScale();
    String cast = "CAST(" + quoted(column) + " AS DECIMAL(38, " + scale + "))";
    return " The column cannot grow beyond 38 digits. To round such values, "
        + (plan.transformed()
            ? "use " + cast + " in the query"
            : "give " + query(plan, column, cast))
        + ".";
  }

  /** Input from before the rename may still be waiting, and must keep its values. */
  private static String toRename(IngestPlan plan, String from, String to) {
    String flags =
        plan.allowed().seen().contains(Schemas.essenceOf(to))
            ? query(plan, to, "COALESCE(" + quoted(from) + ", " + quoted(to) + ")")
                + " --fill-null "
                + ColumnNames.forFlag(List.of(from, to))
            : query(plan, to, quoted(from));
    return " If it is " + Text.quote(to) + " under a new name, give " + flags + ".";
  }

  /** The flag for a query that computes one of the table's columns and keeps the others. */
  private static String query(IngestPlan plan, String column, String expression) {
    List<String> columns = new ArrayList<>(plan.type().getFieldNames());
    Stream.concat(Stream.of(column), Stream.ofNullable(plan.deleteField()))
        .filter(name -> !name.isEmpty() && !columns.contains(name))
        .forEach(columns::add);
    return columns.stream()
        .map(name -> (name.equals(column) ? expression + " AS " : "") + ColumnNames.quoted(name))
        .collect(Collectors.joining(", ", "--transform 'SELECT ", " FROM source'"));
  }

  private static String quoted(String column) {
    return ColumnNames.quoted(ColumnNames.forTable(column));
  }
}
