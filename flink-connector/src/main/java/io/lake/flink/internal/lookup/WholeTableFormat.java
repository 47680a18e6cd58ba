package io.lake.flink.internal.lookup;

import static java.util.Objects.requireNonNull;

import io.lake.flink.internal.types.Initializer;
import io.lake.flink.internal.types.RowDecoder;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.Iterator;
import org.apache.flink.api.common.io.GenericInputFormat;
import org.apache.flink.api.common.io.NonParallelInput;
import org.apache.flink.core.io.GenericInputSplit;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** One snapshot for each load of Flink's full cache, which takes no other kind of source. */
final class WholeTableFormat extends GenericInputFormat<RowData> implements NonParallelInput {
  private static final long serialVersionUID = 1;

  private final LookupJoin join;
  private transient Storage storage;
  private transient Iterator<Split> splits;
  private transient RowDecoder decoder;
  private transient @Nullable RowCursor cursor;
  private transient boolean onRow;

  WholeTableFormat(LookupJoin join) {
    this.join = join;
  }

  @Override
  @Initializer
  public void open(GenericInputSplit split) throws IOException {
    storage = join.location().open();
    splits = join.snapshot(storage).plan(ScanRequest.ALL).iterator();
    decoder = new RowDecoder(join.type(), join.readSchema());
  }

  @Override
  public boolean reachedEnd() throws IOException {
    while (!onRow && (cursor != null || splits.hasNext())) {
      if (cursor == null) {
        cursor = splits.next().open(storage, join.readSchema(), Split.MERGE_BYTES);
      }
      onRow = cursor.next();
      if (!onRow) {
        close();
      }
    }
    return !onRow;
  }

  @Override
  public RowData nextRecord(RowData reuse) throws IOException {
    onRow = false;
    return decoder.decode(requireNonNull(cursor).row());
  }

  /** Closes the split that is being read. */
  @Override
  public void close() throws IOException {
    RowCursor open = cursor;
    cursor = null;
    onRow = false;
    if (open != null) {
      open.close();
    }
  }
}
