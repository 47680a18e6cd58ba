package io.lake.flink.internal.plan;

import io.lake.LakeException;
import io.lake.flink.internal.sink.OperatorFactory;
import io.lake.flink.internal.sink.SinkOperator;
import io.lake.flink.internal.sink.SinkPipeline;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.StreamTask;

/** Work that a job does when its sink has committed and compacted all. Its failure is the job's. */
public interface LastStep extends Serializable {
  /** Runs again after a failover, whether or not it had succeeded. */
  void run() throws IOException;

  /** Adds this step after the sink's compactors. */
  default DataStream<Void> after(DataStream<Void> compactors, String name, String uid) {
    // A task of its own closes only when all that feed it have closed. A chained one would not.
    SingleOutputStreamOperator<Void> step =
        compactors
            .global()
            .transform(
                name,
                Types.VOID,
                new OperatorFactory<Void, Void>(
                    Operator.class, parameters -> new Operator(parameters, this)))
            .uid(uid)
            .forceNonParallel();
    SinkPipeline.runAlone(step);
    return step;
  }

  /**
   * Waits for {@code close()}, since the last checkpoint and its commit follow the end of input.
   */
  final class Operator extends SinkOperator<Void> implements OneInputStreamOperator<Void, Void> {
    private static final long serialVersionUID = 1L;

    private final LastStep work;
    private boolean inputEnded;

    private Operator(StreamOperatorParameters<Void> parameters, LastStep work) {
      super(parameters);
      this.work = work;
    }

    @Override
    public void processElement(StreamRecord<Void> element) {
      throw new IllegalStateException("The compactors emit nothing.");
    }

    @Override
    public void finish() {
      inputEnded = true;
    }

    @Override
    public void close() throws Exception {
      StreamTask<?, ?> task = getContainingTask();
      // A stop with --drain looks like the end of input, but the query has not seen all its rows.
      boolean stopped = stoppingSavepoint() >= 0;
      try {
        if (inputEnded && !stopped && !task.isCanceled() && !task.isFailing()) {
          work.run();
        }
      } catch (IOException | RuntimeException e) {
        // Not thrown: if the task were cancelled meanwhile, that would end the TaskManager.
        environment()
            .failExternally(e instanceof LakeException ? new SuppressRestartsException(e) : e);
      } finally {
        super.close();
      }
    }
  }
}
