package io.lake.table.spi.values;

import io.lake.table.spi.data.Schemas.ColumnException;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A Parquet or Avro file of any writer. Columns that are not kept need not be readable, and one
 * that is kept and unreadable is a {@link ColumnException}.
 */
public interface RecordFile extends Closeable {
  /**
   * Opens a Parquet file.
   *
   * @param naming gives each column and field the name that it is to have
   */
  static RecordFile parquet(InputFile content, Predicate<String> kept, UnaryOperator<String> naming)
      throws IOException {
    return new ParquetFile(content, kept, naming);
  }

  /** Likewise, from a stream that supports marks. */
  static RecordFile avro(InputStream content, Predicate<String> kept, UnaryOperator<String> naming)
      throws IOException {
    return new AvroFile(content, kept, naming);
  }

  /** The kept columns. */
  Schema schema();

  /** The next record's values, of the Java types of the public {@code Row}; null at the end. */
  @Nullable List<@Nullable Object> next() throws IOException;
}
