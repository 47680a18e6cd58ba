package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Schemas.ColumnException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Which values of a Parquet or Avro file are in Spark's legacy calendar. There, the same number
 * means another day before October 1582, and another time before 1900, when zones had other
 * offsets.
 *
 * @param legacy whether dates and instants are, other than INT96
 */
public record SparkCalendar(boolean legacy, boolean legacyInt96) {
  /** The first day on which the calendars agree. */
  public static final LocalDate FIRST_SAFE_DAY = LocalDate.of(1582, 10, 15);

  /** The first instant from which the calendars agree in every zone. */
  public static final Instant FIRST_SAFE_INSTANT = Instant.parse("1900-01-01T00:00:00Z");

  /** Goes by the file's metadata, in which an absent key gives null. */
  public static SparkCalendar of(Function<String, @Nullable String> metadata) {
    String version = metadata.apply("org.apache.spark.version");
    // Early versions of Spark leave their schema in a file, but not their version.
    boolean before3 =
        version == null
            ? metadata.apply("org.apache.spark.sql.parquet.row.metadata") != null
            : version.startsWith("2.");
    return new SparkCalendar(
        before3 || metadata.apply("org.apache.spark.legacyDateTime") != null,
        before3
            || (version != null && version.startsWith("3.0."))
            || metadata.apply("org.apache.spark.legacyINT96") != null);
  }

  /**
   * Refuses a value from before the calendars agree.
   *
   * @param subject how the message names the place of the value
   * @param setting the setting beneath {@code spark.sql} that chooses the calendar
   */
  public static ColumnException refusal(String column, String subject, String setting) {
    return new ColumnException(
        column,
        subject + " holds an early date in Spark's legacy calendar",
        "write the file again with Spark 3.2 or later and spark.sql." + setting + "=CORRECTED");
  }
}
