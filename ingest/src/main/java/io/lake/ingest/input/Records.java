package io.lake.ingest.input;

import io.lake.table.spi.data.LogPosition;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** The records of one file, in order. */
public interface Records extends Closeable {

  /** The column that is true in a delete, for an input whose records say so themselves. */
  String DELETED = "_deleted";

  /** A record's part in an update. */
  enum Half {
    NONE,
    /** The row that is replaced. Positions do not count it. */
    OLD,
    /** The delete of the old key, which the row with the new key follows. */
    OLD_KEY,
    NEW
  }

  /**
   * What a database's change event says beside its rows.
   *
   * @param snapshot whether it only shows a row, and replaces none
   * @param hasMore whether a further record belongs to it
   * @param unsent the columns whose unchanged TOAST values the database did not send
   */
  record Event(
      @Nullable LogPosition position, boolean snapshot, boolean hasMore, List<String> unsent) {}

  /** Moves to the next record; false at the end. */
  boolean next() throws IOException;

  /** The same, but passes over the bad records that the run will set aside. */
  default boolean nextReadable(InputSettings settings) throws IOException {
    while (true) {
      try {
        return next();
      } catch (BadRecordException e) {
        if (!settings.setsBadRowsAside()) {
          throw e;
        }
      }
    }
  }

  /** The columns met so far. Only JSON adds to them after the file is opened. */
  List<String> columns();

  /** The current record's value, as {@link io.lake.ingest.value} describes. */
  @Nullable Object value(int column);

  /** Whether the current record mentions the column at all, if only as null. */
  default boolean has(int column) {
    return true;
  }

  default Half half() {
    return Half.NONE;
  }

  /** False for the new row of an update whose old row cannot be called back. */
  default boolean canSetAside() {
    return true;
  }

  /** The change event that the current record is a row of, if it is one. */
  default @Nullable Event event() {
    return null;
  }

  /** Whether the column's strings are bare text, which may stand for a number or a boolean. */
  default boolean isUntyped(int column) {
    return false;
  }

  /** Whether this character separates the values. */
  default boolean isSeparatedBy(char separator) {
    return false;
  }

  /** The type that the current record declares for the column, if it does so itself. */
  default @Nullable LogicalType type(int column) {
    return null;
  }

  /** Whether each record names its own columns, so that a later one may add some. */
  default boolean hasOpenColumns() {
    return false;
  }

  /** Whether the end of these records is the end of their input, as it is not for messages. */
  default boolean isWhole() {
    return true;
  }

  /** The types that the file declares, if its format has any. */
  default Optional<Schema> schema() {
    return Optional.empty();
  }

  /** What the user should know about how the file has been read so far. */
  default List<String> remarks() {
    return List.of();
  }

  /** The file and the current record's line or number, for messages. */
  String position();
}
