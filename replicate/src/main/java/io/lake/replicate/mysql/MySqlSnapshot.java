package io.lake.replicate.mysql;

import static io.lake.replicate.database.Connections.run;
import static io.lake.replicate.database.Connections.texts;

import io.lake.replicate.database.Database;
import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.SourceColumn;
import io.lake.replicate.model.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reads each table in a transaction of its own. Writes to the table are held for the moment in
 * which that begins, so that its position is known.
 *
 * <p>It never locks two tables. Holding one while it waits for another could deadlock with an
 * application's transaction, which MySQL would then roll back.
 */
final class MySqlSnapshot implements Database.Snapshot {
  /** Writers queue behind a lock that waits, so it must not wait long. */
  private static final int LOCK_SECONDS = 1;

  /** The table is gone, or a transaction that has written to it is still open. */
  private static final Set<Integer> NOT_LOCKED = Set.of(1146, 1205);

  /** The table is gone, or has been rebuilt since the transaction began. */
  private static final Set<Integer> CHANGED = Set.of(1146, 1412);

  private static final int ROWS_AT_ONCE = 256;

  private final MySql database;
  private final Connection connection;
  private final Connection locker;
  private long position;

  MySqlSnapshot(MySql database, Connection connection, Connection locker) throws SQLException {
    this.database = database;
    this.connection = connection;
    this.locker = locker;
    run(locker, "SET lock_wait_timeout = " + LOCK_SECONDS);
  }

  static String quote(TableName table) {
    return MySqlCatalog.quote(table.schema()) + "." + MySqlCatalog.quote(table.table());
  }

  @Override
  public long position() {
    return position;
  }

  @Override
  public Optional<Shape> hold(TableName table) throws SQLException {
    SourceTable seen = begin(table).orElse(null);
    if (seen == null) {
      return Optional.empty();
    }
    try {
      run(connection, "SELECT 1 FROM " + quote(table) + " LIMIT 1");
    } catch (SQLException e) {
      if (!CHANGED.contains(e.getErrorCode())) {
        throw e;
      }
      return Optional.empty();
    }
    List<String> columns = texts(connection, "SHOW COLUMNS FROM " + quote(table));
    return Optional.of(seen.shape())
        .filter(shape -> shape.columns().stream().map(SourceColumn::name).toList().equals(columns));
  }

  /** Returns the table as it was when the transaction began; empty if none could. */
  private Optional<SourceTable> begin(TableName table) throws SQLException {
    // This gives up the table before.
    run(connection, "COMMIT");
    try {
      run(locker, "LOCK TABLES " + quote(table) + " READ");
    } catch (SQLException e) {
      if (!NOT_LOCKED.contains(e.getErrorCode())) {
        throw e;
      }
      return Optional.empty();
    }
    try {
      run(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
      position = database.now();
      return database.table(table);
    } finally {
      run(locker, "UNLOCK TABLES");
    }
  }

  @Override
  public void read(TableName table, Shape shape, Database.RowConsumer rows)
      throws SQLException, IOException {
    List<MySqlColumn> columns = shape.kept().stream().map(MySqlColumn::new).toList();
    byte[][] cells = new byte[columns.size()][];
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(ROWS_AT_ONCE);
      ResultSet result =
          statement.executeQuery(
              columns.stream()
                  .map(MySqlColumn::expression)
                  .collect(Collectors.joining(", ", "SELECT ", " FROM " + quote(table))));
      while (result.next()) {
        for (int i = 0; i < cells.length; i++) {
          byte[] value = result.getBytes(i + 1);
          cells[i] = value == null ? null : columns.get(i).fromQuery(value);
        }
        rows.accept(cells);
      }
    }
  }

  @Override
  public void close() throws SQLException {
    try (locker) {
      connection.close();
    }
  }
}
