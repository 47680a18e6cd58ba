package io.lake.table.internal.records;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The picked records of batches, one at a time. */
public final class RecordCursor implements RowCursor {
  private final RecordBatches batches;
  private @Nullable RecordBatch batch;
  private int picked;
  private int next;
  private int record;

  /** Takes the batches over. */
  public RecordCursor(RecordBatches batches) {
    this.batches = batches;
  }

  @Override
  public boolean next() throws IOException {
    while (next == picked) {
      batch = batches.next();
      if (batch == null) {
        return false;
      }
      picked = batch.picks().count();
      next = 0;
    }
    record = batch().picks().get(next++);
    return true;
  }

  @Override
  public boolean isDelete() {
    return batch().isDelete(record);
  }

  /** See {@link RecordBatch#orderingOfDelete}. */
  public @Nullable Bytes orderingOfDelete() {
    return batch().orderingOfDelete(record);
  }

  @Override
  public Bytes key() throws IOException {
    return batch().key(record);
  }

  @Override
  public Bytes commitTime() throws IOException {
    return batch().commitTime(record);
  }

  @Override
  public Bytes logPosition() throws IOException {
    return batch().logPosition(record);
  }

  @Override
  public Bytes row() throws IOException {
    return batch().row(record);
  }

  @Override
  public void close() throws IOException {
    batches.close();
  }

  private RecordBatch batch() {
    return requireNonNull(batch);
  }
}
