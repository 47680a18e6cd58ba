package io.lake.flink.internal.source;

import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.table.data.RowData;

/** A split that is being read, and the row that it will give next. */
final class OpenSplit implements Closeable {
  private static final int SKIPS_PER_STEP = 10_000;

  private final String table;
  private final LakeSplit split;
  private final SplitRows rows;

  /** How many rows have been passed on, or skipped for having been before a restart. */
  private long position;

  private boolean ready;

  OpenSplit(String table, LakeSplit split, SplitRows rows) {
    this.table = table;
    this.split = split;
    this.rows = rows;
  }

  /**
   * Moves towards the next row; false at the end. It may return before it {@link #isReady}, which
   * lets checkpoints and cancellation through.
   */
  boolean advance() throws IOException {
    for (int i = 0; !ready && i < SKIPS_PER_STEP; i++) {
      if (!rows.next()) {
        requireResumed();
        return false;
      }
      if (rows.isPause()) {
        break;
      }
      ready = position >= split.emitted();
      position += ready ? 0 : 1;
    }
    return true;
  }

  boolean isReady() {
    return ready;
  }

  /** Both must be ready. */
  boolean precedes(OpenSplit other) {
    return Arrays.compareUnsigned(rows.sortKey(), other.rows.sortKey()) < 0;
  }

  RowData take(ChangeRows changes) throws IOException {
    ready = false;
    position++;
    Bytes deleted = rows.deleted();
    return deleted != null ? changes.deleted(deleted) : changes.live(rows.row(), split.scan());
  }

  LakeSplit state() {
    return new LakeSplit(split.splitId(), split.scan(), Math.max(position, split.emitted()));
  }

  @Override
  public void close() throws IOException {
    rows.close();
  }

  private void requireResumed() {
    if (position < split.emitted()) {
      throw new LakeException(
          "Table "
              + table
              + ": a split ends after "
              + position
              + " rows, but the checkpoint had read "
              + split.emitted()
              + " of it. Its files have changed; run the query again without state.");
    }
  }
}
