package io.lake.ingest;

import java.util.List;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * A source of one reader, which learns from the tables where to go on, and so has no splits and no
 * state.
 */
public interface StatelessSource<T> extends Source<T, SourceSplit, Boolean> {
  /** Its reader. */
  interface Reader<T> extends SourceReader<T, SourceSplit> {
    @Override
    default void addSplits(List<SourceSplit> splits) {}

    @Override
    default void notifyNoMoreSplits() {}
  }

  @Override
  default SplitEnumerator<SourceSplit, Boolean> createEnumerator(
      SplitEnumeratorContext<SourceSplit> context) {
    return new NoSplits();
  }

  @Override
  default SplitEnumerator<SourceSplit, Boolean> restoreEnumerator(
      SplitEnumeratorContext<SourceSplit> context, Boolean state) {
    return new NoSplits();
  }

  @Override
  default SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
    return new Constant<>(() -> "input");
  }

  @Override
  default SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
    return new Constant<>(true);
  }

  /** Hands out nothing. */
  final class NoSplits implements SplitEnumerator<SourceSplit, Boolean> {
    @Override
    public void start() {}

    @Override
    public void addReader(int subtask) {}

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {}

    @Override
    public void addSplitsBack(List<SourceSplit> splits, int subtask) {}

    @Override
    public Boolean snapshotState(long checkpoint) {
      return true;
    }

    @Override
    public void close() {}
  }

  /** Stores nothing. */
  record Constant<T>(T value) implements SimpleVersionedSerializer<T> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(T unused) {
      return new byte[0];
    }

    @Override
    public T deserialize(int version, byte[] bytes) {
      return value;
    }
  }
}
