package io.lake.flink.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.jspecify.annotations.Nullable;

/** Finds the stored columns by which a table's rows sort as they do by their event time. */
final class EventTime {
  /** A text or a name, as Flink prints an expression. */
  private static final Pattern TOKEN = Pattern.compile("'([^']*)'|`([^`]+)`");

  private EventTime() {}

  /** Null if the DDL has no watermark, and empty if no columns are known to sort so. */
  static @Nullable List<String> columnsOf(ResolvedSchema schema) {
    if (schema.getWatermarkSpecs().isEmpty()) {
      return null;
    }
    Column time =
        schema.getColumn(schema.getWatermarkSpecs().get(0).getRowtimeAttribute()).orElse(null);
    if (!(time instanceof Column.ComputedColumn computed)) {
      return time != null && time.isPhysical() ? List.of(time.getName()) : List.of();
    }
    List<String> columns = new ArrayList<>();
    for (Matcher token = TOKEN.matcher(computed.getExpression().asSerializableString());
        token.find(); ) {
      String text = token.group(1);
      if (text != null && text.contains("dd") && !text.matches("yyyy\\W?MM\\W?dd[^a]*")) {
        // A time in this format does not sort as text.
        return List.of();
      }
      Column column = text == null ? schema.getColumn(token.group(2)).orElse(null) : null;
      if (column != null && column.isPhysical() && !columns.contains(column.getName())) {
        if (!column.getDataType().getChildren().isEmpty()) {
          return List.of();
        }
        columns.add(column.getName());
      }
    }
    return columns;
  }
}
