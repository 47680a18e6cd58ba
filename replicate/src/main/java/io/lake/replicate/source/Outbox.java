package io.lake.replicate.source;

import io.lake.replicate.model.Documents;
import io.lake.replicate.model.Message;
import io.lake.replicate.model.RowBatch;
import io.lake.table.spi.common.Threads;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.java.tuple.Tuple3;

/**
 * Gathers each table's changes into batches, and hands them from the thread that reads the database
 * to Flink's.
 */
final class Outbox {
  private static final int FULL_BYTES = 128 << 10;
  private static final byte[] NO_ROWS = {};

  /**
   * Messages to be sent together.
   *
   * @param position the log is read up to here; {@link Message.Rows#UNSETTLED} in a transaction,
   *     where no checkpoint may fall
   * @param moved the new positions of tables, by path
   */
  record Delivery(
      List<Tuple3<String, String, byte[]>> messages, long position, Map<String, Long> moved) {}

  private final Threads.IoConsumer<Delivery> recipient;
  private final Set<Replica> waiting = new LinkedHashSet<>();
  private List<Tuple3<String, String, byte[]>> messages = new ArrayList<>();
  private Map<String, Long> moved = new HashMap<>();
  private final List<Replica> touched = new ArrayList<>();
  private long bytes;
  private long position;
  private long delivered;
  private long time = System.currentTimeMillis();
  private boolean inTransaction;

  /** Whether the end of the present transaction must be sent at once. */
  private boolean urgent;

  Outbox(long position, Threads.IoConsumer<Delivery> recipient) {
    this.position = position;
    this.delivered = position;
    this.recipient = recipient;
  }

  long position() {
    return position;
  }

  boolean isInTransaction() {
    return inTransaction;
  }

  void begin() {
    inTransaction = true;
  }

  /** Has a table's position move past the present transaction, and returns its batch. */
  RowBatch touch(Replica replica) {
    if (!replica.touched) {
      replica.touched = true;
      touched.add(replica);
      waiting.add(replica);
    }
    if (replica.batch == null) {
      replica.batch = new RowBatch();
    }
    return replica.batch;
  }

  void add(Replica replica, boolean delete, byte[][] cells) throws IOException {
    bytes += touch(replica).add(delete, cells, replica.keptPositions());
    if (bytes > 4 * FULL_BYTES) {
      deliver();
    }
  }

  /** Ends the transaction, if there is one. */
  void reach(long next, long committedAt) throws IOException {
    if (inTransaction) {
      time = committedAt;
    }
    inTransaction = false;
    position = Math.max(position, next);
    touched.forEach(replica -> replica.touched = false);
    touched.clear();
    if (urgent || bytes > FULL_BYTES) {
      deliver();
    }
  }

  /** Sends a message after the table's changes so far. */
  void send(Replica replica, Message message) {
    if (waiting.remove(replica)) {
      pack(replica);
    }
    replica.touched = false;
    post(replica, message, NO_ROWS);
    urgent = true;
  }

  /** Sends rows of a copy, and with a position its end. */
  void sendCopied(Replica replica, RowBatch rows, long through) throws IOException {
    post(
        replica,
        new Message.Rows(replica.position, through, System.currentTimeMillis()),
        rows.toBytes());
    if (through != Message.Rows.UNSETTLED) {
      move(replica, through);
    }
    deliver();
  }

  /** Hands over all that waits, if anything does. */
  void deliver() throws IOException {
    waiting.forEach(this::pack);
    waiting.removeIf(replica -> !replica.touched);
    if (!messages.isEmpty() || (!inTransaction && (urgent || position != delivered))) {
      recipient.accept(
          new Delivery(messages, inTransaction ? Message.Rows.UNSETTLED : position, moved));
      messages = new ArrayList<>();
      moved = new HashMap<>();
      delivered = position;
      urgent = inTransaction;
    }
    bytes = 0;
  }

  private void pack(Replica replica) {
    RowBatch batch = replica.batch;
    replica.batch = null;
    if (batch != null || !replica.touched) {
      post(
          replica,
          new Message.Rows(
              replica.position, replica.touched ? Message.Rows.UNSETTLED : position, time),
          batch == null ? NO_ROWS : batch.toBytes());
    }
    if (!replica.touched) {
      move(replica, position);
    }
  }

  private void move(Replica replica, long to) {
    replica.position = to;
    moved.put(replica.name.path(), to);
  }

  private void post(Replica replica, Message message, byte[] rows) {
    messages.add(Tuple3.of(replica.name.path(), Documents.write(message), rows));
  }
}
