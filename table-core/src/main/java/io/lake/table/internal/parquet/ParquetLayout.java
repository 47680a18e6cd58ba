package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Schemas;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;

/**
 * What a Parquet file is to hold, and how much work goes into it.
 *
 * @param constants the Avro datum of each column that is the same throughout, and that the rows
 *     leave out. It must be a short string or null.
 * @param indexed the top-level columns whose pages get bounds in the page index
 * @param lasting false for a file that will soon be rewritten. It has no statistics and no page
 *     index.
 */
public record ParquetLayout(
    Schema schema, Map<String, byte[]> constants, Set<String> indexed, boolean lasting) {

  public static ParquetLayout of(Schema schema) {
    return new ParquetLayout(schema, Map.of(), Set.of(), true);
  }

  /** The columns of the rows that are written. */
  public Schema rowSchema() {
    return constants.isEmpty() ? schema : Schemas.without(schema, constants.keySet());
  }
}
