package io.lake.replicate.model;

import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;
import org.jspecify.annotations.Nullable;

/**
 * The tables and columns that the user has chosen. A pattern is {@code TABLE} or {@code
 * SCHEMA.TABLE}, then {@code .COLUMN} where one is meant, and {@code *} matches any text.
 *
 * @param tables empty for all
 * @param partitions the partition columns of tables, with commas between them
 */
public record Selection(
    List<String> tables,
    List<String> excludedTables,
    List<String> excludedColumns,
    List<String> textColumns,
    Map<String, String> partitions)
    implements Serializable {
  public boolean includes(TableName table) {
    return (tables.isEmpty() || matches(tables, table, "")) && !matches(excludedTables, table, "");
  }

  /** What a column of a type is stored as; null if it is left out. */
  public @Nullable ValueType typeOf(TableName table, String column, ValueType natural) {
    return matches(excludedColumns, table, "." + column)
        ? null
        : matches(textColumns, table, "." + column) ? ValueType.TEXT : natural;
  }

  public List<String> partitionsOf(TableName table) {
    return partitions.entrySet().stream()
        .filter(entry -> matches(List.of(entry.getKey()), table, ""))
        .findFirst()
        .map(entry -> Stream.of(entry.getValue().split(",", -1)).map(String::strip).toList())
        .orElse(List.of());
  }

  /**
   * Whether any of the patterns matches a table, with a dot and a column's name or nothing after
   * it.
   */
  public static boolean matches(Collection<String> patterns, TableName table, String suffix) {
    return patterns.stream()
        .anyMatch(
            pattern ->
                FilenameUtils.wildcardMatch(table.table() + suffix, pattern.strip())
                    || FilenameUtils.wildcardMatch(table + suffix, pattern.strip()));
  }
}
