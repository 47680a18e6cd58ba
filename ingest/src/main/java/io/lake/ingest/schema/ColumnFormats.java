package io.lake.ingest.schema;

import java.io.Serializable;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The spelling of each column of an input.
 *
 * @param shown those that a column's own values show, by {@link ColumnNames#essence}
 */
public record ColumnFormats(TextFormats usual, Map<String, TextFormats> shown)
    implements Serializable {
  public static ColumnFormats of(TextFormats usual) {
    return new ColumnFormats(usual, Map.of());
  }

  public TextFormats ofColumn(String name) {
    return shown.getOrDefault(ColumnNames.essence(name), usual);
  }

  public boolean hasDecimalCommas() {
    return Stream.concat(Stream.of(usual), shown.values().stream())
        .anyMatch(formats -> formats.numbers() == TextFormats.Numbers.COMMA);
  }
}
