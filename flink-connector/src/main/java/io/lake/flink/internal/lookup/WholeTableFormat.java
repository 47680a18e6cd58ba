package io.lake.flink.internal.lookup;

import static java.util.Objects.requireNonNull;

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

  private final LookupSettings settings;
  private transient @Nullable Load load;

  WholeTableFormat(LookupSettings settings) {
    this.settings = settings;
  }

  @Override
  public void open(GenericInputSplit split) throws IOException {
    load = new Load();
  }

  @Override
  public boolean reachedEnd() throws IOException {
    return !requireNonNull(load).hasRow();
  }

  @Override
  public RowData nextRecord(RowData reuse) {
    return requireNonNull(load).take();
  }

  @Override
  public void close() throws IOException {
    if (load != null) {
      load.closeSplit();
    }
  }

  private final class Load {
    private final Storage storage = settings.location().open();
    private final Iterator<Split> splits =
        settings.snapshot(storage).plan(ScanRequest.ALL).iterator();
    private final RowDecoder decoder = new RowDecoder(settings.type(), settings.readSchema());
    private @Nullable RowCursor cursor;
    private boolean onRow;

    Load() throws IOException {}

    boolean hasRow() throws IOException {
      while (!onRow && (cursor != null || splits.hasNext())) {
        if (cursor == null) {
          cursor = splits.next().open(storage, settings.readSchema(), Split.MERGE_BYTES);
        }
        onRow = cursor.next();
        if (!onRow) {
          closeSplit();
        }
      }
      return onRow;
    }

    RowData take() {
      onRow = false;
      return decoder.decode(requireNonNull(cursor).row());
    }

    void closeSplit() throws IOException {
      RowCursor open = cursor;
      cursor = null;
      if (open != null) {
        open.close();
      }
    }
  }
}
