package io.lake.table.internal.basefile;

import io.lake.LakeException;
import io.lake.table.internal.parquet.Picks;
import io.lake.table.internal.records.ParquetRecords;
import io.lake.table.internal.records.RecordBatch;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * Fills a file with the picked rows of others, for readers that can be told which rows to skip. A
 * large row group whose rows are mostly picked is copied whole, losers included, which is far
 * faster than encoding its winners again.
 */
public final class QuickWriter {
  private static final int FEWEST_COPIED_ROWS = 16_384;

  private final BaseFileWriter file;
  private final SortingWriter others;
  private final BitSet losers = new BitSet();
  private final boolean keepsLosers;

  /** Where the current row group starts in the file; negative if it is not copied. */
  private long start = -1;

  /**
   * @param keepsLosers false if readers cannot skip rows after all
   */
  public QuickWriter(BaseFileWriter file, boolean keepsLosers) {
    this.file = file;
    this.others = new SortingWriter(file, List.of(), 0);
    this.keepsLosers = keepsLosers;
  }

  /** Takes batches as {@link SortingWriter#add} does. */
  public void add(RecordBatch batch) throws IOException {
    Picks picks = batch.picks();
    if (!(batch instanceof ParquetRecords parquet)) {
      start = -1;
    } else if (picks.first() == 0) {
      start = isWorthCopying(parquet) ? copy(parquet) : -1;
    }
    if (start < 0) {
      others.add(batch, null, null);
      return;
    }
    int first = Math.toIntExact(start + picks.first());
    losers.set(first, first + picks.batchSize());
    for (int i = 0; i < picks.count(); i++) {
      losers.clear(first + picks.get(i));
    }
  }

  /** Completes the file, and returns the positions of the rows in it that were not picked. */
  public BitSet finish() throws IOException {
    others.finish();
    return losers;
  }

  /** The first batch stands for the row group. */
  private boolean isWorthCopying(ParquetRecords batch) {
    Picks picks = batch.picks();
    return keepsLosers
        && 2 * picks.count() >= picks.batchSize()
        && batch.reader().rowCount(picks.rowGroup()) >= FEWEST_COPIED_ROWS
        && file.parquet.hasSameColumns(batch.reader());
  }

  private long copy(ParquetRecords batch) throws IOException {
    try {
      return file.parquet.copy(batch.reader(), batch.picks().rowGroup(), Map.of());
    } catch (LakeException e) {
      throw batch.named(e);
    }
  }
}
