package io.lake.table.internal.basefile;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How Lake's Parquet files, base files and log blocks alike, hold Hudi's meta columns. */
public final class MetaColumns {
  /**
   * Spark refuses dates before 1582 unless the footer says that the calendar is that of Spark 3.
   */
  public static final Map<String, String> CALENDAR = Map.of("org.apache.spark.version", "3.1.0");

  private static final int VALUE_BRANCH = 1;

  private MetaColumns() {}

  /** Appends a value of a meta column. */
  public static void write(Bytes text, DatumOutput out) {
    out.writeLong(VALUE_BRANCH);
    out.writeBytes(text);
  }

  /** The datum of a meta column that holds this text. */
  public static byte[] datum(String text) {
    DatumOutput out = new DatumOutput();
    write(Bytes.utf8(text), out);
    return out.toByteArray();
  }

  /** The columns that look-ups and ranges of keys go by. */
  public static Set<String> indexed(List<String> sortColumns) {
    return Stream.concat(Stream.of(Schemas.RECORD_KEY), sortColumns.stream())
        .collect(Collectors.toUnmodifiableSet());
  }
}
