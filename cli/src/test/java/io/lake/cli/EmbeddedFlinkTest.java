package io.lake.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lake.cli.flink.EmbeddedFlink;
import io.lake.cli.output.Logs;
import io.lake.ingest.FlinkFailures;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.runtime.JobException;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.junit.jupiter.api.Test;

class EmbeddedFlinkTest {
  @Test
  void aFailedCheckpointShowsItsCauseAndLeavesNoFiles() {
    Logs.silence();
    Path scratch;
    try (EmbeddedFlink embedded = new EmbeddedFlink()) {
      StreamExecutionEnvironment flink = embedded.environment(embedded.defaults());
      scratch = Path.of(flink.getConfiguration().get(CoreOptions.TMP_DIRS));
      assertThat(flink.getConfiguration().get(CheckpointingOptions.CHECKPOINTS_DIRECTORY))
          .contains(scratch.toString());
      flink.configure(
          new Configuration().set(CheckpointingOptions.CHECKPOINT_STORAGE, "jobmanager"));
      flink.enableCheckpointing(50);
      flink.fromData(1L).map(new LargeState()).sinkTo(new DiscardingSink<>());

      assertThat(FlinkFailures.explain(catchThrowable(flink::execute)))
          .contains("A checkpoint failed", "Size of the state is larger")
          .doesNotContain("Checkpoint History");
    }
    assertThat(scratch).doesNotExist();
  }

  @Test
  void theRestartStrategyIsNoExplanation() {
    String suppressed = "Recovery is suppressed by NoRestartBackoffTimeStrategy";
    assertThat(FlinkFailures.explain(new JobException(suppressed, new IOException("No space"))))
        .isEqualTo("IOException: No space");
    assertThat(FlinkFailures.explain(new JobException(suppressed, new OutOfMemoryError("heap"))))
        .startsWith("out of memory")
        .contains("-Xmx");
  }

  private static final class LargeState implements MapFunction<Long, Long>, CheckpointedFunction {
    private static final long serialVersionUID = 1L;

    @Override
    public Long map(Long value) {
      return value;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      context
          .getOperatorStateStore()
          .getListState(new ListStateDescriptor<>("large", byte[].class))
          .add(new byte[6 << 20]);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) {}
  }
}
