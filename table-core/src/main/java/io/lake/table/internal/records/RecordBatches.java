package io.lake.table.internal.records;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Stored rows and deletes, a batch at a time. */
public interface RecordBatches extends Closeable {
  RecordBatches NONE =
      new RecordBatches() {
        @Override
        public @Nullable RecordBatch next() {
          return null;
        }

        @Override
        public void close() {}
      };

  /** Null at the end. The batch is valid until the next call, and may have no record picked. */
  @Nullable RecordBatch next() throws IOException;
}
