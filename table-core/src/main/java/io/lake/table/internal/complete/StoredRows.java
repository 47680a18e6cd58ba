package io.lake.table.internal.complete;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.scan.GroupRead;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a writer's keys have now, and the schema that they are in. It fetches them from the
 * table by file group, and is told of those that the writer writes. Not thread-safe.
 */
public final class StoredRows implements AutoCloseable {
  /** A group is read whole once it has been searched for so many keys, one at a time. */
  private static final int SEARCHES_PER_GROUP = 8;

  /** Cleaning, merging and erasure delete files that a later state of the table does not name. */
  private static final int ATTEMPTS = 4;

  private final Storage storage;
  private final InstantWriter writer;
  private final Supplier<CacheMemory> memory;
  private final Map<FileGroupId, Integer> searches = new HashMap<>();
  private TableDefinition table;
  private IntPredicate shards = shard -> true;
  private InstantTime instant = InstantTime.ZERO;
  private @Nullable RecentRows recent;
  private boolean readable;

  /** A state of the table in this schema, which has every row that is not recent. */
  private @Nullable TableState state;

  /**
   * @param memoryBytes the heap for rows; 0 for a share
   */
  public StoredRows(
      Storage storage,
      TableDefinition table,
      InstantWriter writer,
      long memoryBytes,
      Path spillDirectory) {
    this.storage = storage;
    this.table = table;
    this.writer = writer;
    CacheMemory.Budget budget = CacheMemory.Budget.of(memoryBytes);
    this.memory = () -> new CacheMemory(budget, spillDirectory);
  }

  /** With the newest schema that this writer knows of. */
  public TableDefinition table() {
    return table;
  }

  /** Has the writer go over to the table's present schema. */
  public void followSchema() throws IOException {
    state = null;
    TableState unused = readState();
  }

  /** Starts to note the rows that are written. */
  public void remember(IntPredicate ownShards) {
    shards = ownShards;
    if (recent == null) {
      recent = new RecentRows(memory, table.schema(), instant);
    }
  }

  /**
   * Says that the table has all that was written before {@link #remember}, so that any row can be
   * found.
   */
  public void makeReadable() {
    state = null;
    readable = true;
  }

  public boolean isReadable() {
    return readable;
  }

  /**
   * Starts an instant.
   *
   * @param publishedBefore the table has the rows of all earlier instants
   */
  public void begin(InstantTime next, InstantTime publishedBefore) {
    instant = next;
    if (recent != null && recent.begin(next, publishedBefore)) {
      state = null;
      searches.clear();
    }
  }

  void written(Change row) throws IOException {
    if (recent != null) {
      recent.put(row.hashHigh(), row.hashLow(), row.row());
    }
  }

  /**
   * The row of a key that is live in a group, valid until the next call. The schema may change
   * meanwhile.
   */
  Bytes get(Change key, FileGroupId group) throws IOException {
    RecentRows rows = requireNonNull(recent);
    Bytes row = rows.get(key);
    if (row == null) {
      boolean whole = searches.merge(group, 1, Integer::sum) > SEARCHES_PER_GROUP;
      fetch(group, whole ? Selection.ALL : Selection.of(List.of(key.key())), rows);
      row = rows.get(key);
    }
    if (row == null) {
      throw new IOException(
          "Table %s: the index has the key %s in file group %s, but its files do not. Run `lake verify`."
              .formatted(storage.location(), Text.quote(key.key().toString()), group));
    }
    return row;
  }

  /** Forgets all rows, until {@link #remember} is called again. */
  @Override
  public void close() {
    if (recent != null) {
      recent.close();
    }
    recent = null;
    state = null;
    readable = false;
    searches.clear();
  }

  private void fetch(FileGroupId group, Selection selection, RecentRows rows) throws IOException {
    for (int attempt = 1; ; attempt++) {
      TableState known = state != null ? state : readState();
      state = known;
      HiddenLogs waiting = known.waitingLogs().byGroup().getOrDefault(group, HiddenLogs.NONE);
      FileSlice slice =
          waiting.onTopOf(List.of(known.sliceAsOf(group, known.mark(Edit.Mark.LAST_TIME)))).get(0);
      try (RowCursor stored =
          GroupRead.openRows(waiting.within(storage), table, slice, selection)) {
        while (stored.next()) {
          KeyHash key = table.identityOf(stored.key(), group.partition());
          if (shards.test(key.shard()) && !rows.has(key)) {
            rows.put(key.high(), key.low(), stored.row());
          }
        }
        return;
      } catch (NoSuchFileException | DamagedFileException e) {
        state = null;
        if (attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  /**
   * Its files may have only its own schema's columns, so the writer has to take that schema first.
   */
  private TableState readState() throws IOException {
    TableState now = Journal.read(storage).orElseThrow().state();
    Schema schema = now.schema().orElse(table.schema());
    if (!schema.equals(table.schema())) {
      table = table.withSchema(schema);
      writer.changeSchema(table);
      if (recent != null) {
        recent.changeSchema(schema);
      }
    }
    return now;
  }
}
