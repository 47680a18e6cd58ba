package io.lake.flink.internal.sink;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.types.BadRows;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import java.io.IOException;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.jspecify.annotations.Nullable;

/**
 * Stages changes as files. It changes instant only at a barrier, and sends the committer what it
 * staged just ahead of that barrier.
 */
abstract class WriteOperator extends SinkOperator<byte[]>
    implements OneInputStreamOperator<Bytes, byte[]> {
  private static final long serialVersionUID = 1L;

  // Rows are taken a few at a time, which hides the index's cache misses.
  private static final int ROWS_AT_ONCE = 64;

  /**
   * Slow enough for any merge, and fast enough that a barrier never waits long behind buffered
   * rows.
   */
  private static final long SLOW_BYTES_PER_MILLI = 1 << 10;

  /** How often a writer that expects a statement asks whether it can begin. */
  private static final long EARLY_POLL_MILLIS = 100;

  final SinkSettings settings;
  private final Schema rowSchema;
  private final transient OwnerClient owner;
  private final transient Change[] changes =
      Stream.generate(Change::new).limit(ROWS_AT_ONCE).toArray(Change[]::new);
  private final AtomicLong throttledMillis = new AtomicLong();
  private final AtomicLong badRows = new AtomicLong();
  private final transient DatumInput in = new DatumInput();
  private final transient Bytes view = new Bytes();

  /**
   * Null if the job had committed all of its input before this attempt, which then drops its rows.
   */
  private transient @Nullable TableWriter writer;

  private final transient BitSet knownSchemas = new BitSet();
  private transient RowWriter.Completer own = RowWriter.Completer.NONE;
  private long erasedBadRows;
  private long epoch;
  private long lastBarrier = CommitSession.NO_BARRIER;
  private boolean slowDown;
  private boolean takesOrders;

  /** Whether this interval's orders are carried out. */
  private boolean hasOrders;

  /** Whether a statement has been announced and not applied yet. */
  private boolean expectsStatement;

  /** What a writer that is slowed down may take before it pauses again. */
  private long allowedBytes;

  WriteOperator(StreamOperatorParameters<byte[]> parameters, SharedSettings settings, String uid) {
    super(parameters);
    this.settings = settings.get();
    this.rowSchema = settings.rows;
    this.owner = new OwnerClient(environment(), uid);
  }

  /** Called once the table is recovered, where no checkpoint can time out on it. */
  abstract void start(TableWriter files, Requests.Joined session, StateInitializationContext state)
      throws Exception;

  /** Writes the first changes of an array to the open instant. */
  abstract void apply(Change[] changes, int count) throws Exception;

  /** Prepares for a statement that a later interval will hold. */
  void expect(TableWriter.Order order) throws Exception {}

  /**
   * Writes this writer's share of a statement to the open instant, and returns false if the writers
   * have voted it down.
   */
  abstract boolean applyStatement(TableWriter.Order order, boolean leader) throws Exception;

  /** Whether applying a change now would replace a row. */
  boolean replacesRow(Change change) throws Exception {
    return false;
  }

  /** Called before each barrier and at the end of input, for the instant's last writes. */
  void endInterval(boolean endOfInput) throws Exception {}

  /** Called before each barrier, while the instant's last files are being written. */
  void updateState() throws Exception {}

  /** What became of the changes since the task started, by the name of the outcome. */
  abstract Map<String, LongSupplier> rowCounts();

  @Override
  public final void initializeState(StateInitializationContext context) throws Exception {
    Requests.Joined session = owner.call(new Requests.Join(isBatchJob()));
    if (session.ended()) {
      return;
    }
    epoch = session.epoch();
    takesOrders = session.takesRequests();
    SinkMetrics.register(getMetricGroup(), Map.of("bad", badRows::get));
    SinkMetrics.registerThrottling(getMetricGroup(), throttledMillis::get);
    writer =
        new TableWriter(
            settings.location().open(),
            settings.definition(),
            epoch,
            writeToken(0),
            settings.tuning().bufferBytes(),
            spillDirectory());
    try {
      start(writer, session, context);
      writer.count(rowCounts(), settings.intent());
    } catch (LakeException e) {
      throw Failures.forFlink(e);
    }
  }

  @Override
  public final void processElement(StreamRecord<Bytes> element) throws Exception {
    if (writer == null) {
      return;
    }
    RowWriter files = openInstant();
    int taken = 0;
    int waiting = 0;
    for (in.reset(element.getValue()); in.remaining() > 0; taken++) {
      Change change = changes[waiting].wrap(ChangeBatches.readChange(in, view));
      if (change.schemaNumber() != 0 && !knownSchemas.get(change.schemaNumber())) {
        applyFirst(waiting);
        waiting = 0;
        change = changes[0].wrap(view);
        learn(change.schemaNumber());
      }
      if (change.isUnlessStored()) {
        applyFirst(waiting);
        waiting = 0;
        applyUnlessStored(change.row(), files);
        continue;
      }
      if (change.isSetAside()) {
        setAside(change.row(), files);
        if (!change.isBadUpdate()) {
          continue;
        }
      }
      if (++waiting == changes.length) {
        applyFirst(waiting);
        waiting = 0;
      }
    }
    applyFirst(waiting);
    // Flink has counted the batch as one record.
    getMetricGroup().getIOMetricGroup().getNumRecordsInCounter().inc(taken - 1);
    if (slowDown) {
      pauseFor(element.getValue().length());
    }
  }

  /** The index sets the state's key itself, in the few cases in which it touches state. */
  @Override
  public final boolean hasKeyContext1() {
    return false;
  }

  @Override
  public final void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
    if (writer == null) {
      return;
    }
    takeOrders(Requests.Moment.AT_BARRIER);
    closeInterval(false);
    writer.rows().flush();
    updateState();
    emitStagedWork();
    lastBarrier = checkpointId;
    hasOrders = false;
    askEarly(checkpointId);
  }

  @Override
  public final void finish() throws Exception {
    if (writer == null) {
      return;
    }
    // Any writer can append a statement's rows, so the others need not know that this one has
    // ended.
    if (!settings.definition().isAppendOnly()) {
      takeOrders(Requests.Moment.AT_END);
    }
    takesOrders = false;
    closeInterval(true);
    emitStagedWork();
    getRuntimeContext().getLongCounter("lake.bad").add(badRows.get());
    getRuntimeContext().getLongCounter("lake.erased").add(erasedBadRows);
    rowCounts()
        .forEach(
            (name, count) ->
                getRuntimeContext().getLongCounter("lake." + name).add(count.getAsLong()));
  }

  @Override
  public void close() throws Exception {
    if (writer != null) {
      writer.close();
    }
    super.close();
  }

  private void takeOrders(Requests.Moment moment) throws Exception {
    if (!takesOrders || (hasOrders && moment != Requests.Moment.AT_END)) {
      return;
    }
    int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    Requests.Orders orders =
        owner.call(new Requests.OrdersFor(epoch, lastBarrier, subtask, moment));
    TableWriter.Order order = hasOrders ? null : orders.order();
    hasOrders = orders.settled();
    if (order == null) {
      return;
    }
    expectsStatement = !order.applies();
    if (expectsStatement) {
      expect(order);
      return;
    }
    openInstant();
    if (applyStatement(order, order.isLeader(subtask)) && order.isLeader(subtask)) {
      output.collect(new StreamRecord<>(requireNonNull(writer).receipt(order)));
    }
  }

  /**
   * Applies an announced statement as soon as it can, so that the next barrier need not wait for
   * it.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // A timer that fails, fails the task.
  private void askEarly(long barrier) {
    if (takesOrders && expectsStatement && !hasOrders) {
      ProcessingTimeService time = getProcessingTimeService();
      time.registerTimer(
          time.getCurrentProcessingTime() + EARLY_POLL_MILLIS,
          now -> {
            if (barrier == lastBarrier && barrier != stoppingSavepoint()) {
              takeOrders(Requests.Moment.EARLY);
              askEarly(barrier);
            }
          });
    }
  }

  private void learn(int schemaNumber) throws IOException {
    own.learn(schemaNumber, owner.call(new Requests.SchemaOf(epoch, schemaNumber)));
    knownSchemas.set(schemaNumber);
  }

  private void applyUnlessStored(Bytes wrapped, RowWriter files) throws Exception {
    DatumInput parts = new DatumInput().reset(wrapped);
    Bytes refusal = new Bytes();
    parts.readBytes(refusal);
    Change upsert =
        changes[0].wrap(new Bytes().set(wrapped.array(), parts.position(), parts.remaining()));
    if (!replacesRow(upsert)) {
      applyFirst(1);
    } else if (settings.tuning().setsBadRowsAside()) {
      setAside(refusal, files);
    } else {
      throw Failures.forFlink(
          new LakeException(refusal + " The key is " + Text.quote(upsert.key().toString()) + "."));
    }
  }

  private void setAside(Bytes line, RowWriter files) throws IOException {
    if (files.setAside(line)) {
      badRows.incrementAndGet();
    } else {
      erasedBadRows++;
    }
  }

  /** What makes whole rows of the job's own. */
  final RowWriter.Completer completer() {
    return own;
  }

  final void startCompleting(IntPredicate shards) throws IOException {
    own =
        requireNonNull(writer)
            .completer(
                rowSchema,
                settings.intent(),
                shards,
                (values, change, reason) -> {
                  if (!settings.tuning().setsBadRowsAside()
                      || settings.intent().overwrite() != null) {
                    throw reason;
                  }
                  setAside(
                      Bytes.of(BadRows.lineOfPart(values, change, reason)),
                      requireNonNull(writer).rows());
                });
  }

  /** A statement's row must not fail the job, and other writers have applied their share. */
  final void setAsideForStatement(
      Map<String, @Nullable Object> values, Change change, LakeException reason)
      throws IOException {
    setAside(Bytes.of(BadRows.lineOfPart(values, change, reason)), requireNonNull(writer).rows());
  }

  /** Returns whether all writers are to apply a statement. */
  final boolean vote(TableWriter.Order order, boolean agrees) throws IOException {
    return owner.call(
        new Requests.Vote(
            epoch, order, getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks(), agrees));
  }

  private void applyFirst(int count) throws Exception {
    try {
      apply(changes, count);
    } catch (LakeException e) {
      throw Failures.forFlink(e);
    }
  }

  private void closeInterval(boolean endOfInput) throws Exception {
    try {
      endInterval(endOfInput);
    } catch (LakeException e) {
      throw Failures.forFlink(e);
    }
  }

  private void pauseFor(int bytes) throws InterruptedException {
    allowedBytes -= bytes;
    if (allowedBytes < 0) {
      long millis = 1 - allowedBytes / SLOW_BYTES_PER_MILLI;
      allowedBytes += millis * SLOW_BYTES_PER_MILLI;
      throttledMillis.addAndGet(millis);
      Thread.sleep(millis);
    }
  }

  /** Begins the instant of this interval, unless it has begun. */
  final RowWriter openInstant() throws Exception {
    RowWriter files = requireNonNull(writer).rows();
    if (!files.isOpen()) {
      TableWriter.Interval interval = owner.call(new Requests.TimeAfter(epoch, lastBarrier));
      writer.begin(interval);
      allowedBytes = 0;
      // With no checkpoints, this interval would never end.
      slowDown = interval.slowDown() && lastBarrier != CommitSession.NO_BARRIER;
    }
    return files;
  }

  private void emitStagedWork() throws Exception {
    if (requireNonNull(writer).rows().isOpen()) {
      writer.finish().ifPresent(work -> output.collect(new StreamRecord<>(work)));
    }
  }
}
