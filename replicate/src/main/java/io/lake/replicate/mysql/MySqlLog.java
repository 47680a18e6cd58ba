package io.lake.replicate.mysql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.QueryEventData;
import com.github.shyiko.mysql.binlog.event.RotateEventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import io.lake.replicate.database.ChangeLog;
import io.lake.replicate.model.Shape;
import io.lake.table.spi.common.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.io.Serializable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/** Reads the binary log. A position is a file's number and then an offset in it. */
final class MySqlLog implements ChangeLog {
  /** Where a file's first event is. */
  static final int FIRST_OFFSET = 4;

  private static final int OFFSET_BITS = 40;
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final BinaryLogClient client;
  private final String database;
  private final Map<Long, Long> creations;

  /** Events, and then the failure that has ended them. */
  private final BlockingQueue<Object> events = new ArrayBlockingQueue<>(256);

  private final Map<Long, TableMapEventData> tables = new HashMap<>();
  private final Map<String, Map.Entry<Shape, List<MySqlColumn>>> columns = new HashMap<>();
  private final Thread reader;
  private long position;
  private long lastEvent = System.nanoTime();
  private boolean inTransaction;
  private volatile boolean closed;

  /** Whether the transaction has begun with a statement, and so does not end with its first. */
  private boolean explicit;

  /** Whether the transaction's rows may yet be rolled back. */
  private boolean inDoubt;

  MySqlLog(BinaryLogClient client, String database, long position, Map<Long, Long> creations) {
    this.creations = creations;
    this.client = client;
    this.database = database;
    this.position = position;
    client.setKeepAlive(false);
    client.setHeartbeatInterval(PATIENCE.toMillis() / 60);
    client.setEventDeserializer(LogEvents.deserializer());
    client.registerEventListener(this::put);
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onCommunicationFailure(BinaryLogClient failed, Exception failure) {
            put(failure);
          }

          @Override
          public void onEventDeserializationFailure(BinaryLogClient failed, Exception failure) {
            put(failure);
          }
        });
    reader = Threads.start("lake-binlog", this::connect);
  }

  static long positionOf(String file, long offset) {
    return (Long.parseLong(file.substring(file.lastIndexOf('.') + 1)) << OFFSET_BITS) | offset;
  }

  static long offsetOf(long position) {
    return position & ((1L << OFFSET_BITS) - 1);
  }

  static long fileStartOf(long position) {
    return position - offsetOf(position);
  }

  /** Reads up to the event that says when the file was created. */
  void awaitCreation() throws IOException {
    for (Event event = poll();
        event == null || event.getHeader().getEventType() != EventType.FORMAT_DESCRIPTION;
        event = poll()) {
      Threads.sleep(Duration.ofMillis(5));
    }
  }

  private @Nullable Event poll() throws IOException {
    Object next = events.poll();
    if (next instanceof Exception failure) {
      throw new IOException("Cannot read the binary log: " + failure.getMessage(), failure);
    }
    if (!(next instanceof Event event)) {
      if (System.nanoTime() - lastEvent > PATIENCE.toNanos()) {
        throw new IOException("The server has sent nothing for a minute.");
      }
      return null;
    }
    if (event.getHeader().getEventType() == EventType.FORMAT_DESCRIPTION) {
      long created = event.getHeader().getTimestamp();
      if (requireNonNullElse(creations.put(fileStartOf(position), created), created) != created) {
        throw new IOException("The binary log has been reset.");
      }
    }
    return event;
  }

  @Override
  public boolean read(Listener listener) throws IOException, SQLException {
    Event event = poll();
    if (event == null) {
      if (!inTransaction) {
        listener.reach(position, System.currentTimeMillis());
      }
      return false;
    }
    EventHeaderV4 header = event.getHeader();
    EventData data =
        event.getData() instanceof EventDeserializer.EventDataWrapper wrapper
            ? wrapper.getExternal()
            : event.getData();
    if (data instanceof RotateEventData rotate) {
      position =
          Math.max(position, positionOf(rotate.getBinlogFilename(), rotate.getBinlogPosition()));
    } else if (header.getEventType() != EventType.HEARTBEAT && header.getNextPosition() > 0) {
      handle(header.getEventType(), data, listener);
      // The header has only the low 32 bits of the offset.
      position += Integer.toUnsignedLong((int) (header.getNextPosition() - position));
      if (!inTransaction) {
        listener.reach(position, header.getTimestamp());
      }
    }
    lastEvent = System.nanoTime();
    return true;
  }

  private void handle(EventType type, @Nullable EventData data, Listener listener)
      throws IOException, SQLException {
    if (type == EventType.GTID
        || type == EventType.ANONYMOUS_GTID
        || (data instanceof QueryEventData && !inTransaction)) {
      inTransaction = true;
      inDoubt = false;
      explicit = false;
      listener.begin(position);
    }
    if (data instanceof QueryEventData query) {
      handle(query, listener);
    } else if (data instanceof TableMapEventData table) {
      tables.put(table.getTableId(), table);
    } else if (data instanceof WriteRowsEventData rows) {
      for (Serializable[] row : rows.getRows()) {
        tell(rows.getTableId(), null, row, listener);
      }
    } else if (data instanceof UpdateRowsEventData rows) {
      for (Map.Entry<Serializable[], Serializable[]> row : rows.getRows()) {
        tell(rows.getTableId(), row.getKey(), row.getValue(), listener);
      }
    } else if (data instanceof DeleteRowsEventData rows) {
      for (Serializable[] row : rows.getRows()) {
        tell(rows.getTableId(), row, null, listener);
      }
    } else if (type == EventType.XID || type == EventType.XA_PREPARE) {
      end();
    } else if (type == EventType.PARTIAL_UPDATE_ROWS_EVENT) {
      loseMapped(
          listener,
          "the log has only a part of a JSON value. Leave binlog_row_value_options empty");
    } else if (type == EventType.TRANSACTION_PAYLOAD
        || type == EventType.INCIDENT
        || type == EventType.EXECUTE_LOAD_QUERY) {
      listener.lose(
          table -> true, "the log has an event of the type " + type + ", which Lake cannot follow");
      inTransaction = type == EventType.EXECUTE_LOAD_QUERY;
    }
  }

  private void handle(QueryEventData query, Listener listener) throws IOException, SQLException {
    String sql = query.getSql();
    if (sql.equals("BEGIN") || sql.startsWith("XA START") || sql.endsWith("START TRANSACTION")) {
      explicit = true;
      inDoubt = sql.startsWith("XA");
    }
    if (sql.startsWith("ROLLBACK")) {
      loseMapped(listener, "the log has rows of it that were rolled back");
    } else if (sql.matches("(?is)\\s*(INSERT|UPDATE|DELETE|REPLACE|SELECT|WITH)\\b.*")) {
      // Triggers and views take such a statement to tables that it does not name.
      listener.lose(
          table -> database.equals(query.getDatabase()) || sql.contains(database),
          "a session has logged a statement instead of its rows");
    } else if (!sql.equals("BEGIN") && !sql.equals("COMMIT")) {
      new LoggedStatement(query.getDatabase(), sql).tell(database, listener);
    }
    if (!explicit || sql.equals("COMMIT") || sql.equals("ROLLBACK")) {
      end();
    }
  }

  private void end() {
    inTransaction = false;
    tables.clear();
  }

  private void loseMapped(Listener listener, String reason) throws IOException {
    listener.lose(
        name ->
            tables.values().stream()
                .anyMatch(
                    table ->
                        table.getDatabase().equals(database)
                            && table.getTable().equals(name.table())),
        reason);
  }

  private void tell(
      long id, Serializable @Nullable [] before, Serializable @Nullable [] after, Listener listener)
      throws IOException, SQLException {
    TableMapEventData table = requireNonNull(tables.get(id));
    Shape shape =
        table.getDatabase().equals(database) ? listener.expect(table.getTable(), null) : null;
    if (shape == null) {
      return;
    }
    int logged = table.getColumnTypes().length;
    // An index on an expression adds a hidden column at the end.
    if (inDoubt
        || logged < shape.columns().size()
        || (before != null && before.length < logged)
        || (after != null && after.length < logged)) {
      listener.lose(
          name -> name.table().equals(table.getTable()),
          inDoubt
              ? "an XA transaction has changed it"
              : "the log has only some of its columns. Leave binlog_row_image at FULL");
      return;
    }
    byte[][] oldCells;
    byte[][] newCells;
    try {
      oldCells = cellsOf(shape, before);
      newCells = cellsOf(shape, after);
    } catch (ClassCastException | IndexOutOfBoundsException | IllegalArgumentException e) {
      listener.lose(
          name -> name.table().equals(table.getTable()),
          "a row in the log cannot be read: " + e.getMessage());
      return;
    }
    listener.change(shape.id(), oldCells, newCells);
  }

  @SuppressWarnings(
      "ReferenceEquality") // Comparing shapes for each row would cost more than reading it.
  private byte @Nullable [][] cellsOf(Shape shape, Serializable @Nullable [] row)
      throws IOException {
    if (row == null) {
      return null;
    }
    Map.Entry<Shape, List<MySqlColumn>> known = columns.get(shape.id());
    if (known == null || known.getKey() != shape) {
      known = Map.entry(shape, shape.columns().stream().map(MySqlColumn::new).toList());
      columns.put(shape.id(), known);
    }
    byte[][] cells = new byte[shape.columns().size()][];
    for (int i = 0; i < cells.length; i++) {
      if (row[i] != null && shape.columns().get(i).type() != null) {
        cells[i] = known.getValue().get(i).fromLog(row[i]);
      }
    }
    return cells;
  }

  /** The server keeps its log for a fixed time, whoever has read it. */
  @Override
  public void confirm(long committed) {}

  @Override
  public void close() throws IOException {
    closed = true;
    reader.interrupt();
    client.disconnect();
  }

  private void connect() {
    try {
      client.connect();
      put(new EOFException("the server has closed the connection"));
    } catch (IOException | RuntimeException e) {
      put(e);
    }
  }

  private void put(Object event) {
    try {
      if (!closed) {
        events.put(event);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
