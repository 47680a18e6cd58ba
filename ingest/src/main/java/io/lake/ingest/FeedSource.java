package io.lake.ingest;

import io.lake.table.spi.location.TableLocation;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;
import org.jspecify.annotations.Nullable;

/**
 * Reads a feed from where the table says. It has no splits and no state: once the sink has
 * recovered, the table holds exactly the rows before its positions.
 */
record FeedSource(Feed feed, IngestPlan plan, TableLocation table, @Nullable Duration interval)
    implements Source<
        Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>, SourceSplit, Boolean> {
  static DataStream<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> read(
      StreamExecutionEnvironment flink, Feed feed, IngestPlan plan, IngestRequest request) {
    return flink
        .fromSource(
            new FeedSource(feed, plan, request.table(), request.source().interval()),
            WatermarkStrategy.noWatermarks(),
            "Input",
            Input.itemType(plan))
        .uid("ingest-feed")
        .setParallelism(1);
  }

  @Override
  public Boundedness getBoundedness() {
    return interval == null ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public FeedReader createReader(SourceReaderContext context) {
    return new FeedReader(this);
  }

  @Override
  public SplitEnumerator<SourceSplit, Boolean> createEnumerator(
      SplitEnumeratorContext<SourceSplit> context) {
    return new NoSplits();
  }

  @Override
  public SplitEnumerator<SourceSplit, Boolean> restoreEnumerator(
      SplitEnumeratorContext<SourceSplit> context, Boolean state) {
    return new NoSplits();
  }

  @Override
  public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
    return new Constant<>(() -> "input");
  }

  @Override
  public SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
    return new Constant<>(true);
  }

  private static final class NoSplits implements SplitEnumerator<SourceSplit, Boolean> {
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

  private record Constant<T>(T value) implements SimpleVersionedSerializer<T> {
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
