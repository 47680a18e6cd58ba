package io.lake.flink.internal.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.internal.types.AvroSchemas;
import io.lake.flink.internal.types.RowTypeInformation;
import io.lake.table.spi.table.TableDefinition;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamGraphHasherV2;
import org.apache.flink.streaming.runtime.partitioner.RebalancePartitioner;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;

class KeyOrderTest {
  private static final RowType TYPE = RowType.of(new BigIntType(false));
  private static final TableDefinition TABLE =
      TableDefinition.of("t", AvroSchemas.of("t", TYPE), List.of("f0"), List.of(), null);

  @Test
  void noEdgeDealsRowsOutAndOperatorsKeepTheirIds() {
    for (int seed = 0; seed < 40; seed++) {
      StreamGraph mended = graph(seed, true);
      assertThat(mended.getStreamNodes().stream().flatMap(node -> node.getInEdges().stream()))
          .as("seed %d", seed)
          .noneMatch(
              edge ->
                  edge.getPartitioner() instanceof RebalancePartitioner
                      && mended.getTargetVertex(edge).getParallelism() > 1);
      assertThat(ids(mended)).as("seed %d", seed).hasSameElementsAs(ids(graph(seed, false)));
    }
  }

  private static StreamGraph graph(int seed, boolean mend) {
    Random random = new Random(seed);
    StreamExecutionEnvironment env = new StreamExecutionEnvironment();
    DataStream<RowData> rows = source(env, random);
    for (int step = 0; step < 4; step++) {
      if (random.nextInt(4) == 0) {
        rows = rows.union(source(env, random));
      } else {
        rows = rows.filter(row -> true).setParallelism(1 + random.nextInt(3));
        if (random.nextBoolean()) {
          rows = rows.forward().filter(row -> true).setParallelism(rows.getParallelism());
        }
      }
    }
    rows = mend ? KeyOrder.keep(rows, TYPE, TABLE) : rows;
    rows.sinkTo(new DiscardingSink<>()).setParallelism(rows.getParallelism());
    return env.getStreamGraph();
  }

  private static DataStream<RowData> source(StreamExecutionEnvironment env, Random random) {
    return env.fromSequence(0, 9)
        .setParallelism(1 + random.nextInt(3))
        .map(id -> GenericRowData.of(id), RowTypeInformation.of(TYPE))
        .setParallelism(1 + random.nextInt(3));
  }

  private static List<String> ids(StreamGraph graph) {
    return new StreamGraphHasherV2()
        .traverseStreamGraphAndGenerateHashes(graph).values().stream()
            .map(HexFormat.of()::formatHex)
            .toList();
  }
}
