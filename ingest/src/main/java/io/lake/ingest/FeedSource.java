package io.lake.ingest;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;

/**
 * Reads a feed from where the table says. It has no splits and no state: once the sink has
 * recovered, the table holds exactly the rows before its positions.
 */
record FeedSource(Feed feed, GrowingPlan.Seed seed)
    implements StatelessSource<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> {
  static DataStream<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> read(
      StreamExecutionEnvironment flink, Feed feed, GrowingPlan.Seed seed) {
    return flink
        .fromSource(
            new FeedSource(feed, seed),
            WatermarkStrategy.noWatermarks(),
            "Input",
            Input.itemType(seed.plan()))
        .uid("ingest-feed")
        .setParallelism(1);
  }

  @Override
  public Boundedness getBoundedness() {
    return seed.request().source().isContinuous()
        ? Boundedness.CONTINUOUS_UNBOUNDED
        : Boundedness.BOUNDED;
  }

  @Override
  public FeedReader createReader(SourceReaderContext context) {
    return new FeedReader(this);
  }
}
