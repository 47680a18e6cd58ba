package io.lake.ingest;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.streaming.api.operators.ProcessOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/** Counts the source's rows, which a source cannot do by itself, and sends its positions aside. */
final class CountRows
    extends ProcessFunction<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>, RowData> {
  static final String READ = "lake.ingest.read";
  static final String INCOMPLETE = "lake.ingest.incomplete";
  static final OutputTag<Tuple2<String, String>> POSITIONS =
      new OutputTag<>("positions", Types.TUPLE(Types.STRING, Types.STRING));

  private static final long serialVersionUID = 1L;

  private final LongCounter read = new LongCounter();
  private final LongCounter incomplete = new LongCounter();

  private final HashMap<String, String> unsent = new HashMap<>();
  private final HashMap<String, String> unannounced = new HashMap<>();

  /** Adds positions that go with the first row. Call it before the job is submitted. */
  void remember(Map<String, String> positions) {
    unsent.putAll(positions);
  }

  /** The same for positions that go with the first checkpoint, even if no row has come. */
  void announce(Map<String, String> positions) {
    unannounced.putAll(positions);
  }

  @Override
  public void open(OpenContext context) {
    getRuntimeContext().addAccumulator(READ, read);
    getRuntimeContext().addAccumulator(INCOMPLETE, incomplete);
  }

  @Override
  public void processElement(
      Either<Tuple2<RowData, Boolean>, Tuple2<String, String>> item,
      Context context,
      Collector<RowData> out) {
    if (item.isRight()) {
      context.output(POSITIONS, item.right());
      return;
    }
    if (!unsent.isEmpty()) {
      unsent.forEach((name, value) -> context.output(POSITIONS, Tuple2.of(name, value)));
      unsent.clear();
    }
    read.add(item.left().f0.getRowKind() == RowKind.UPDATE_BEFORE ? 0L : 1L);
    incomplete.add(item.left().f1 ? 1L : 0L);
    out.collect(item.left().f0);
  }

  /** Runs the function, which could not emit anything at a checkpoint by itself. */
  static final class Operator
      extends ProcessOperator<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>, RowData> {
    private static final long serialVersionUID = 1L;

    Operator(CountRows counter) {
      super(counter);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
      Map<String, String> positions = ((CountRows) userFunction).unannounced;
      positions.forEach(
          (name, value) -> output.collect(POSITIONS, new StreamRecord<>(Tuple2.of(name, value))));
      positions.clear();
    }
  }
}
