package io.lake.flink.internal.sink;

import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.service.CompactionTask;
import io.lake.table.internal.timeline.InstantTime;
import io.lake.table.internal.write.WrittenFile;
import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import org.apache.flink.runtime.operators.coordination.CoordinationRequest;
import org.jspecify.annotations.Nullable;

/** What tasks ask of the coordinator. None of it is stored, so Java serialization will do. */
final class Requests {
  private Requests() {}

  /** A question whose answer is an {@code A}. */
  sealed interface Request<A extends Serializable> extends Serializable {}

  /** From a starting committer: begins the session, with the state that it restored. */
  record Recover(boolean batch, byte @Nullable [] restored) implements Request<Recovered> {}

  record Recovered(long epoch, String tableId, InstantTime dataVersion) implements Serializable {}

  /** From a starting writer or batch compactor: answered once recovery is done. */
  record Join(boolean batch) implements Request<Joined> {}

  /** If the job has {@code ended}, the table has all of its input already. */
  record Joined(long epoch, boolean indexValid, boolean ended) implements Serializable {}

  record TimeAfter(long epoch, long lastBarrier) implements Request<Interval> {}

  /** What holds for the rows between two barriers. */
  record Interval(InstantTime instant, boolean slowDown) implements Serializable {}

  /** Answered once the work is published. */
  record Commit(long epoch, long checkpointId, List<PendingWork> work, boolean last)
      implements Request<Boolean> {}

  /** From an idle compactor: answered with a task, or after a while with none. */
  record NextCompaction(int subtask, boolean draining) implements Request<Assignment> {}

  record Assignment(@Nullable CompactionTask task, boolean drained) implements Serializable {}

  record Compacted(String stagedPath, @Nullable WrittenFile baseFile, String failure)
      implements Request<Boolean> {}

  /**
   * One round trip. An answer may take longer than Flink lets a call run, so the caller repeats the
   * id, without the request, until the reply has an outcome.
   */
  record Call(UUID id, @Nullable Request<?> request) implements CoordinationRequest {}

  /** Has neither an answer nor a failure while the request is being worked on. */
  record Reply(@Nullable Serializable answer, @Nullable Throwable failure)
      implements Serializable {}
}
