package io.lake.flink.internal.source;

import io.lake.flink.internal.types.RowTypeInformation;
import io.lake.table.spi.read.CommitFollower;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;

/** Reads a snapshot, or from a given point, and then every commit. It never ends. */
final class StreamSource
    implements Source<RowData, LakeSplit, StreamState>, ResultTypeQueryable<RowData> {
  private static final long serialVersionUID = 1L;

  private final ScanSettings settings;

  StreamSource(ScanSettings settings) {
    this.settings = settings;
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return RowTypeInformation.of(settings.producedType());
  }

  @Override
  public SourceReader<RowData, LakeSplit> createReader(SourceReaderContext context)
      throws IOException {
    return new ScanReader(context, settings);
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
  public SimpleVersionedSerializer<LakeSplit> getSplitSerializer() {
    return new SplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<StreamState> getEnumeratorCheckpointSerializer() {
    return new StreamState.Serializer();
  }
}
