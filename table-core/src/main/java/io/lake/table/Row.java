package io.lake.table;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import java.util.Collections;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row that a {@link Scan} returned.
 *
 * @param values by column, in the scan's order. A value is null, a boxed primitive, a {@code
 *     String}, {@code byte[]}, {@code BigDecimal}, {@code LocalDate}, {@code LocalTime}, {@code
 *     LocalDateTime} or {@code Instant}, a {@code List} for an array, or a {@code Map} for a map or
 *     a nested row.
 * @param instant the commit that last changed the row
 * @param deleted whether this reports a delete; only the columns that identify the row are then set
 */
public record Row(Map<String, @Nullable Object> values, String instant, boolean deleted) {

  public Row {
    values = Collections.unmodifiableMap(values);
  }

  /** The value in one of the scan's columns. */
  public @Nullable Object get(String column) {
    if (!values.containsKey(column)) {
      throw new LakeException(
          "The row has no column %s. It has %s."
              .formatted(Text.quote(column), String.join(", ", values.keySet())));
    }
    return values.get(column);
  }
}
