package io.lake.ingest;

import io.lake.table.spi.location.TableLocation;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.java.tuple.Tuple2;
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
    implements StatelessSource<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> {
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
}
