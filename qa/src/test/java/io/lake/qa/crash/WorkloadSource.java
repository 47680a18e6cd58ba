package io.lake.qa.crash;

import io.lake.qa.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;

/** Emits the steps of the workload up to its head, each as its lane and its number. */
final class WorkloadSource extends RichParallelSourceFunction<long[]>
    implements CheckpointedFunction {
  private static final long serialVersionUID = 1L;

  private final String headFile;
  private final long firstStep;

  private transient ListState<long[]> state;
  private transient Map<Integer, Long> nextSteps;
  private volatile boolean cancelled;

  WorkloadSource(String headFile, long firstStep) {
    this.headFile = headFile;
    this.firstStep = firstStep;
  }

  @Override
  public void initializeState(FunctionInitializationContext context) throws Exception {
    state =
        context
            .getOperatorStateStore()
            .getListState(
                new ListStateDescriptor<>(
                    "lanes", PrimitiveArrayTypeInfo.LONG_PRIMITIVE_ARRAY_TYPE_INFO));
    nextSteps = new TreeMap<>();
    if (context.isRestored()) {
      state.get().forEach(lane -> nextSteps.put((int) lane[0], lane[1]));
    } else {
      TaskInfo task = getRuntimeContext().getTaskInfo();
      for (int lane = task.getIndexOfThisSubtask();
          lane < Workload.LANES;
          lane += task.getNumberOfParallelSubtasks()) {
        nextSteps.put(lane, firstStep);
      }
    }
  }

  @Override
  public void snapshotState(FunctionSnapshotContext context) throws Exception {
    state.update(
        nextSteps.entrySet().stream().map(e -> new long[] {e.getKey(), e.getValue()}).toList());
  }

  @Override
  public void run(SourceContext<long[]> out) throws IOException, InterruptedException {
    while (!cancelled) {
      Head head = Head.read(Path.of(headFile));
      if (!advance(head, out)) {
        if (head.last()) {
          return;
        }
        Thread.sleep(20);
      }
    }
  }

  @Override
  public void cancel() {
    cancelled = true;
  }

  private boolean advance(Head head, SourceContext<long[]> out) {
    boolean advanced = false;
    for (Map.Entry<Integer, Long> lane : nextSteps.entrySet()) {
      if (lane.getValue() < head.steps()) {
        synchronized (out.getCheckpointLock()) {
          out.collect(new long[] {lane.getKey(), lane.getValue()});
          lane.setValue(lane.getValue() + 1);
        }
        advanced = true;
      }
    }
    return advanced;
  }
}
