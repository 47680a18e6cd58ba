package io.lake.table.internal.scan;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.merge.KeySearch;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.records.RecordColumns;
import io.lake.table.internal.scan.GroupsCursor.Side;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Reads a split: its rows, and then its deletes. No key comes twice from one file group, and a key
 * that has moved to another group comes as a row and never as a delete.
 *
 * <p>The row of a delete is a datum of {@link Schemas#allNullable}. It holds the key columns, and
 * the partition columns if keys are unique only within a partition. All other columns are null. A
 * split with {@link ScanSplit#former} rows may give those first, and whole rows as deletes.
 */
public final class SplitReader implements RowCursor {
  private enum Phase {
    START,
    FORMER,
    ROWS,
    DELETES
  }

  private interface DeletedRow {
    Bytes get() throws IOException;
  }

  private final Storage storage;
  private final ScanSplit split;
  private final Schema readSchema;
  private final long memoryBytes;
  private final byte @Nullable [] after;
  private final byte @Nullable [] formerThrough;
  private Phase phase = Phase.START;
  private GroupsCursor cursor;

  /** Gives the row of the current delete. */
  private DeletedRow deletedRow = Bytes::new;

  /**
   * Creates a reader that opens no file until it is read.
   *
   * @param memoryBytes as for {@link SliceReader}; it has no effect on the rows or their order
   */
  public SplitReader(Storage storage, ScanSplit split, Schema readSchema, long memoryBytes) {
    this.storage = storage;
    this.split = split;
    this.readSchema = readSchema;
    this.memoryBytes = memoryBytes;
    this.after = digits(split.after());
    this.formerThrough = split.former() == null ? null : digits(split.former().through());
    this.cursor = changedRows();
  }

  /**
   * The same rows in the same order, but faster. Empty unless the split takes rows of one file
   * group as they are stored, whenever they were written.
   */
  public static Optional<ColumnBatches> openBatches(
      Storage storage, ScanSplit split, Schema readSchema, long memoryBytes) throws IOException {
    if (split.groups().size() != 1
        || split.after() != null
        || split.deletes() != null
        || split.spelling() != null
        || split.keyColumn() != null
        || split.groups().get(0).fills(readSchema)) {
      return Optional.empty();
    }
    GroupRead read = split.groups().get(0);
    Schema stored = read.schemaFor(readSchema);
    return Optional.of(
        new RecordColumns(
            SliceReader.openBatches(
                storage, read.slice(), stored, split.rules(), Selections.of(split), memoryBytes),
            stored));
  }

  @Override
  public boolean next() throws IOException {
    do {
      while (phase != Phase.START && cursor.next()) {
        if (isWanted()) {
          return true;
        }
      }
    } while (beginNextPhase());
    return false;
  }

  @Override
  public boolean isDelete() {
    return phase == Phase.DELETES;
  }

  /** Whether this is a row as it was before the change to its key that will follow. */
  @Override
  public boolean isFormer() {
    return phase == Phase.FORMER;
  }

  @Override
  public Bytes key() throws IOException {
    return cursor.key();
  }

  @Override
  public Bytes logPosition() throws IOException {
    return isDelete() ? Bytes.NONE : cursor.logPosition();
  }

  @Override
  public Bytes commitTime() throws IOException {
    return !isDelete() || cursor.isDelete()
        ? cursor.commitTime()
        : Bytes.utf8(requireNonNull(split.deletes()).time().text());
  }

  @Override
  public Bytes row() throws IOException {
    return isDelete() ? deletedRow.get() : cursor.row();
  }

  /** The path of the partition that the row is in, or was deleted from. */
  public String partition() {
    return cursor.group().slice().group().partition();
  }

  @Override
  public void close() throws IOException {
    cursor.close();
  }

  private boolean isWanted() throws IOException {
    if (phase == Phase.ROWS) {
      return after == null || cursor.commitTime().compare(after) > 0;
    }
    return phase == Phase.DELETES
        || cursor.commitTime().compare(requireNonNull(formerThrough)) <= 0;
  }

  private boolean beginNextPhase() throws IOException {
    if (phase == Phase.START && formerThrough != null) {
      Schema noColumns = Schemas.project(readSchema, List.of());
      cursor =
          GroupsCursor.former(
              storage,
              split,
              readSchema,
              () -> new SplitReader(storage, split.withFormer(null), noColumns, memoryBytes / 2),
              memoryBytes);
      phase = Phase.FORMER;
      return true;
    }
    if (phase == Phase.START || phase == Phase.FORMER) {
      cursor.close();
      cursor = changedRows();
      phase = Phase.ROWS;
      return true;
    }
    return phase == Phase.ROWS && beginDeletes();
  }

  private boolean beginDeletes() throws IOException {
    ScanSplit.Deletes deletes = split.deletes();
    if (deletes == null
        || !(cursor.sawDelete()
            || split.groups().stream().anyMatch(read -> read.before() != null))) {
      return false;
    }
    BitSet deleted =
        KeySearch.missing(() -> keys(Side.MAYBE_DELETED), () -> keys(Side.AFTER), memoryBytes / 2);
    if (split.former() != null && split.former().inDeletes()) {
      cursor =
          GroupsCursor.former(
              storage,
              split,
              readSchema,
              () -> keys(Side.MAYBE_DELETED).only(deleted),
              memoryBytes);
      Projection toDelete = new Projection(readSchema, Schemas.allNullable(readSchema));
      deletedRow = () -> toDelete.apply(cursor.row());
    } else {
      cursor = keys(Side.MAYBE_DELETED).only(deleted);
      DeletedRows rows = new DeletedRows(deletes, readSchema);
      deletedRow = () -> rowOfKey(rows);
    }
    phase = Phase.DELETES;
    return true;
  }

  private Bytes rowOfKey(DeletedRows rows) throws IOException {
    try {
      return rows.rowOf(cursor.key(), partition());
    } catch (MalformedDataException e) {
      throw new LakeException(
          "Table %s: a deleted row cannot be reported, as %s. Read the changes without deletes."
              .formatted(storage.location(), e.getMessage()),
          e);
    }
  }

  private GroupsCursor changedRows() {
    return new GroupsCursor(storage, split, Side.AFTER, readSchema, memoryBytes);
  }

  private static byte @Nullable [] digits(@Nullable InstantTime time) {
    return time == null ? null : time.text().getBytes(US_ASCII);
  }

  private GroupsCursor keys(Side side) {
    return new GroupsCursor(
        storage, split, side, Schemas.project(readSchema, List.of()), memoryBytes / 2);
  }
}
