package io.lake.flink.internal.sink;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.index.internal.ShardKeys;
import io.lake.index.internal.StatementApplier;
import io.lake.index.internal.UpdateJoiner;
import io.lake.index.internal.Upserter;
import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import io.lake.table.spi.write.StoredKeys;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/** Looks each change up in the index, and stages it in a log of its key's file group. */
final class UpsertOperator extends WriteOperator {
  private static final long serialVersionUID = 1L;

  private transient @Nullable Upserter upserter;
  private transient @Nullable UpdateJoiner updates;
  private transient @Nullable StatementApplier statements;

  UpsertOperator(StreamOperatorParameters<byte[]> parameters, SharedSettings settings, String uid) {
    super(parameters, settings, uid);
  }

  @Override
  void start(TableWriter files, Requests.Joined session, StateInitializationContext state)
      throws Exception {
    KeyGroupRange shards = shards(getRuntimeContext().getTaskInfo());
    StoredKeys stored = files.storedKeys();
    Upserter index =
        new Upserter(
            settings.definition(),
            settings.tuning().index(),
            settings.intent(),
            stored.hasLogPositions(),
            shards.getStartKeyGroup(),
            shards.getEndKeyGroup(),
            isBatchJob() ? null : getKeyedStateBackend(),
            files.rows(),
            spillDirectory());
    upserter = index;
    startCompleting(shards::contains);
    RowWriter.Completer unused = index.completeWith(completer());

    files.handOnSmallLogs(
        index::shares, log -> output.collect(GatherOperator.SMALL_LOGS, new StreamRecord<>(log)));
    SinkMetrics.register(getMetricGroup(), index.stats());

    index.prepare(stored, session.epoch());
    // An unaligned barrier overtakes rows, and so can part any two.
    boolean unaligned =
        environment().getJobConfiguration().get(CheckpointingOptions.ENABLE_UNALIGNED);
    Intent intent =
        settings.intent().withWholeUpdates(settings.intent().wholeUpdates() && !unaligned);
    updates = new UpdateJoiner(index, files.rows(), intent, () -> System.nanoTime() / 1_000_000);
    updates.inherit(stored);
    statements = new StatementApplier(settings.definition(), index, updates, files);

    boolean sameLayout = recordLayout(state, index.hasLogPositions());
    Intent.Overwrite overwrite = settings.intent().overwrite();
    if (overwrite != null) {
      // Stored keys matter only if one could move, or be retracted, from a partition that the
      // overwrite spares.
      boolean keysMatter =
          (settings.definition().indexScope() == TableDefinition.IndexScope.GLOBAL
                  || updates.needsInstant())
              && !overwrite.coversTable(settings.definition());
      index.load(keysMatter ? stored : null);
    } else if (session.indexValid() && state.isRestored() && sameLayout) {
      index.restore(stored);
    } else {
      index.load(stored);
    }
  }

  /**
   * Notes in state whether the index holds log positions, and returns whether the restored one did
   * the same.
   */
  private static boolean recordLayout(StateInitializationContext state, boolean now)
      throws Exception {
    ListState<Boolean> marks =
        state
            .getOperatorStateStore()
            .getUnionListState(new ListStateDescriptor<>("lake-log-positions-v1", Types.BOOLEAN));
    boolean before = marks.get().iterator().hasNext();
    marks.update(now ? List.of(true) : List.of());
    return before == now;
  }

  @Override
  void apply(Change[] changes, int count) throws Exception {
    requireNonNull(updates).apply(changes, count);
  }

  @Override
  void expect(TableWriter.Order order) throws Exception {
    requireNonNull(statements).expect(order);
  }

  @Override
  boolean applyStatement(TableWriter.Order order, boolean leader) throws Exception {
    return requireNonNull(statements)
        .apply(order, this::setAsideForStatement, agrees -> vote(order, agrees));
  }

  @Override
  boolean replacesRow(Change change) throws Exception {
    return requireNonNull(upserter).replacesRow(change);
  }

  @Override
  void endInterval(boolean endOfInput) throws Exception {
    UpdateJoiner joiner = requireNonNull(updates);
    if (joiner.needsInstant()) {
      openInstant();
    }
    if (endOfInput) {
      joiner.endInput();
    } else {
      joiner.beforeBarrier();
    }
  }

  @Override
  Map<String, LongSupplier> rowCounts() {
    return SinkMetrics.rowCounts(requireNonNull(upserter).stats());
  }

  @Override
  void updateState() throws Exception {
    requireNonNull(upserter).snapshot();
  }

  @Override
  public void close() throws Exception {
    if (upserter != null) {
      upserter.close();
    }
    super.close();
  }

  private static KeyGroupRange shards(TaskInfo task) {
    if (task.getMaxNumberOfParallelSubtasks() != ShardKeys.MAX_PARALLELISM) {
      throw new LakeException(
          "A Lake writer's maximum parallelism must stay "
              + ShardKeys.MAX_PARALLELISM
              + ". Remove the setting that overrides it.");
    }
    return KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
        ShardKeys.MAX_PARALLELISM,
        task.getNumberOfParallelSubtasks(),
        task.getIndexOfThisSubtask());
  }
}
