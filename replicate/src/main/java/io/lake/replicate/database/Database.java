package io.lake.replicate.database;

import io.lake.replicate.model.Shape;
import io.lake.replicate.model.TableName;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A source database. Positions are places in its log, and only grow. For one thread, except that
 * any may close it.
 */
public interface Database extends AutoCloseable {
  /** Takes the rows of a copy, with a cell for each kept column. */
  interface RowConsumer {
    void accept(byte[][] cells) throws IOException;
  }

  /** Reads tables one after another, each as it was at one position. */
  interface Snapshot extends AutoCloseable {
    /** The table that is held has every transaction that committed before this, and no other. */
    long position();

    /**
     * The table's shape, which it keeps until the next table is held. Empty if a statement has
     * altered or dropped it meanwhile, or keeps it locked.
     */
    Optional<Shape> hold(TableName table) throws SQLException;

    void read(TableName table, Shape shape, RowConsumer rows) throws SQLException, IOException;

    @Override
    void close() throws SQLException;
  }

  /** Tells apart this database from all others, whatever its address. */
  String identity() throws SQLException;

  /** The settings and privileges that are wrong, each with the statement that mends it. */
  List<String> problems() throws SQLException;

  /** The chosen tables as they are now. */
  Map<TableName, SourceTable> tables() throws SQLException;

  /** Keeps other jobs from replicating to the same warehouse. False if one is. */
  boolean tryLock() throws SQLException;

  /** What replication creates in the database; empty if nothing. */
  List<String> footprint();

  /** Removes the {@link #footprint}. */
  void remove() throws SQLException;

  /**
   * Whether the log still has all changes from a position on.
   *
   * @param witness what {@link #witnessOf} gave for it
   */
  boolean hasLogFrom(long position, String witness) throws SQLException, IOException;

  /**
   * Tells a position that this connection has reached from the same in a log that has been reset;
   * empty if nothing does. Any thread may ask.
   */
  default String witnessOf(long position) {
    return "";
  }

  /** Has the database keep its log from now on, and returns that position. */
  long startLog() throws SQLException, IOException;

  /**
   * Has the log carry the changes of exactly the tables that have no obstacle, and returns whether
   * it did not before.
   */
  boolean publish(Collection<SourceTable> tables) throws SQLException;

  /** A position that follows all transactions so far, and that the log will soon pass. */
  long now() throws SQLException;

  Snapshot snapshot() throws SQLException;

  ChangeLog follow(long position) throws SQLException, IOException;

  @Override
  void close();
}
