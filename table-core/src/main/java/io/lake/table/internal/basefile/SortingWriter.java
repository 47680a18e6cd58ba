package io.lake.table.internal.basefile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.lake.LakeException;
import io.lake.table.internal.parquet.ColumnMover;
import io.lake.table.internal.parquet.ColumnStore;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.Picks;
import io.lake.table.internal.records.ParquetRecords;
import io.lake.table.internal.records.RecordBatch;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Fills a base file with the picked records of other files, in order of key.
 *
 * <p>A large row group whose rows are all picked is copied as it is. Other rows are moved into
 * memory column by column, and sorted there. Rows that exceed that memory make several sorted
 * <em>runs</em>, each with row groups of its own.
 */
public final class SortingWriter {
  /** With nothing to sort by, rows are held only to move them a column at a time. */
  private static final long UNSORTED_BYTES = 4 << 20;

  /** A row of this size has a page to itself wherever it goes, so sorting it would only copy it. */
  private static final int HUGE_ROW_BYTES = 4 << 20;

  private static final long FEWEST_BYTES = 1 << 20;

  private final BaseFileWriter file;
  private final List<String> sortColumns;
  private final long memoryBytes;
  private final ColumnStore store;
  private final Picks earlier = new Picks();

  // The Parquet file that is being read.
  private @Nullable ParquetRecords source;
  private @Nullable ColumnMover mover;
  private Map<String, byte[]> replaced = Map.of();

  /** Whether every row of the current row group has been picked so far, and none moved yet. */
  private boolean mayCopy;

  public SortingWriter(BaseFileWriter file, List<String> sortColumns, long memoryBytes) {
    this.file = file;
    this.sortColumns = sortColumns;
    this.memoryBytes = sortColumns.isEmpty() ? UNSORTED_BYTES : Math.max(FEWEST_BYTES, memoryBytes);
    this.store = new ColumnStore(file.layout.rowSchema());
  }

  /**
   * Takes every batch of a file in turn, read with no filter and with the base file's schema.
   *
   * @param commitTime if given, the rows of this file take it in place of their own
   * @param expand if given, the batch has another schema, and this makes the base file's rows of
   *     its own
   */
  public void add(
      RecordBatch batch, @Nullable InstantTime commitTime, @Nullable UnaryOperator<Bytes> expand)
      throws IOException {
    Picks picks = batch.picks();
    for (int i = 0; i < picks.count(); i++) {
      file.count(batch.key(picks.get(i)));
    }
    if (expand == null && batch instanceof ParquetRecords parquet) {
      try {
        addColumns(parquet, commitTime);
      } catch (LakeException e) {
        throw parquet.named(e);
      }
    } else {
      addRows(
          batch,
          commitTime == null ? null : Bytes.utf8(commitTime.text()),
          requireNonNullElse(expand, UnaryOperator.identity()));
    }
  }

  /** Completes and closes the file, which is then durable. */
  public void finish() throws IOException {
    file.parquet.write(store.sort(sortColumns), store.rows());
    file.finish();
  }

  private void addRows(RecordBatch batch, @Nullable Bytes commitTime, UnaryOperator<Bytes> expand)
      throws IOException {
    for (int i = 0; i < batch.picks().count(); i++) {
      int record = batch.picks().get(i);
      Bytes meta =
          file.metaOf(
              batch.key(record),
              commitTime != null ? commitTime : batch.commitTime(record),
              batch.logPosition(record));
      Bytes row = expand.apply(batch.row(record));
      if (row.length() >= HUGE_ROW_BYTES) {
        file.parquet.write(meta, row);
      } else {
        store.add(meta, row);
      }
    }
    makeRoom(false);
  }

  private void addColumns(ParquetRecords batch, @Nullable InstantTime commitTime)
      throws IOException {
    ParquetReader reader = batch.reader();
    Picks picks = batch.picks();
    if (batch != source) {
      source = batch;
      replaced =
          commitTime == null
              ? Map.of()
              : Map.of(Schemas.COMMIT_TIME, MetaColumns.datum(commitTime.text()));
      mover = new ColumnMover(reader, store, replaced);
    }
    if (picks.first() == 0) {
      mayCopy = file.parquet.mayCopy(reader, picks.rowGroup());
    }
    if (mayCopy && picks.count() < picks.batchSize()) {
      mayCopy = false;
      moveRowsBefore(picks);
    }
    if (!mayCopy) {
      move(picks);
    } else if (picks.first() + picks.batchSize() == reader.rowCount(picks.rowGroup())) {
      file.parquet.copy(reader, picks.rowGroup(), replaced);
    }
  }

  private void moveRowsBefore(Picks batch) throws IOException {
    int step = requireNonNull(mover).batchRows(batch.rowGroup());
    for (long first = 0; first < batch.first(); first += step) {
      move(earlier.all(batch.rowGroup(), first, (int) Math.min(step, batch.first() - first)));
    }
  }

  private void move(Picks picks) throws IOException {
    for (int next = 0; next < picks.count(); ) {
      next = requireNonNull(mover).move(picks, next);
      makeRoom(!requireNonNull(source).file().isLog());
    }
  }

  /**
   * Once memory is full, writes its rows. A base file is read last and is mostly sorted, so the
   * rows that rank above its current one wait, to go on with the same run.
   */
  private void makeRoom(boolean inBaseFile) throws IOException {
    if (store.bytes() < memoryBytes) {
      return;
    }
    int rows = store.rows();
    ColumnStore.Sorted sorted = store.sort(sortColumns);
    int written = rows;
    while (sorted.rowAt(written - 1) != rows - 1) {
      written--;
    }
    boolean endsRun = !sortColumns.isEmpty() && (!inBaseFile || written < rows / 2);
    written = endsRun ? rows : written;
    file.parquet.write(sorted, written);
    store.keepFrom(sorted, written);
    if (endsRun) {
      file.parquet.endRowGroup();
    }
  }
}
