package io.lake.replicate.source;

import io.lake.LakeException;
import io.lake.replicate.database.ChangeLog;
import io.lake.replicate.database.Database;
import io.lake.replicate.model.Message;
import io.lake.replicate.model.RowBatch;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.TableName;
import io.lake.table.spi.common.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies the tables that need it and reads the log, in turns, on a thread of its own. */
final class Follower {
  private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
  private static final Duration IDLE_PAUSE = Duration.ofMillis(10);
  private static final Duration LONGEST_COPY_PAUSE = Duration.ofMinutes(5);
  private static final long CONFIRM_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final int COPY_BATCH_BYTES = 256 << 10;

  /**
   * A run that is to end gives up on a database in which copies are outdated as fast as they are
   * made.
   */
  private static final int MOST_ROUNDS_ONCE = 4;

  /** Takes what the follower has read. */
  interface Recipient {
    void start(Progress progress);

    /** Returns false if there is no room for it after a short wait. */
    boolean offer(Outbox.Delivery delivery) throws IOException;

    /** The position before which everything is committed. */
    long committed();

    boolean isClosed();

    /** Says that nothing more will come. */
    void end();
  }

  private final Origin origin;
  private final Database database;
  private final Recipient recipient;
  private @Nullable ChangeLog log;

  /** It grows while copies fail to begin, as each attempt holds up writers. */
  private Duration copyPause = Duration.ZERO;

  private long lastConfirmation = System.nanoTime();

  Follower(Origin origin, Database database, Recipient recipient) {
    this.origin = origin;
    this.database = database;
    this.recipient = recipient;
  }

  /** Returns once the recipient is closed. */
  void run() throws IOException, SQLException {
    if (!Origin.lock(database)) {
      throw new IOException("Another job replicates this database to this warehouse.");
    }
    Progress progress = resume();
    recipient.start(progress);
    Outbox outbox = new Outbox(progress.position(), this::hand);
    Replicas replicas = new Replicas(database, outbox, progress.generation());
    replicas.load(origin.warehouse(), progress);
    for (int round = 1; !recipient.isClosed(); round++) {
      copy(replicas, outbox);
      try (ChangeLog opened = database.follow(outbox.position())) {
        log = opened;
        follow(opened, replicas, outbox);
        if (origin.once() && (replicas.toCopy().isEmpty() || round == MOST_ROUNDS_ONCE)) {
          recipient.end();
          while (!recipient.isClosed()) {
            confirmIfDue();
            Threads.sleep(IDLE_PAUSE);
          }
        }
        opened.confirm(recipient.committed());
      } finally {
        log = null;
      }
    }
  }

  private Progress resume() throws IOException, SQLException {
    String identity = database.identity();
    Progress progress = Progress.read(origin.warehouse()).orElseGet(() -> Progress.fresh(identity));
    if (!progress.source().equals(identity)) {
      throw new LakeException(
          "The warehouse "
              + origin.warehouse()
              + " mirrors another database or server. Give another warehouse, or replace its tables with --resnapshot '*'.");
    }
    if (progress.isInLogOf(database)) {
      return progress;
    }
    if (progress.hasBegun()) {
      LOG.warn(
          "The database no longer has its log from where the replicas are, so every table is copied again.");
    }
    // First, so that a crash cannot leave a new slot with an old position.
    Progress restarted = progress.restarted(identity);
    restarted.write(origin.warehouse());
    Progress begun = restarted.with(database.startLog(), Map.of()).witnessedBy(database);
    begun.write(origin.warehouse());
    return begun;
  }

  /** Reads until a copy is due, or a run that is to end has caught up. */
  private void follow(ChangeLog changes, Replicas replicas, Outbox outbox)
      throws IOException, SQLException {
    long nextLook = System.nanoTime() + origin.interval().toNanos();
    long nextCopy = System.nanoTime() + copyPause.toNanos();
    while (!recipient.isClosed()) {
      boolean busy = changes.read(replicas);
      if (!outbox.isInTransaction()) {
        if (origin.once() && replicas.isCurrent()) {
          break;
        }
        if (!origin.once() && System.nanoTime() > nextLook) {
          if (replicas.isCurrent()) {
            replicas.look();
          }
          if (System.nanoTime() > nextCopy && !replicas.toCopy().isEmpty()) {
            break;
          }
          nextLook = System.nanoTime() + origin.interval().toNanos();
          outbox.deliver();
        }
      }
      confirmIfDue();
      if (!busy) {
        if (!outbox.isInTransaction()) {
          outbox.deliver();
        }
        Threads.sleep(outbox.isInTransaction() ? Duration.ofMillis(1) : IDLE_PAUSE);
      }
    }
    outbox.deliver();
  }

  private void copy(Replicas replicas, Outbox outbox) throws IOException, SQLException {
    outbox.deliver();
    if (replicas.toCopy().isEmpty()) {
      return;
    }
    replicas.look();
    List<Replica> due = replicas.toCopy();
    if (!due.isEmpty()) {
      copy(due, replicas, outbox);
    }
    replicas.look();
    List<TableName> left = replicas.toCopy().stream().map(replica -> replica.name).toList();
    copyPause =
        left.isEmpty()
            ? Duration.ZERO
            : Collections.min(
                List.of(copyPause.multipliedBy(2).plus(origin.interval()), LONGEST_COPY_PAUSE));
    if (!left.isEmpty()) {
      LOG.warn("The copy of {} has to wait for a statement or a long transaction.", left);
    }
  }

  private void copy(List<Replica> due, Replicas replicas, Outbox outbox)
      throws IOException, SQLException {
    try (Database.Snapshot snapshot = database.snapshot()) {
      for (Replica replica : due) {
        Shape shape = snapshot.hold(replica.name).orElse(null);
        if (shape != null) {
          replicas.replace(replica, shape, true);
          copy(snapshot, replica, shape, outbox);
        }
      }
    }
  }

  private static void copy(Database.Snapshot snapshot, Replica replica, Shape shape, Outbox outbox)
      throws IOException, SQLException {
    int[] all = IntStream.range(0, shape.kept().size()).toArray();
    RowBatch rows = new RowBatch();
    snapshot.read(
        replica.name,
        shape,
        cells -> {
          rows.add(false, cells, all);
          if (rows.size() > COPY_BATCH_BYTES) {
            outbox.sendCopied(replica, rows, Message.Rows.UNSETTLED);
            rows.clear();
          }
        });
    outbox.sendCopied(replica, rows, snapshot.position());
  }

  private void hand(Outbox.Delivery delivery) throws IOException {
    while (!recipient.offer(delivery)) {
      if (recipient.isClosed()) {
        throw new InterruptedIOException("The source is closed.");
      }
      confirmIfDue();
    }
  }

  private void confirmIfDue() throws IOException {
    if (log != null && System.nanoTime() - lastConfirmation > CONFIRM_NANOS) {
      lastConfirmation = System.nanoTime();
      try {
        log.confirm(recipient.committed());
      } catch (SQLException e) {
        throw new IOException(e.getMessage(), e);
      }
    }
  }
}
