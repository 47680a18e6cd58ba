package io.lake.flink.internal.source;

import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a snapshot or a range of changes, planned when the job starts. A restored job keeps to it.
 */
final class ScanSource extends TableSource<List<LakeSplit>> implements SnapshotScan {
  private static final long serialVersionUID = 1L;

  private @Nullable InstantTime latest;

  ScanSource(ScanSettings settings) {
    super(settings);
  }

  @Override
  public TableLocation location() {
    return settings.location();
  }

  @Override
  public void readAt(@Nullable InstantTime time) {
    latest = time;
  }

  @Override
  public SplitEnumerator<LakeSplit, List<LakeSplit>> createEnumerator(
      SplitEnumeratorContext<LakeSplit> context) throws IOException {
    SplitPlanner asked = settings.mode().snapshot(settings.location().open());
    SplitPlanner snapshot =
        latest == null || settings.mode().asOf() != null ? asked : asked.asOf(latest.text());
    snapshot.requireColumns(settings.readSchema());
    // The largest go first, so that the readers finish together.
    List<Split> plan =
        snapshot.plan(settings.mode().narrow(settings.request(), snapshot)).stream()
            .sorted(Comparator.comparingLong(Split::bytes).reversed())
            .toList();
    List<String> order = settings.needs().order();
    List<Split> splits =
        settings.withFormerRows(
            snapshot,
            order == null ? plan : Shares.dealt(plan, context.currentParallelism(), order),
            null);
    return restoreEnumerator(
        context,
        IntStream.range(0, splits.size())
            .mapToObj(i -> new LakeSplit(Integer.toString(i), splits.get(i), 0))
            .toList());
  }

  @Override
  public SplitEnumerator<LakeSplit, List<LakeSplit>> restoreEnumerator(
      SplitEnumeratorContext<LakeSplit> context, List<LakeSplit> pending) {
    return new Enumerator(context, pending);
  }

  @Override
  public SimpleVersionedSerializer<List<LakeSplit>> getEnumeratorCheckpointSerializer() {
    return new PendingSplitsSerializer();
  }

  /** Hands out a fixed list of splits, one to each reader that asks. */
  private static final class Enumerator implements SplitEnumerator<LakeSplit, List<LakeSplit>> {
    private final SplitEnumeratorContext<LakeSplit> context;
    private final Deque<LakeSplit> pending;

    Enumerator(SplitEnumeratorContext<LakeSplit> context, List<LakeSplit> splits) {
      this.context = context;
      this.pending = new ArrayDeque<>(splits);
    }

    @Override
    public void start() {}

    @Override
    public void addReader(int subtask) {}

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {
      // A reader that failed after asking will ask again.
      if (!context.registeredReaders().containsKey(subtask)) {
        return;
      }
      LakeSplit split = takeFor(subtask);
      if (split == null) {
        context.signalNoMoreSplits(subtask);
      } else {
        context.assignSplit(split, subtask);
      }
    }

    @Override
    public void addSplitsBack(List<LakeSplit> splits, int subtask) {
      splits.forEach(pending::addFirst);
    }

    @Override
    public List<LakeSplit> snapshotState(long checkpointId) {
      return List.copyOf(pending);
    }

    @Override
    public void close() {}

    /** A reader that took a second split in order would find all of its rows late. */
    private @Nullable LakeSplit takeFor(int subtask) {
      for (Iterator<LakeSplit> splits = pending.iterator(); splits.hasNext(); ) {
        LakeSplit split = splits.next();
        if (split.scan().order() == null
            || split.scan().lane() % context.currentParallelism() == subtask) {
          splits.remove();
          return split;
        }
      }
      return null;
    }
  }
}
