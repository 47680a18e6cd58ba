package io.lake.flink.internal.source;

import io.lake.table.spi.read.CommitFollower;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Reads a snapshot, or from a given point, and then every commit. It never ends. */
final class StreamSource extends TableSource<StreamState> {
  private static final long serialVersionUID = 1L;

  StreamSource(ScanSettings settings) {
    super(settings);
  }

  @Override
  public SplitEnumerator<LakeSplit, StreamState> createEnumerator(
      SplitEnumeratorContext<LakeSplit> context) throws IOException {
    CommitFollower.Position start =
        CommitFollower.start(settings.location().open(), settings.mode().from());
    StreamEnumerator enumerator =
        new StreamEnumerator(context, settings, new StreamState(start, start.time(), 0, List.of()));
    // A restored job leaves this to its first checkpoint, so that endless restarts renew nothing.
    enumerator.hold(start.time(), false);
    return enumerator;
  }

  @Override
  public SplitEnumerator<LakeSplit, StreamState> restoreEnumerator(
      SplitEnumeratorContext<LakeSplit> context, StreamState state) throws IOException {
    return new StreamEnumerator(context, settings, state);
  }

  @Override
  public SimpleVersionedSerializer<StreamState> getEnumeratorCheckpointSerializer() {
    return new StreamState.Serializer();
  }
}
