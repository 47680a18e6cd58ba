package io.lake.flink.internal.sink;

import io.lake.LakeException;
import io.lake.index.internal.ShardKeys;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.Intent;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Lays out the sink.
 *
 * <pre>
 * rows - encode =keyBy(shard)=&gt; writer ================&gt; committer ==&gt; compactor
 *                                  |  \==&gt; gatherer ==/       |             |
 *                                  +-------- coordinator -----+-------------+
 * </pre>
 *
 * <p>An append-only table has no shuffle: its writers are chained to the input. Beside a running
 * job, a bounded input gets a {@link SendPipeline} after its encoder.
 *
 * <p>Nothing flows from the committer to the compactors. The edge makes them fail over together,
 * and in batch mode starts the compactors once the commit is made.
 */
public final class SinkPipeline {
  private SinkPipeline() {}

  /**
   * Adds the sink's operators to the input's job.
   *
   * @param positions how far the input has been read, if it says so: names and values that are
   *     committed with the rows of their checkpoint. The operator that sends them may read the
   *     table's {@link Tables#positions} when it opens, provided that operators are chained.
   */
  public static DataStreamSink<?> attach(
      DataStream<RowData> input,
      RowType type,
      SinkSettings declared,
      @Nullable DataStream<Tuple2<String, String>> positions) {
    return layOut(input, InputColumns.of(type), declared, positions, UnaryOperator.identity())
        .end();
  }

  /**
   * The same but for the end, which follows the steps that {@code afterCompactors} adds. More
   * inputs may join.
   */
  public static SinkInputs layOut(
      DataStream<RowData> input,
      InputColumns columns,
      SinkSettings declared,
      @Nullable DataStream<Tuple2<String, String>> positions,
      UnaryOperator<DataStream<Void>> afterCompactors) {
    Intent intent = declared.intent();
    SinkInputs inputs =
        new SinkInputs(
            input,
            columns,
            positions == null || intent.input() != null
                ? declared
                : declared.withIntent(intent.withInput("")));
    SharedSettings shared = inputs.settings();
    SinkSettings settings = shared.get();
    String name = "Lake " + settings.definition().name();
    String coordinator = settings.uid("writer");
    // Never left to the batch scheduler, which would hand out shards by size and not by key group.
    int parallelism =
        Objects.requireNonNullElse(
            settings.parallelism(), Math.max(1, input.getExecutionEnvironment().getParallelism()));
    if (parallelism < 1 || parallelism > ShardKeys.MAX_PARALLELISM) {
      throw new LakeException(
          "A Lake sink runs at a parallelism from 1 to %s, not %s. Set 'sink.parallelism'."
              .formatted(ShardKeys.MAX_PARALLELISM, parallelism));
    }

    DataStream<Bytes> changes = inputs.changes();
    Optional<Tables.RunningJob> owner = inputs.owner();
    if (owner.isPresent()) {
      return endWith(
          inputs,
          afterCompactors.apply(SendPipeline.attach(changes, positions, shared, owner.get())),
          1);
    }
    boolean keyed = !settings.definition().isAppendOnly();
    SingleOutputStreamOperator<byte[]> staged =
        (keyed ? aligned(changes.keyBy(SinkPipeline::keyOf, Types.INT)) : changes)
            .transform(
                name + ": writer",
                PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                new WriterFactory(
                    shared, coordinator, new JobChecks(input.getExecutionEnvironment(), shared)))
            .uid(coordinator);
    if (keyed) {
      staged.setParallelism(parallelism).setMaxParallelism(ShardKeys.MAX_PARALLELISM);
    } else if (settings.parallelism() != null) {
      staged.setParallelism(parallelism);
    } else {
      inheritParallelism(staged, input);
    }

    DataStream<byte[]> work = aligned(staged.global());
    if (keyed) {
      SingleOutputStreamOperator<byte[]> gathered =
          aligned(GroupPartitioner.apply(staged.getSideOutput(GatherOperator.SMALL_LOGS)))
              .transform(
                  name + ": gatherer",
                  PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                  new OperatorFactory<byte[], byte[]>(
                      GatherOperator.class, parameters -> new GatherOperator(parameters, settings)))
              .uid(settings.uid("gatherer"))
              .setParallelism(parallelism);
      runAlone(gathered);
      work = work.union(aligned(gathered.global()));
    }
    if (positions != null) {
      SingleOutputStreamOperator<byte[]> moves =
          positions
              .transform(
                  name + ": positions",
                  PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO,
                  new OperatorFactory<Tuple2<String, String>, byte[]>(
                      PositionOperator.class,
                      parameters -> new PositionOperator(parameters, coordinator)))
              .uid(settings.uid("positions"))
              .setParallelism(positions.getParallelism());
      work = work.union(aligned(moves.global()));
    }
    SingleOutputStreamOperator<Void> committed =
        work.transform(
                name + ": committer",
                Types.VOID,
                new OperatorFactory<byte[], Void>(
                    CommitOperator.class,
                    parameters -> new CommitOperator(parameters, settings, coordinator)))
            .uid(settings.uid("committer"))
            .forceNonParallel();

    SingleOutputStreamOperator<Void> compacted =
        aligned(committed.rebalance())
            .transform(
                name + ": compactor",
                Types.VOID,
                new OperatorFactory<Void, Void>(
                    CompactOperator.class,
                    parameters -> new CompactOperator(parameters, settings, coordinator)))
            .uid(settings.uid("compactor"))
            .setParallelism(parallelism);

    List.of(staged, committed, compacted).forEach(SinkPipeline::runAlone);
    return endWith(inputs, afterCompactors.apply(compacted), parallelism);
  }

  private static SinkInputs endWith(SinkInputs inputs, DataStream<Void> last, int parallelism) {
    SinkSettings settings = inputs.settings().get();
    inputs.endWith(
        () ->
            last.sinkTo(new DiscardingSink<>())
                .name("end")
                .uid(settings.uid(inputs.count() == 1 ? "end" : "end-" + inputs.count()))
                .setParallelism(parallelism));
    return inputs;
  }

  /** Makes an operator as wide as its input, even if the scheduler has yet to decide on that. */
  public static void inheritParallelism(DataStream<?> operator, DataStream<?> input) {
    operator
        .getTransformation()
        .setParallelism(
            input.getParallelism(), input.getTransformation().isParallelismConfigured());
  }

  /** Keeps speculative execution from running two attempts of a subtask at once. */
  public static void runAlone(SingleOutputStreamOperator<?> operator) {
    ((PhysicalTransformation<?>) operator.getTransformation())
        .setSupportsConcurrentExecutionAttempts(false);
  }

  /** A barrier that overtook records would leave rows or files out of their checkpoint's commit. */
  static <T, S extends DataStream<T>> S aligned(S edge) {
    Transformation<T> exchange = edge.getTransformation();
    ((PartitionTransformation<T>) exchange).getPartitioner().disableUnalignedCheckpoints();
    return edge;
  }

  private static Integer keyOf(Bytes batch) {
    return ShardKeys.keyOf(ChangeBatches.shardOf(batch));
  }
}
