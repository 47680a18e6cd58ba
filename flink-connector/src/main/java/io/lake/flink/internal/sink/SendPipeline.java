package io.lake.flink.internal.sink;

import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.jspecify.annotations.Nullable;

/**
 * Lays out the sink of a bounded input whose table a running job owns.
 *
 * <pre>
 * rows - encode ==&gt; sender ... storage ... the running job's writers
 * </pre>
 */
final class SendPipeline {
  private SendPipeline() {}

  /** Refuses what a running job cannot take. */
  static void check(SinkSettings settings, Tables.RunningJob job) {
    if (settings.intent().has(Intent.Trait.ENDLESS)) {
      throw refusal(
          settings, job, "A table has one endless writer at a time: stop that one first.");
    }
    Intent.Basis basis = settings.intent().basis();
    if (basis != null && basis.readAt() == null) {
      throw refusal(
          settings,
          job,
          "A statement beside it must read one known snapshot of the table. If this one has a lookup join on the table, use a plain join or stop that job. If not, run it again.");
    }
  }

  static DataStream<Void> attach(
      DataStream<Bytes> changes,
      @Nullable DataStream<Tuple2<String, String>> positions,
      SharedSettings shared,
      Tables.RunningJob job) {
    SinkSettings settings = shared.get();
    check(settings, job);
    InstantTime lastTime = job.lastTime();
    DataStream<Bytes> records = SinkPipeline.aligned(changes.global());
    if (positions != null) {
      SingleOutputStreamOperator<Bytes> moves =
          positions
              .map(SendOperator::encode, new ChangeSerializer.Type())
              .name("Lake " + settings.definition().name() + ": positions")
              .uid(settings.uid("sent-positions"))
              .setParallelism(positions.getParallelism());
      records = records.union(SinkPipeline.aligned(moves.global()));
    }
    UUID plan = UUID.randomUUID();
    SingleOutputStreamOperator<Void> sent =
        records
            .transform(
                "Lake " + settings.definition().name() + ": sender",
                Types.VOID,
                new OperatorFactory<Bytes, Void>(
                    SendOperator.class,
                    parameters -> new SendOperator(parameters, shared, lastTime, plan)))
            .uid(settings.uid("sender"))
            .forceNonParallel();
    SinkPipeline.runAlone(sent);
    return sent;
  }

  private static LakeException refusal(
      SinkSettings settings, Tables.RunningJob job, String reason) {
    return new LakeException(
        "Table " + settings.location() + " is being written by " + job.name() + ". " + reason);
  }
}
