package io.lake.replicate.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.replicate.database.ChangeLog;
import io.lake.replicate.model.RowBatch;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/** Reads the messages of {@code pgoutput}, in version 1 of its protocol. */
final class PostgresLog implements ChangeLog {
  private static final long EPOCH_MILLIS = Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();

  private final Connection connection;
  private final PGReplicationStream stream;
  private final Map<String, List<String>> signatures = new HashMap<>();
  private boolean inTransaction;

  PostgresLog(Connection connection, PGReplicationStream stream) {
    this.connection = connection;
    this.stream = stream;
  }

  @Override
  public boolean read(Listener listener) throws IOException, SQLException {
    ByteBuffer message = stream.readPending();
    if (message == null) {
      if (stream.isClosed()) {
        throw new SQLException("The server has ended the replication stream.");
      }
      if (!inTransaction) {
        listener.reach(stream.getLastReceiveLSN().asLong(), System.currentTimeMillis());
      }
      return false;
    }
    byte kind = message.get();
    switch (kind) {
      case 'B' -> {
        inTransaction = true;
        listener.begin(message.getLong());
      }
      case 'C' -> {
        inTransaction = false;
        // The flags and the commit record's own position come first.
        message.position(message.position() + 1 + Long.BYTES);
        listener.reach(message.getLong(), EPOCH_MILLIS + message.getLong() / 1000);
      }
      case 'R' -> readRelation(message);
      case 'I', 'U', 'D' -> readChange(kind, message, listener);
      case 'T' -> {
        int count = message.getInt();
        message.get();
        for (int i = 0; i < count; i++) {
          String table = Integer.toUnsignedString(message.getInt());
          if (listener.expect(table, signatures.get(table)) != null) {
            listener.truncate(table);
          }
        }
      }
      // Types and origins say nothing about rows.
      case 'Y', 'O' -> {}
      default ->
          throw new SQLException("The log has a message of the unknown kind " + (char) kind + ".");
    }
    return true;
  }

  @Override
  public void confirm(long position) throws SQLException {
    stream.setFlushedLSN(LogSequenceNumber.valueOf(position));
    stream.forceUpdateStatus();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  private void readRelation(ByteBuffer message) {
    String table = Integer.toUnsignedString(message.getInt());
    // Its schema, its name and its replica identity.
    readName(message);
    readName(message);
    message.get();
    List<String> signature = new ArrayList<>();
    for (int left = message.getShort(); left > 0; left--) {
      boolean identifies = (message.get() & 1) != 0;
      signature.add(
          readName(message)
              + " "
              + PostgresCatalog.declared(
                  Integer.toUnsignedLong(message.getInt()), message.getInt(), identifies));
    }
    signatures.put(table, signature);
  }

  private void readChange(byte kind, ByteBuffer message, Listener listener)
      throws IOException, SQLException {
    String table = Integer.toUnsignedString(message.getInt());
    if (listener.expect(table, signatures.get(table)) == null) {
      return;
    }
    byte image = message.get();
    byte[][] first = readTuple(message);
    if (image == 'N') {
      listener.change(table, null, first);
    } else if (kind == 'D') {
      listener.change(table, first, null);
    } else {
      message.get();
      byte[][] after = readTuple(message);
      for (int i = 0; i < after.length; i++) {
        // An old row has the large values of the replica identity, and null in all other columns.
        if (after[i] == RowBatch.UNSENT && first[i] != null) {
          after[i] = first[i];
        }
      }
      listener.change(table, first, after);
    }
  }

  private static byte[][] readTuple(ByteBuffer message) {
    byte[][] cells = new byte[message.getShort()][];
    for (int i = 0; i < cells.length; i++) {
      byte kind = message.get();
      if (kind == 't') {
        cells[i] = new byte[message.getInt()];
        message.get(cells[i]);
      } else if (kind == 'u') {
        cells[i] = RowBatch.UNSENT;
      }
    }
    return cells;
  }

  private static String readName(ByteBuffer message) {
    ByteArrayOutputStream name = new ByteArrayOutputStream();
    for (byte next = message.get(); next != 0; next = message.get()) {
      name.write(next);
    }
    return name.toString(UTF_8);
  }
}
