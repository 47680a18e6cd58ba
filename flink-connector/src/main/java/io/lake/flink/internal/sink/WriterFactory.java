package io.lake.flink.internal.sink;

import io.lake.table.spi.data.Bytes;
import java.util.UUID;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.streaming.api.operators.CoordinatedOperatorFactory;
import org.apache.flink.streaming.api.operators.OperatorAttributes;
import org.apache.flink.streaming.api.operators.OperatorAttributesBuilder;
import org.jspecify.annotations.Nullable;

/** Creates the write operators and their operator coordinator. */
final class WriterFactory extends OperatorFactory<Bytes, byte[]>
    implements CoordinatedOperatorFactory<byte[]> {
  private static final long serialVersionUID = 1L;

  private final SharedSettings settings;
  private final UUID plan = UUID.randomUUID();
  private final transient @Nullable JobChecks checks;

  WriterFactory(SharedSettings settings, String uid, JobChecks checks) {
    super(
        WriteOperator.class,
        parameters ->
            settings.get().definition().isAppendOnly()
                ? new AppendOperator(parameters, settings, uid)
                : new UpsertOperator(parameters, settings, uid));
    this.settings = settings;
    this.checks = checks;
  }

  /** Null once the job has left the client. */
  @Nullable JobChecks checks() {
    return checks;
  }

  @Override
  public OperatorCoordinator.Provider getCoordinatorProvider(
      String operatorName, OperatorID operatorId) {
    return new TableCoordinator.Factory(operatorId, settings.get(), plan);
  }

  /**
   * Batch mode would otherwise sort the input by shard, unstably, and so reorder a key's changes.
   */
  @Override
  public OperatorAttributes getOperatorAttributes() {
    return new OperatorAttributesBuilder().setInternalSorterSupported(true).build();
  }

  @Override
  public boolean isOutputTypeConfigurable() {
    return true;
  }

  /**
   * Called as the job is submitted, when its settings are final: users may enable checkpoints last.
   */
  @Override
  public void setOutputType(TypeInformation<byte[]> type, ExecutionConfig config) {
    if (checks != null) {
      checks.run();
    }
  }
}
