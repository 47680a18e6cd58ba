package io.lake.ingest;

import io.lake.LakeException;
import io.lake.flink.internal.types.Initializer;
import io.lake.ingest.input.MessageRecords;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.status.TableStatus;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;
import org.apache.flink.util.Collector;

/**
 * Turns messages into rows and positions. Flink's source starts from its own state or from the
 * offsets of the plan, and the table may be further than either: what it has is passed over.
 */
final class DecodeMessages
    extends RichFlatMapFunction<
        Tuple4<Integer, Long, byte[], Long>,
        Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>>
    implements CheckpointedFunction {
  private static final long serialVersionUID = 1L;

  private final KafkaTopic topic;
  private final GrowingPlan.Seed seed;
  private final TableLocation table;

  /** The positions that the table must have reached, or the source would skip messages. */
  private final HashMap<String, Long> expected = new HashMap<>();

  private transient ListState<Tuple2<String, Long>> state;
  private transient Map<String, String> committed;
  private transient Map<Integer, String> names;
  private transient MessageRecords messages;
  private transient CurrentPlan plan;
  private transient RecordRows rows;
  private transient int partition;
  private transient long offset;
  private transient boolean unconfirmed;
  private transient long newestSecond;

  DecodeMessages(KafkaTopic topic, GrowingPlan.Seed seed, Map<String, String> planned) {
    this.topic = topic;
    this.seed = seed;
    this.table = seed.request().table();
    IntStream.range(0, topic.partitions())
        .mapToObj(topic::positionName)
        .filter(planned::containsKey)
        .forEach(name -> expected.put(name, Long.valueOf(planned.get(name))));
  }

  @Override
  @Initializer
  public void initializeState(FunctionInitializationContext context) throws Exception {
    state =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>(
                    "offsets-v1", Types.<Tuple2<String, Long>>TUPLE(Types.STRING, Types.LONG)));
    for (Tuple2<String, Long> restored : state.get()) {
      // Flink's source would go on from these offsets, whatever topic they were taken in.
      if (!restored.f0.startsWith(topic.positionPrefix())) {
        throw new LakeException(
            "The restored state is that of another topic or --source-id, or the topic "
                + topic.name()
                + " has been made again. Start the job again without a savepoint.");
      }
      expected.merge(restored.f0, restored.f1, Math::max);
    }
  }

  @Override
  @Initializer
  public void open(OpenContext context) throws IOException {
    topic.requireSame();
    committed = Tables.positions(table.open());
    expected.forEach(
        (name, next) -> {
          if (nextOffset(name) < next) {
            throw new LakeException(
                "The table at "
                    + table
                    + " lacks messages that this job has already read: it has been rolled back. Start the job again without a savepoint.");
          }
        });
    names = new HashMap<>();
    messages = new MessageRecords(topic.source().format(), topic.source().schemas(), null);
    plan = seed.open(committed);
    rows =
        RecordRows.open(
            messages::rows, plan, () -> KafkaInput.samplesFrom(topic, partition, offset));
  }

  @Override
  public void flatMap(
      Tuple4<Integer, Long, byte[], Long> message,
      Collector<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> out)
      throws IOException {
    String name = names.computeIfAbsent(message.f0, topic::positionName);
    if (message.f1 >= nextOffset(name)) {
      partition = message.f0;
      offset = message.f1;
      messages.offer(() -> topic.place(message.f0, message.f1), message.f2);
      rows.send(Long.MAX_VALUE, (row, omits) -> out.collect(Either.Left(Tuple2.of(row, omits))));
      out.collect(Either.Right(Tuple2.of(name, Long.toString(message.f1 + 1))));
      plan.takePositions().forEach((of, value) -> out.collect(Either.Right(Tuple2.of(of, value))));
      if (message.f3 / 1000 > newestSecond) {
        newestSecond = message.f3 / 1000;
        out.collect(Either.Right(Tuple2.of(TableStatus.SOURCE_TIME, message.f3.toString())));
      }
    }
    expected.put(name, message.f1 + 1);
    unconfirmed = true;
  }

  private long nextOffset(String name) {
    return Long.parseLong(committed.getOrDefault(name, "0"));
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    if (unconfirmed) {
      topic.requireSame();
      unconfirmed = false;
    }
    state.update(
        expected.entrySet().stream()
            .map(next -> Tuple2.of(next.getKey(), next.getValue()))
            .toList());
  }
}
