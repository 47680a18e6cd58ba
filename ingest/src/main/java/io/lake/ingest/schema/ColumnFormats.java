package io.lake.ingest.schema;

import io.lake.table.spi.data.Schemas;
import java.io.Serializable;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The spelling of each column of an input.
 *
 * @param shown those that a column's own values show, by {@link Schemas#essenceOf}
 */
public record ColumnFormats(TextFormats usual, Map<String, TextFormats> shown)
    implements Serializable {
  public static ColumnFormats of(TextFormats usual) {
    return new ColumnFormats(usual, Map.of());
  }

  public TextFormats ofColumn(String name) {
    return shown.getOrDefault(Schemas.essenceOf(name), usual);
  }

  public boolean hasDecimalCommas() {
    return Stream.concat(Stream.of(usual), shown.values().stream())
        .anyMatch(formats -> formats.numbers() == TextFormats.Numbers.COMMA);
  }
}
