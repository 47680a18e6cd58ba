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
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reads tables in one transaction.
 *
 * @param tables as they were when it began
 */
record MySqlSnapshot(Connection connection, long position, Map<TableName, SourceTable> tables)
    implements Database.Snapshot {
  /** The table is gone, or has been rebuilt since the transaction began. */
  private static final Set<Integer> CHANGED = Set.of(1146, 1412);

  private static final int ROWS_AT_ONCE = 256;

  static String quote(TableName table) {
    return MySqlCatalog.quote(table.schema()) + "." + MySqlCatalog.quote(table.table());
  }

  @Override
  public Optional<Shape> hold(TableName table) throws SQLException {
    SourceTable seen = tables.get(table);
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
    connection.close();
  }
}
