package io.lake.ingest.schema;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * How dates and numbers are written in text.
 *
 * @param dateOrder how to read a date such as 01/02/2024; null refuses such dates
 */
public record Spelling(@Nullable DateOrder dateOrder, Numbers numbers) implements Serializable {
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
  public Spelling withDoubt() {
    return numbers == Numbers.PLAIN ? new Spelling(dateOrder, Numbers.DOUBTFUL) : this;
  }
}
