package io.lake.flink.internal.tables;

import io.lake.flink.internal.sink.SinkSettings;
import io.lake.table.spi.commit.CommitLedger;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.commit.FileTask;
import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A table that one task owns: its session, its only writer, and the work that awaits a commit.
 * Table services run on other threads, and all else is for the task's.
 */
public final class OpenTable implements AutoCloseable {
  private static final Duration IDLE_AFTER = Duration.ofMinutes(1);
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final Duration LONGEST_WIDENING = Duration.ofMinutes(1);
  private static final int BACKGROUND = 0;
  private static final int OWN_THREAD = 1;

  private final SinkSettings settings;
  private final Storage storage;
  private final CommitSession session;
  private final CommitLedger ledger;
  private final TableFiller rows;
  private long lastBarrier = CommitSession.NO_BARRIER;
  private long lastWork = System.nanoTime();
  private long lastIntervalWithWork = Long.MAX_VALUE;
  private volatile boolean closed;
  private volatile @Nullable Throwable failure;

  OpenTable(
      SinkSettings settings,
      Storage storage,
      CommitSession session,
      TableWriter files,
      Path spillDirectory) {
    this.settings = settings;
    this.storage = storage;
    this.session = session;
    this.ledger = new CommitLedger(session.recovered());
    this.rows =
        new TableFiller(
            settings,
            files,
            session.epoch(),
            spillDirectory,
            () -> session.intervalAfter(lastBarrier));
  }

  public TableFiller rows() {
    return rows;
  }

  /** Gives the table more columns or wider types, with no pause for its rows so far. */
  void widen(Schema schema) throws IOException {
    long deadline = System.nanoTime() + LONGEST_WIDENING.toNanos();
    while (!tryToWiden(schema)) {
      if (System.nanoTime() > deadline) {
        throw new IOException(
            "Table "
                + storage.location()
                + " is busy with another change, and cannot take new columns yet.");
      }
      Threads.sleep(PAUSE);
    }
  }

  private synchronized boolean tryToWiden(Schema schema) throws IOException {
    return session.widen(schema);
  }

  /** Applies any statement that waits, and starts to write the interval's last files. */
  public void flush() throws Exception {
    if (failure != null) {
      throw new IOException(
          "Table " + storage.location() + " failed: " + failure.getMessage(), failure);
    }
    if (session.takesRequests() && session.hasOrdersFor(lastBarrier)) {
      TableWriter.Order order = Threads.await(session.orderFor(lastBarrier, 0, false)).orElse(null);
      if (order != null) {
        lastWork = System.nanoTime();
        rows.obey(order, agrees -> Threads.await(session.vote(order, 1, agrees)))
            .ifPresent(this::add);
      }
    }
    rows.flush(false);
  }

  /**
   * Ends the interval after a {@link #flush}, and returns the state from which a later session can
   * go on.
   *
   * @param barrier greater than all earlier ones
   * @param positions to be committed with the rows
   */
  public byte[] seal(long barrier, Map<String, String> positions) throws IOException {
    collect(positions);
    session.beforeBarrier(barrier);
    lastBarrier = barrier;
    return ledger.seal(barrier);
  }

  /** Publishes all that was sealed up to a barrier. Any thread may do so while the task's waits. */
  public void commit(long barrier, boolean last) throws IOException {
    session.commit(barrier, ledger.release(barrier), last);
    ledger.forgetOldest();
    if (barrier > lastIntervalWithWork) {
      lastIntervalWithWork = Long.MAX_VALUE;
    }
    if (last) {
      drain();
    }
  }

  /** Publishes all rows as one commit, in a session that has no barriers. */
  public void commitAll(Map<String, String> positions) throws Exception {
    rows.flush(true);
    collect(positions);
    commit(CommitSession.NO_BARRIER, true);
  }

  /** Whether the table has had no rows for a while, and its services have nothing left to do. */
  public boolean isIdle() {
    return !rows.files.rows().isOpen()
        && lastIntervalWithWork == Long.MAX_VALUE
        && System.nanoTime() - lastWork > IDLE_AFTER.toNanos()
        && session.metric("syncStalenessSeconds") == 0
        && (session.metric("compactionBacklogBytes") == 0
            || !settings.tuning().services().compaction());
  }

  /** Runs a round of table services. A failure waits for the next {@link #flush}. */
  synchronized void maintain() {
    try {
      if (!closed) {
        session.maintain();
      }
    } catch (IOException | RuntimeException | Error e) {
      failure = e;
    }
  }

  /** Writes one base file, and returns false if none is due. */
  boolean compact() {
    return !closed && run(session.nextCompaction(BACKGROUND));
  }

  /** Has a lane write the files of the syncs' views, until the table is closed. */
  @SuppressWarnings("FutureReturnValueIgnored") // A task reports its own failure.
  void serveViews(Executor lane) {
    if (!closed) {
      session
          .nextViewTask(BACKGROUND)
          .thenAcceptAsync(
              task -> {
                run(task);
                serveViews(lane);
              },
              lane);
    }
  }

  boolean isClosed() {
    return closed;
  }

  /** Releases a table that has nothing to commit, as one that needs no writer for now. */
  public synchronized void rest() throws IOException {
    if (!closed && !session.isDrained()) {
      session.stepDown();
    }
    close();
  }

  /** Releases the table, and abandons the rows that are not sealed. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      rows.close();
      session.close();
    }
  }

  private void collect(Map<String, String> positions) throws IOException {
    if (rows.files.rows().isOpen()) {
      rows.files.finish().ifPresent(this::add);
    }
    if (!positions.isEmpty()) {
      add(TableWriter.positions(session.epoch(), session.timeAfter(lastBarrier), positions));
    }
  }

  private void add(byte[] work) {
    ledger.add(work);
    lastWork = System.nanoTime();
    lastIntervalWithWork = lastBarrier;
  }

  private void drain() throws IOException {
    while (!isDrained()) {
      if (!run(session.nextCompaction(OWN_THREAD))) {
        Threads.sleep(PAUSE);
      }
    }
  }

  private synchronized boolean isDrained() throws IOException {
    session.maintain();
    return session.isDrained();
  }

  private boolean run(Optional<FileTask> task) {
    task.ifPresent(work -> session.report(work.run(storage, this::isClosed)));
    return task.isPresent();
  }
}
