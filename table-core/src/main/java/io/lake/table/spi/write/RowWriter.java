package io.lake.table.spi.write;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.Collection;
import java.util.Set;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Stages changes to one table, an instant at a time, where no reader sees them. The caller says
 * which file group a key lives in. Not thread-safe.
 */
public interface RowWriter {
  /** Makes whole rows, in the table's present columns, of the upserts of one job or statement. */
  interface Completer {
    /** For upserts that are such rows already. */
    Completer NONE = new Completer() {};

    /**
     * Takes upserts with this {@link Change#schemaNumber} too from now on.
     *
     * @param rows columns that the table has or has had
     */
    default void learn(int schemaNumber, Schema rows) throws IOException {}

    /** Whether an upsert has to be {@link #complete completed}. */
    default boolean takes(Change upsert) {
      return false;
    }

    /**
     * What an upsert makes of its key's row, valid until the next call: a whole row, a delete if it
     * takes back all that was left, or null if it changes nothing or is set aside. It has no log
     * position.
     *
     * @param group where the key is live; null if it is not
     * @param late whether the stored row has a greater ordering value
     */
    default @Nullable Change complete(Change upsert, @Nullable FileGroupId group, boolean late)
        throws IOException {
      return upsert;
    }

    /** The ids of this writer's columns that a change leaves as they are stored. */
    default Set<String> keptBy(Change change) {
      return Set.of();
    }

    /**
     * A live key's row with an older change's values in some columns, which a delete clears. Like
     * the result of {@link #complete}.
     *
     * @param columns their ids
     * @param doubted those of columns in which its values may be the older ones, so that it is a
     *     bad row unless they equal the stored ones
     */
    default @Nullable Change amend(
        Change older, FileGroupId group, Set<String> columns, Set<String> doubted)
        throws IOException {
      return null;
    }

    /** Whether the table has columns that the upserts know nothing of. */
    default boolean lacksColumns() {
      return false;
    }

    /**
     * The row that a live key would have if another writer's change had come before this one's last
     * row: the stored one, with that change's values in the columns that this writer lacks.
     *
     * @param earlier a whole row or a delete
     */
    default @Nullable Change putBefore(Change earlier, FileGroupId group) throws IOException {
      return null;
    }

    /** Must be told of every row that is written, since a later one may build on it. */
    default void written(Change row) throws IOException {}
  }

  /** Starts an instant, which must be later than the last so that no file name is used twice. */
  void begin(InstantTime instant);

  /** Whether an instant has begun and is not finished. */
  boolean isOpen();

  /** The instant being written. */
  InstantTime instant();

  /** Writes a row whose key is not live in the group. */
  void insert(FileGroupId group, Change change) throws IOException;

  /** Writes a row whose key is live in the group. */
  void update(FileGroupId group, Change change) throws IOException;

  /**
   * Adds a row to an append-only table, or takes a {@link Change#removal} from it. Returns false if
   * the row is erased, and so left out.
   */
  boolean append(Change change) throws IOException;

  /** Whether an erasure keeps this row, or this delete's key, out of the table. */
  boolean isErased(Change change);

  /** Removes the change's key from the group. */
  void delete(FileGroupId group, Change change) throws IOException;

  /** Records that the change's key is deleted, and that rows below the ordering value are stale. */
  void tombstone(Change change, Bytes ordering) throws IOException;

  /**
   * Keeps the line of JSON that stands for a row that the table cannot take. Returns false if the
   * row is erased, and so left out.
   */
  boolean setAside(Bytes line) throws IOException;

  /** Stages all the encoded retractions that the task holds as the instant ends, even if none. */
  void holdRetractions(Collection<byte[]> retractions) throws IOException;

  /** Starts to write all that is buffered, and does not wait. */
  void flush() throws IOException;
}
