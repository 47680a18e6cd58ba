package io.lake.table.internal.records;

import io.lake.table.internal.parquet.ColumnBatch;
import io.lake.table.spi.data.ColumnBatches;
import java.io.IOException;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The picked records of batches, none of them a delete, column by column. */
public final class RecordColumns implements ColumnBatches {
  private final RecordBatches batches;
  private final ColumnBatch[] columns;
  private @Nullable RecordBatch batch;

  /** The picks of that batch that have been read. */
  private int done;

  /** Takes over batches that were opened with this schema. */
  public RecordColumns(RecordBatches batches, Schema readSchema) {
    this.batches = batches;
    this.columns = new ColumnBatch[readSchema.getFields().size()];
    Arrays.setAll(columns, column -> new ColumnBatch());
  }

  @Override
  public int next() throws IOException {
    while (batch == null || done == batch.picks().count()) {
      batch = batches.next();
      done = 0;
      if (batch == null) {
        return 0;
      }
    }
    int rows = batch.readColumns(done, columns);
    done += rows;
    return rows;
  }

  @Override
  public Column column(int index) {
    return columns[index];
  }

  @Override
  public void close() throws IOException {
    batches.close();
  }
}
