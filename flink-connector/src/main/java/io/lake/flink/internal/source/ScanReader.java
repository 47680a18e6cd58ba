package io.lake.flink.internal.source;

import static java.util.Objects.requireNonNull;

import io.lake.flink.internal.types.BatchDecoder;
import io.lake.flink.internal.types.RowDecoder;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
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

  /** One, unless rescaling has brought several in order of time, which are then merged. */
  private final List<OpenSplit> open = new ArrayList<>();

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
    if (open.isEmpty()) {
      return openNext(output);
    }
    OpenSplit first = open.get(0);
    for (int i = 0; i < open.size(); i++) {
      OpenSplit split = open.get(i);
      if (!split.advance()) {
        open.remove(i).close();
        askIfIdle();
      }
      if (!split.isReady()) {
        return InputStatus.MORE_AVAILABLE;
      }
      first = i > 0 && split.precedes(first) ? split : first;
    }
    rowsWanted--;
    requireNonNull(watermarks).rows().collect(first.take(changes));
    return InputStatus.MORE_AVAILABLE;
  }

  @Override
  public List<LakeSplit> snapshotState(long checkpointId) {
    return Stream.concat(open.stream().map(OpenSplit::state), splits.stream()).toList();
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
    if (event instanceof HeldWatermarks.CommitRead && watermarks != null && isIdle()) {
      watermarks.release();
    }
  }

  /** All rows leave by one output, which has no other to be aligned with. */
  @Override
  public void pauseOrResumeSplits(Collection<String> toPause, Collection<String> toResume) {}

  @Override
  public void close() throws IOException {
    while (!open.isEmpty()) {
      open.remove(0).close();
    }
  }

  private InputStatus openNext(ReaderOutput<RowData> output) throws IOException {
    if (!splits.isEmpty()) {
      if (watermarks == null) {
        watermarks = new HeldWatermarks(output);
      }
      int together =
          splits.stream().allMatch(split -> split.scan().order() != null) ? splits.size() : 1;
      long memory = Split.MERGE_BYTES / together;
      while (open.size() < together) {
        LakeSplit split = splits.remove();
        watermarks.begin(split);
        open.add(new OpenSplit(storage.location(), split, rowsOf(split.scan(), memory)));
      }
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

  private SplitRows rowsOf(Split split, long memory) throws IOException {
    if (split.order() != null) {
      return new OrderedRows(storage, split, schema, decoder, memory);
    }
    Optional<ColumnBatches> batches = split.openBatches(storage, schema, memory);
    if (batches.isPresent()) {
      return new SplitRows.Batched(batches.get(), batchDecoder);
    }
    return new SplitRows.Merged(split.open(storage, schema, memory), decoder);
  }

  private boolean isIdle() {
    return open.isEmpty() && splits.isEmpty();
  }

  private void askIfIdle() {
    if (isIdle() && !noMoreSplits) {
      context.sendSplitRequest();
    }
  }
}
