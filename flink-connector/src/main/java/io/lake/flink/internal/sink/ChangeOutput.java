package io.lake.flink.internal.sink;

import io.lake.table.spi.data.Bytes;
import java.util.Arrays;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;

/** Sends the encoder's changes on in {@link ChangeBatches}, while Flink's metrics count rows. */
final class ChangeOutput {
  private static final int BATCH_BYTES = 8 << 10;

  /**
   * Adds little to Flink's buffer timeout. The longer a change waits, the likelier it is that a
   * later one from another subtask overtakes it.
   */
  private static final int WAIT_MILLIS = 20;

  private final Output<StreamRecord<Bytes>> output;
  private final StreamRecord<Bytes> reuse = new StreamRecord<>(new Bytes());
  private final ProcessingTimeService time;
  private final Counter operatorRecords;
  private final Counter taskRecords;
  private final ChangeBatches batches;
  private final boolean shuffled;
  private boolean timerSet;

  /** Changes that are not {@code shuffled} go at once, each as a batch of its own. */
  ChangeOutput(
      AbstractStreamOperator<Bytes> operator,
      Output<StreamRecord<Bytes>> output,
      boolean shuffled) {
    Environment task = operator.getContainingTask().getEnvironment();
    this.output = output;
    this.shuffled = shuffled;
    time = operator.getProcessingTimeService();
    operatorRecords = operator.getMetricGroup().getIOMetricGroup().getNumRecordsOutCounter();
    taskRecords = task.getMetricGroup().getIOMetricGroup().getNumRecordsOutCounter();
    batches =
        shuffled
            ? new ChangeBatches(channelCounts(task), BATCH_BYTES, this::emit)
            : new ChangeBatches(new int[0], 0, this::emit);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A timer that fails, fails the task.
  void add(Bytes change) {
    batches.add(change);
    if (shuffled && !timerSet) {
      timerSet = true;
      time.registerTimer(
          time.getCurrentProcessingTime() + WAIT_MILLIS,
          now -> {
            timerSet = false;
            batches.flush();
          });
    }
  }

  void flush() {
    batches.flush();
  }

  /** Not the writers' parallelism as planned, which a scheduler may have changed. */
  private static int[] channelCounts(Environment task) {
    return Arrays.stream(task.getAllWriters())
        .mapToInt(ResultPartitionWriter::getNumberOfSubpartitions)
        .toArray();
  }

  private void emit(Bytes batch, int changes) {
    reuse.getValue().set(batch.array(), batch.offset(), batch.length());
    output.collect(reuse);
    operatorRecords.inc(changes - 1);
    taskRecords.inc(changes - 1);
  }
}
