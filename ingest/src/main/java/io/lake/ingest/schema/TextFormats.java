package io.lake.ingest.schema;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The date order and the decimal separator with which text is read.
 *
 * @param dateOrder how to read a date such as 01/02/2024; null refuses such dates
 */
public record TextFormats(@Nullable DateOrder dateOrder, Numbers numbers) implements Serializable {
  /** The order of day, month and year. */
  public enum DateOrder {
    DMY,
    MDY
  }

  /** The decimal mark, and whether digits may be grouped. */
  public enum Numbers {
    /** As in {@code 1234.5}. */
    PLAIN,
    /** The same beside input that has decimal commas, which leaves {@code 1.234} in doubt. */
    DOUBTFUL,
    /** As in {@code 1,234.5}. */
    POINT,
    /** As in {@code 1.234,5}. */
    COMMA;

    boolean isSettled() {
      return this == POINT || this == COMMA;
    }
  }

  /** The same, for input that may have decimal commas. */
  public TextFormats withDoubt() {
    return numbers == Numbers.PLAIN ? new TextFormats(dateOrder, Numbers.DOUBTFUL) : this;
  }
}
