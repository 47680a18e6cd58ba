package io.lake.replicate.postgres;

import static io.lake.replicate.database.Connections.run;

import io.lake.replicate.database.Database;
import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.TableName;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;
import org.postgresql.util.PSQLState;

/**
 * Reads tables with {@code COPY}.
 *
 * @param tables as the snapshot sees them
 */
record PostgresSnapshot(
    Connection connection, long position, Map<TableName, SourceTable> tables, Catalog present)
    implements Database.Snapshot {
  /** The catalog outside the snapshot. */
  interface Catalog {
    Map<TableName, SourceTable> tablesWith(String oid) throws SQLException;
  }

  /** A table that is rewritten or truncated after a snapshot began looks empty in it. */
  @Override
  public Optional<Shape> hold(TableName table) throws SQLException {
    SourceTable seen = tables.get(table);
    if (seen == null) {
      return Optional.empty();
    }
    // Going back gives up the lock on the table before, so that no statement waits longer than it
    // must.
    run(connection, "ROLLBACK TO SAVEPOINT unlocked");
    try {
      run(connection, "LOCK TABLE " + PostgresCatalog.quote(table) + " IN ACCESS SHARE MODE");
    } catch (SQLException e) {
      if (!PSQLState.UNDEFINED_TABLE.getState().equals(e.getSQLState())
          && !"3F000".equals(e.getSQLState())) {
        throw e;
      }
      return Optional.empty();
    }
    return Optional.of(seen)
        .filter(present.tablesWith(seen.shape().id())::containsValue)
        .map(SourceTable::shape);
  }

  @Override
  public void read(TableName table, Shape shape, Database.RowConsumer rows)
      throws SQLException, IOException {
    String columns =
        shape.keptNames().stream().map(PostgresCatalog::quote).collect(Collectors.joining(", "));
    String name = PostgresCatalog.quote(table);
    boolean partitioned = shape.storage().equals("0");
    CopyOut copy =
        connection
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyOut(
                partitioned
                    ? "COPY (SELECT " + columns + " FROM " + name + ") TO STDOUT"
                    : "COPY " + name + " (" + columns + ") TO STDOUT");
    byte[][] cells = new byte[shape.kept().size()][];
    for (byte[] line = copy.readFromCopy(); line != null; line = copy.readFromCopy()) {
      split(line, cells);
      rows.accept(cells);
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  /** Takes a line of COPY's text apart, and undoes its escapes in place. */
  private static void split(byte[] line, byte[][] cells) {
    int at = 0;
    for (int i = 0; i < cells.length; i++, at++) {
      int start = at;
      int end = at;
      boolean isNull = line[at] == '\\' && line[at + 1] == 'N';
      for (; line[at] != '\t' && line[at] != '\n'; at++) {
        line[end++] = line[at] == '\\' ? unescape(line[++at]) : line[at];
      }
      cells[i] = isNull ? null : Arrays.copyOfRange(line, start, end);
    }
  }

  private static byte unescape(byte letter) {
    int control = "btnvfr".indexOf(letter);
    return control < 0 ? letter : (byte) ('\b' + control);
  }
}
