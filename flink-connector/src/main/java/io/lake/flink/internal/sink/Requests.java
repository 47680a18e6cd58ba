package io.lake.flink.internal.sink;

import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.commit.FileTask;
import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.write.Change;
import java.io.Serializable;
import java.util.Arrays;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.flink.runtime.operators.coordination.CoordinationRequest;
import org.jspecify.annotations.Nullable;

/** What tasks ask of the coordinator. None of it is stored, so Java serialization will do. */
final class Requests {
  private Requests() {}

  /** A question whose answer is an {@code A}. */
  sealed interface Request<A extends Serializable> extends Serializable {}

  /** From a starting committer: begins the session, with the state that it restored. */
  record Recover(Job.Recovery recovery, byte @Nullable [] restored) implements Request<Recovered> {}

  record Recovered(long epoch, byte @Nullable [] ledger, boolean ended) implements Serializable {
    /** For a job that has committed all of its input, and has left the table to others. */
    static final Recovered OVER = new Recovered(0, null, true);
  }

  /** From a starting writer or batch compactor: answered once recovery is done. */
  record Join(boolean batch) implements Request<Joined> {}

  /** If the job has {@code ended}, the table has all of its input already. */
  record Joined(long epoch, boolean indexValid, boolean ended, boolean takesRequests)
      implements Serializable {
    static final Joined OVER = new Joined(0, false, true, false);
  }

  record TimeAfter(long epoch, long lastBarrier) implements Request<TableWriter.Interval> {}

  /** From a writer, once in each interval: what to do about a statement. */
  record OrdersFor(long epoch, long lastBarrier, int subtask, Moment moment)
      implements Request<Orders> {}

  /** From a writer: answered with whether all of them are to apply a statement. */
  record Vote(long epoch, TableWriter.Order order, int writers, boolean agrees)
      implements Request<Boolean> {}

  /** From an encoder whose input has outgrown the table's schema. */
  record Grow(long epoch, Schema from, Schema to) implements Request<CommitSession.Growth> {}

  /** From an encoder: answered with the {@link Change#schemaNumber} for rows of a schema. */
  record NumberOf(long epoch, Schema rows) implements Request<Integer> {}

  /** From a writer that has met such a number. */
  record SchemaOf(long epoch, int number) implements Request<Schema> {}

  /** When in its interval a writer asks. */
  enum Moment {
    EARLY,
    AT_BARRIER,
    AT_END
  }

  /**
   * @param settled false if the writer must ask again, which only one that is early need do
   */
  record Orders(boolean settled, TableWriter.@Nullable Order order) implements Serializable {}

  /** Answered once the work is published. The work is decoded off the JobManager's main thread. */
  record Commit(long epoch, long checkpointId, byte[] work, boolean last)
      implements Request<Boolean> {}

  /** From an idle compactor: answered with a task, or after a while with none. */
  record NextCompaction(int subtask, boolean draining) implements Request<Assignment> {}

  /** From an idle worker for the syncs' views: answered likewise. */
  record NextViewTask(int subtask) implements Request<Assignment> {}

  record Assignment(@Nullable FileTask task, boolean drained) implements Serializable {}

  record Done(FileTask.Outcome outcome) implements Request<Boolean> {}

  /** The answer to a request, or else why there is none. */
  record Reply(@Nullable Serializable answer, @Nullable Throwable failure)
      implements Serializable {}

  /**
   * One round trip. Flink limits both the size of a call and its time, so a serialized request goes
   * in parts, and the caller then goes on asking, with no part, until it has all parts of the
   * reply.
   *
   * @param first whether the call begins the request
   */
  record Call(UUID id, boolean first, Part part) implements CoordinationRequest {}

  /**
   * A piece of a request or a reply. While a request is being worked on, its reply's parts are
   * empty.
   */
  record Part(byte[] bytes, boolean last) implements Serializable {
    static final Part NONE = new Part(new byte[0], false);

    /** Far below Flink's default frame of 10 MB, as users may have lowered that. */
    private static final int MOST_BYTES = 128 << 10;

    static Part of(byte[] whole, int from) {
      int to = from + Math.min(MOST_BYTES, whole.length - from);
      return new Part(Arrays.copyOfRange(whole, from, to), to == whole.length);
    }
  }
}
