package io.lake.flink.internal.sink;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;

/** An operator whose constructor calls {@code setup}. Flink 1.20 has no such constructor. */
public abstract class SinkOperator<O> extends AbstractStreamOperator<O> {
  private static final long serialVersionUID = 1L;

  protected SinkOperator(StreamOperatorParameters<O> parameters) {
    processingTimeService = parameters.getProcessingTimeService();
    setup(parameters.getContainingTask(), parameters.getStreamConfig(), parameters.getOutput());
  }

  /** What tells this attempt's files from all others, if subtasks are numbered from here on. */
  final String writeToken(int firstNumber) {
    TaskInfo task = getRuntimeContext().getTaskInfo();
    return (firstNumber + task.getIndexOfThisSubtask())
        + "-"
        + task.getNumberOfParallelSubtasks()
        + "-"
        + task.getAttemptNumber();
  }
}
