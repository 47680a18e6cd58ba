package io.lake.replicate.source;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.flink.internal.sink.Failures;
import io.lake.ingest.StatelessSource;
import io.lake.replicate.database.Database;
import io.lake.replicate.model.Message;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.status.TableStatus;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends on what a {@link Follower} reads, and lets a checkpoint fall only between transactions. The
 * tables' tasks commit before they acknowledge a checkpoint, so its completion says that the log
 * before it is needed no more.
 */
final class DatabaseReader
    implements StatelessSource.Reader<Tuple3<String, String, byte[]>>, Follower.Recipient {
  private static final Logger LOG = LoggerFactory.getLogger(DatabaseReader.class);
  private static final Duration KEEPERS_GRACE = Duration.ofSeconds(30);
  private static final long WAIT_MILLIS = 50;
  private static final long CLOSING_MILLIS = 1000;

  private final Origin origin;
  private final BlockingQueue<Outbox.Delivery> deliveries = new ArrayBlockingQueue<>(8);
  private final NavigableMap<Long, Progress> atCheckpoints = new TreeMap<>();
  private final Map<String, Long> moved = new HashMap<>();
  private long position = Progress.NONE;
  private @Nullable Thread thread;

  private volatile CompletableFuture<Void> available = new CompletableFuture<>();
  private volatile @Nullable Database database;
  private volatile @Nullable Progress committed;
  private volatile @Nullable Throwable failure;
  private volatile boolean ended;
  private volatile boolean closed;

  DatabaseReader(Origin origin) {
    this.origin = origin;
  }

  @Override
  public void start() {
    thread = Threads.start("lake-replicate", this::read);
  }

  @Override
  public InputStatus pollNext(ReaderOutput<Tuple3<String, String, byte[]>> output)
      throws Exception {
    if (available.isDone()) {
      available = new CompletableFuture<>();
    }
    boolean last = ended;
    Outbox.Delivery next = deliveries.poll();
    if (next == null) {
      checkFailure();
      return last ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
    }
    while (true) {
      next.messages().forEach(output::collect);
      moved.putAll(next.moved());
      if (next.position() != Message.Rows.UNSETTLED) {
        position = next.position();
        return InputStatus.MORE_AVAILABLE;
      }
      next = awaitRest();
    }
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return available;
  }

  @Override
  public List<SourceSplit> snapshotState(long checkpoint) {
    Progress known = committed;
    if (known != null && position != Progress.NONE) {
      atCheckpoints.put(
          checkpoint, known.with(position, moved).witnessedBy(requireNonNull(database)));
    }
    return List.of();
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) throws IOException {
    Progress reached = atCheckpoints.get(checkpoint);
    atCheckpoints.headMap(checkpoint, true).clear();
    if (reached != null && !reached.equals(committed)) {
      reached.write(origin.warehouse());
      committed = reached;
    }
    if (reached != null && !origin.once()) {
      TableStatus.keep(
          origin.warehouse(),
          "lake replicate from " + origin.address(),
          origin.interval().multipliedBy(3).plus(KEEPERS_GRACE));
    }
  }

  @Override
  public void close() throws InterruptedException {
    closed = true;
    try {
      if (thread != null) {
        thread.join(CLOSING_MILLIS);
      }
    } finally {
      Database connected = database;
      if (connected != null) {
        connected.close();
      }
    }
  }

  @Override
  public void start(Progress progress) {
    committed = progress;
  }

  @Override
  public boolean offer(Outbox.Delivery delivery) throws IOException {
    try {
      return deliveries.offer(delivery, WAIT_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("The source is closed.");
    } finally {
      available.complete(null);
    }
  }

  @Override
  public long committed() {
    return requireNonNull(committed).position();
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  @Override
  public void end() {
    ended = true;
    available.complete(null);
  }

  private void read() {
    try (Database connected = origin.connect()) {
      database = connected;
      new Follower(origin, connected, this).run();
    } catch (IOException | SQLException | RuntimeException | Error e) {
      failure = e;
      available.complete(null);
    }
  }

  private Outbox.Delivery awaitRest() throws InterruptedException {
    while (true) {
      Outbox.Delivery next = deliveries.poll(WAIT_MILLIS, TimeUnit.MILLISECONDS);
      if (next != null) {
        return next;
      }
      checkFailure();
    }
  }

  private void checkFailure() {
    Throwable cause = failure;
    if (cause instanceof LakeException refusal) {
      throw Failures.forFlink(refusal);
    }
    if (cause != null) {
      String message =
          "Cannot read "
              + origin.address()
              + ": "
              + (cause instanceof IOException || cause instanceof SQLException
                  ? cause.getMessage()
                  : cause);
      if (!origin.once()) {
        LOG.warn("{} Trying again.", message);
      }
      throw new LakeException(message, cause);
    }
  }
}
