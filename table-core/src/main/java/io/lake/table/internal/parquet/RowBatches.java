package io.lake.table.internal.parquet;

import java.io.IOException;
import java.util.BitSet;
import java.util.List;

/**
 * Goes through a file's rows in batches, leaving out row groups and pages that a filter rejects.
 */
public final class RowBatches {
  private static final long BYTES_PER_BATCH = 256 << 10;

  private final Footer footer;
  private final List<RowGroupFilter> filters;
  private final Picks picks = new Picks();
  private int rowGroup = -1;
  private int batchRows;
  private long next;
  private long end;

  /** The rows of the row group that are in rejected pages. */
  private final BitSet rejected = new BitSet();

  RowBatches(Footer footer, List<RowGroupFilter> filters) {
    this.footer = footer;
    this.filters = List.copyOf(filters);
  }

  /** The batch, with all its rows picked until the caller narrows them. */
  public Picks picks() {
    return picks;
  }

  public boolean next() throws IOException {
    do {
      next = rejected.isEmpty() ? next : rejected.nextClearBit((int) next);
    } while (next >= end && nextRowGroup());
    if (next >= end) {
      return false;
    }
    int gap = rejected.isEmpty() ? -1 : rejected.nextSetBit((int) next);
    int size = (int) Math.min(batchRows, (gap < 0 ? end : gap) - next);
    picks.all(rowGroup, next, size);
    next += size;
    return true;
  }

  /** How many of a row group's rows make a batch. */
  static int batchRows(Footer footer, int rowGroup) {
    long rowBytes = Math.max(1, footer.uncompressedBytes(rowGroup) / footer.rows(rowGroup));
    return (int) Math.max(1, Math.min(Picks.MOST_ROWS, BYTES_PER_BATCH / rowBytes));
  }

  private boolean nextRowGroup() throws IOException {
    while (rowGroup + 1 < footer.rowGroups()) {
      rowGroup++;
      if (footer.rows(rowGroup) > 0
          && filters.stream().allMatch(filter -> filter.keeps(footer, rowGroup))) {
        rejected.clear();
        for (RowGroupFilter filter : filters) {
          filter.rejectPages(footer, rowGroup, rejected);
        }
        batchRows = batchRows(footer, rowGroup);
        next = 0;
        end = footer.rows(rowGroup);
        return true;
      }
    }
    return false;
  }
}
