package io.lake.replicate.database;

import io.lake.replicate.model.Shape;
import io.lake.replicate.model.TableName;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A database's log, read from a position on. */
public interface ChangeLog extends AutoCloseable {
  /** Takes committed transactions, whole and in order. Tables are named by their shapes' ids. */
  interface Listener {
    /** Starts a transaction, which a table has if its position is greater than this. */
    void begin(long position) throws IOException, SQLException;

    /**
     * The shape in which a table's next change is to be given; null to pass over it.
     *
     * @param signature null if the log does not state it
     */
    @Nullable Shape expect(String table, @Nullable List<String> signature)
        throws IOException, SQLException;

    /**
     * Takes a change, with a cell for each of the shape's columns.
     *
     * @param before null in an insert, and may be in an update that keeps its key
     * @param after null in a delete
     */
    void change(String table, byte @Nullable [][] before, byte @Nullable [][] after)
        throws IOException;

    void truncate(String table) throws IOException;

    /** Says that a statement has done just this to a table's columns. */
    void alter(String table, Map<String, String> renames, Set<String> added, Set<String> dropped)
        throws IOException, SQLException;

    /** Says that the log does not tell what a statement has done to the tables that pass a test. */
    void lose(Predicate<TableName> tables, String reason) throws IOException;

    /**
     * Says that the log has been read up to a position between two transactions.
     *
     * @param time in epoch milliseconds
     */
    void reach(long position, long time) throws IOException, SQLException;
  }

  /** Gives the listener the next event, and returns false if there is none yet. */
  boolean read(Listener listener) throws IOException, SQLException;

  /** Lets the database forget its log before a position. It is also a sign of life. */
  void confirm(long position) throws SQLException;

  @Override
  void close() throws IOException, SQLException;
}
