package io.lake.ingest.schema;

import java.io.Serializable;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The spelling of each column of an input.
 *
 * @param shown those that a column's own values show, by {@link ColumnNames#essence}
 */
public record Spellings(Spelling usual, Map<String, Spelling> shown) implements Serializable {
  public static Spellings of(Spelling usual) {
    return new Spellings(usual, Map.of());
  }

  public Spelling ofColumn(String name) {
    return shown.getOrDefault(ColumnNames.essence(name), usual);
  }

  public boolean hasDecimalCommas() {
    return Stream.concat(Stream.of(usual), shown.values().stream())
        .anyMatch(spelling -> spelling.numbers() == Spelling.Numbers.COMMA);
  }
}
