package io.lake.table.spi.data;

import java.io.Closeable;
import java.io.IOException;

/**
 * Stored rows or deletes, one at a time. The views are valid until the next call of {@link #next}.
 */
public interface RowCursor extends Closeable {

  boolean next() throws IOException;

  /** Whether this is a delete, which has a row only if the cursor says so. */
  default boolean isDelete() {
    return false;
  }

  /** Whether this is the version that a row had before the changes being read. */
  default boolean isFormer() {
    return false;
  }

  /** The row's {@code _hoodie_record_key}, as UTF-8. */
  Bytes key() throws IOException;

  /** The row's {@code _hoodie_commit_time}, as ASCII digits. */
  Bytes commitTime() throws IOException;

  /** The row's encoded {@link LogPosition}, of either version; empty if it has none. */
  Bytes logPosition() throws IOException;

  /** The row as an Avro datum of the schema that the cursor was opened with. */
  Bytes row() throws IOException;
}
