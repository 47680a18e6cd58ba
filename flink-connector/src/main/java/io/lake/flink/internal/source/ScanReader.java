package io.lake.flink.internal.source;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.types.BatchDecoder;
import io.lake.flink.internal.types.RowDecoder;
import io.lake.table.internal.basefile.BaseFileBatches;
import io.lake.table.internal.datum.Bytes;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitReader;
import io.lake.table.internal.storage.Storage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.avro.Schema;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Reads splits on the task's own thread, which saves handing each row over from another. A split
 * always yields the same rows in the same order, so a count of rows is all the state it takes.
 */
final class ScanReader implements SourceReader<RowData, LakeSplit> {
  private static final long MOST_MERGE_BYTES = 256L << 20;
  private static final int SKIPS_PER_POLL = 10_000;

  private final SourceReaderContext context;
  private final Storage storage;
  private final Schema schema;
  private final RowDecoder decoder;
  private final BatchDecoder batchDecoder;
  private final ChangeRows changes;
  private final Deque<LakeSplit> splits = new ArrayDeque<>();
  private CompletableFuture<Void> available = new CompletableFuture<>();
  private @Nullable HeldWatermarks watermarks;
  private boolean noMoreSplits;
  private long rowsWanted;

  /** Over the first of the splits, which has yielded {@link #position} rows. */
  private @Nullable SplitRows cursor;

  private long position;
  private long resumeAt;

  ScanReader(SourceReaderContext context, ScanSettings settings) throws IOException {
    this.context = context;
    this.storage = settings.location().open();
    this.schema = settings.readSchema();
    this.decoder = new RowDecoder(settings.type(), schema);
    this.batchDecoder = new BatchDecoder(settings.type(), schema);
    this.changes = new ChangeRows(settings);
    this.rowsWanted = settings.limit();
  }

  @Override
  public void start() {
    askIfIdle();
  }

  @Override
  public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
    if (rowsWanted == 0) {
      return InputStatus.END_OF_INPUT;
    }
    if (cursor == null) {
      return openNext(output);
    }
    // Returning now and then while skipping lets checkpoints and cancellation through.
    for (int i = 0; i < SKIPS_PER_POLL; i++) {
      if (!cursor.next()) {
        finishSplit();
        break;
      }
      if (cursor.isPause()) {
        break;
      }
      if (position++ >= resumeAt) {
        rowsWanted--;
        Bytes deleted = cursor.deleted();
        requireNonNull(watermarks)
            .rows()
            .collect(
                deleted != null
                    ? changes.deleted(deleted)
                    : changes.live(cursor.row(), splits.element().scan()));
        break;
      }
    }
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public List<LakeSplit> snapshotState(long checkpointId) {
    List<LakeSplit> state = new ArrayList<>(splits);
    if (cursor != null) {
      LakeSplit current = state.get(0);
      state.set(0, new LakeSplit(current.splitId(), current.scan(), Math.max(position, resumeAt)));
    }
    return state;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return available;
  }

  @Override
  public void addSplits(List<LakeSplit> assigned) {
    splits.addAll(assigned);
    available.complete(null);
  }

  @Override
  public void notifyNoMoreSplits() {
    noMoreSplits = true;
    available.complete(null);
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    if (event instanceof HeldWatermarks.CommitRead && watermarks != null && splits.isEmpty()) {
      watermarks.release();
    }
  }

  /** All rows leave by one output, which has no other to be aligned with. */
  @Override
  public void pauseOrResumeSplits(Collection<String> toPause, Collection<String> toResume) {}

  @Override
  public void close() throws IOException {
    SplitRows open = cursor;
    cursor = null;
    if (open != null) {
      open.close();
    }
  }

  private InputStatus openNext(ReaderOutput<RowData> output) throws IOException {
    LakeSplit split = splits.peek();
    if (split != null) {
      if (watermarks == null) {
        watermarks = new HeldWatermarks(output);
      }
      watermarks.begin(split);
      cursor = open(split.scan());
      position = 0;
      resumeAt = split.emitted();
      return InputStatus.MORE_AVAILABLE;
    }
    if (noMoreSplits) {
      return InputStatus.END_OF_INPUT;
    }
    if (available.isDone()) {
      available = new CompletableFuture<>();
    }
    return InputStatus.NOTHING_AVAILABLE;
  }

  private SplitRows open(ScanSplit split) throws IOException {
    long memory = Math.min(MOST_MERGE_BYTES, Runtime.getRuntime().maxMemory() / 16);
    if (split.order() != null) {
      return new OrderedRows(storage, split, schema, decoder, memory);
    }
    Optional<BaseFileBatches> batches = SplitReader.openBatches(storage, split, schema);
    if (batches.isPresent()) {
      return new SplitRows.Batched(batches.get(), batchDecoder);
    }
    return new SplitRows.Merged(new SplitReader(storage, split, schema, memory), decoder);
  }

  private void finishSplit() throws IOException {
    if (position < resumeAt) {
      throw new LakeException(
          "Table "
              + storage.location()
              + ": a split ends after "
              + position
              + " rows, but the checkpoint had read "
              + resumeAt
              + " of it. Its files have changed; run the query again without state.");
    }
    close();
    splits.remove();
    askIfIdle();
  }

  private void askIfIdle() {
    if (splits.isEmpty() && !noMoreSplits) {
      context.sendSplitRequest();
    }
  }
}
