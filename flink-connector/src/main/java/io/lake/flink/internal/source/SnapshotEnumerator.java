package io.lake.flink.internal.source;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;

/** Hands out a fixed list of splits, one to each reader that asks. */
final class SnapshotEnumerator implements SplitEnumerator<LakeSplit, List<LakeSplit>> {
  private final SplitEnumeratorContext<LakeSplit> context;
  private final Deque<LakeSplit> pending;

  SnapshotEnumerator(SplitEnumeratorContext<LakeSplit> context, List<LakeSplit> splits) {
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
