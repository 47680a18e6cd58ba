package io.lake.flink.internal.source;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.progress.SinkProgress;
import io.lake.table.spi.read.CommitFollower;
import io.lake.table.spi.read.Split;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.metrics.scope.ScopeFormat;
import org.jspecify.annotations.Nullable;

/**
 * Plans one commit at a time, and the next when all readers have finished it. Keys are cut into one
 * lane for each reader, so the changes of a key leave one task, in order.
 *
 * <p>Rescaling moves keys between tasks. What a task has emitted may still be on its way then, so a
 * key's next change waits for a checkpoint that was taken behind it.
 */
final class StreamEnumerator implements SplitEnumerator<LakeSplit, StreamState> {
  /** From this many files for each reader, all watermarks move on even if no file is shared. */
  private static final int MANY_FILES = 64;

  private enum Phase {
    /** Readers finish the splits that Flink has dealt out to them, and get no others. */
    DEALT_SPLITS,
    /** Readers get the splits that were planned for another parallelism. */
    OLD_LANES,
    STEADY
  }

  /**
   * How things stood at a checkpoint.
   *
   * @param phaseDone whether all rows of the phase are ahead of the barrier
   */
  private record Mark(InstantTime read, boolean caughtUp, Phase phase, boolean phaseDone) {}

  private record Plan(CommitFollower.Position end, List<Split> splits) {}

  private final SplitEnumeratorContext<LakeSplit> context;
  private final ScanSettings settings;
  private final Storage storage;
  private final CommitFollower consumer;
  private final int readers;
  private final boolean keyed;
  private final @Nullable InstantTime resumed;

  /**
   * By reader. With no key and no watermark there is no order to keep, and all readers share one
   * queue.
   */
  private final List<Deque<LakeSplit>> queues;

  private final Set<Integer> waiting = new HashSet<>();
  private final NavigableMap<Long, Mark> marks = new TreeMap<>();

  /** How far each completed checkpoint had read, from the one that is the consumer's place on. */
  private final NavigableMap<Long, InstantTime> completed = new TreeMap<>();

  private CommitFollower.Position planned;
  private InstantTime read;
  private InstantTime checkpointed;
  private Phase phase;
  private boolean planning;

  StreamEnumerator(
      SplitEnumeratorContext<LakeSplit> context, ScanSettings settings, StreamState state)
      throws IOException {
    this.context = context;
    this.settings = settings;
    this.storage = settings.location().open();
    ReadMode mode = settings.mode();
    this.consumer = new CommitFollower(storage, mode.consumer(), mode.consumerLimit());
    this.readers = context.currentParallelism();
    this.keyed = !settings.table().keyFields().isEmpty();
    this.queues =
        Stream.<Deque<LakeSplit>>generate(ArrayDeque::new)
            .limit(keyed || settings.needs().order() != null ? readers : 1)
            .toList();
    this.resumed = state.resumed();
    this.planned = state.planned();
    this.read = state.read();
    this.checkpointed = read;
    completed.put(Long.MIN_VALUE, read);
    boolean keysMove = keyed && state.lanes() != readers && !read.equals(planned.time());
    this.phase = keysMove ? Phase.DEALT_SPLITS : Phase.STEADY;
    state.pending().forEach(split -> queueOf(split.scan().lane()).add(split));
  }

  @Override
  public void start() {
    long interval = CommitFollower.POLL_INTERVAL.toMillis();
    context.callAsync(() -> true, (tick, failure) -> advance(), interval, interval);
  }

  @Override
  public void addReader(int subtask) {
    waiting.remove(subtask);
  }

  @Override
  public void handleSplitRequest(int subtask, @Nullable String host) {
    waiting.add(subtask);
    advance();
  }

  /** The reader is back at its last checkpoint, which may be several commits ago. */
  @Override
  public void addSplitsBack(List<LakeSplit> splits, int subtask) {
    waiting.remove(subtask);
    read = checkpointed;
    splits.stream()
        .sorted(Comparator.comparing(LakeSplit::splitId).reversed())
        .forEach(queueOf(subtask)::addFirst);
  }

  @Override
  public StreamState snapshotState(long checkpointId) {
    boolean phaseDone = phase == Phase.DEALT_SPLITS ? allWait() : isDrained();
    marks.put(checkpointId, new Mark(read, isDrained(), phase, phaseDone));
    return new StreamState(
        planned,
        read,
        phase == Phase.STEADY ? readers : 0,
        queues.stream().flatMap(Deque::stream).toList(),
        resumed);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    Mark mark = marks.get(checkpointId);
    marks.headMap(checkpointId, true).clear();
    if (mark == null) {
      return;
    }
    // A sink commits only after a checkpoint, and may lose that commit in a restart with no state.
    String job =
        Optional.ofNullable(context.metricGroup())
            .map(scope -> scope.getAllVariables().get(ScopeFormat.SCOPE_JOB_ID))
            .orElse(null);
    Map.Entry<Long, InstantTime> committed =
        requireNonNull(completed.floorEntry(SinkProgress.of(job)));
    InstantTime place = committed.getValue();
    completed.headMap(committed.getKey()).clear();
    checkpointed = mark.read();
    completed.put(checkpointId, checkpointed);
    context.callAsync(
        () -> {
          hold(place, mark.caughtUp());
          return true;
        },
        (done, failure) -> rethrow(failure));
    if (phase != Phase.STEADY && mark.phase() == phase && mark.phaseDone()) {
      phase = isDrained() || phase == Phase.OLD_LANES ? Phase.STEADY : Phase.OLD_LANES;
      advance();
    }
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) {
    marks.remove(checkpointId);
  }

  @Override
  public void close() {}

  /** Keeps the table from cleaning what follows a position, if the read has a consumer's name. */
  void hold(InstantTime position, boolean caughtUp) throws IOException {
    consumer.hold(position, caughtUp);
  }

  private void advance() {
    // A reader that failed after asking will ask again.
    waiting.retainAll(context.registeredReaders().keySet());
    if (phase != Phase.DEALT_SPLITS) {
      for (int subtask : List.copyOf(waiting)) {
        LakeSplit split = queueOf(subtask).poll();
        if (split != null) {
          waiting.remove(subtask);
          context.assignSplit(split, subtask);
        }
      }
    }
    if (isDrained()) {
      if (!read.equals(planned.time())) {
        waiting.forEach(
            subtask -> context.sendEventToSourceReader(subtask, new HeldWatermarks.CommitRead()));
      }
      read = planned.time();
      if (phase == Phase.STEADY && !planning) {
        planning = true;
        CommitFollower.Position from = planned;
        context.callAsync(() -> plan(from), this::accept);
      }
    }
  }

  /** Runs off the coordinator's thread. */
  private Optional<Plan> plan(CommitFollower.Position from) throws IOException {
    CommitFollower.Step step = CommitFollower.next(storage, from).orElse(null);
    return step == null ? Optional.empty() : Optional.of(new Plan(step.end(), splitsOf(step)));
  }

  private List<Split> splitsOf(CommitFollower.Step step) throws IOException {
    if (step.narrow() == null) {
      return List.of();
    }
    SplitPlanner snapshot = step.snapshot();
    snapshot.requireColumns(settings.readSchema());
    ScanRequest request = step.narrow().apply(settings.request());
    List<Split> plan = snapshot.plan(request.inLanes(queues.size()));
    List<String> order = settings.needs().order();
    if (order != null) {
      plan =
          !keyed && plan.size() / readers >= MANY_FILES * readers
              ? Shares.dealt(snapshot.plan(request), readers, order)
              : Shares.byLane(plan, order);
    }
    return settings.withFormerRows(snapshot, plan, resumed);
  }

  private void accept(Optional<Plan> plan, @Nullable Throwable failure) {
    rethrow(failure);
    planning = false;
    if (plan.isPresent()) {
      planned = plan.get().end();
      int number = 0;
      for (Split split : plan.get().splits()) {
        // Ids sort by commit.
        queueOf(split.lane()).add(new LakeSplit(planned.time() + "-" + number++, split, 0));
      }
      advance();
    }
  }

  private Deque<LakeSplit> queueOf(int laneOrReader) {
    return queues.get(laneOrReader % queues.size());
  }

  private boolean allWait() {
    return waiting.size() == readers;
  }

  private boolean isDrained() {
    return allWait() && queues.stream().allMatch(Deque::isEmpty);
  }

  private void rethrow(@Nullable Throwable failure) {
    if (failure instanceof LakeException) {
      // A gap or a rollback would only recur, and must not be lost in a restart loop.
      throw new SuppressRestartsException(failure);
    }
    if (failure != null) {
      throw new LakeException(
          "Cannot follow the table at %s: %s. Check the path and its permissions."
              .formatted(storage.location(), failure),
          failure);
    }
  }
}
