package io.lake.table.spi.request;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.Positions;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.key.PathRules;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.SchemaCommits;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.request.Commands;
import io.lake.table.internal.request.Sender;
import io.lake.table.internal.request.StatementSender;
import io.lake.table.internal.session.LaterChanges;
import io.lake.table.internal.session.TableKeys;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.write.BadRowFile;
import io.lake.table.internal.write.BadRowFiles;
import io.lake.table.internal.write.BadRowLine;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.Closeable;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Table operations for SQL statements and commands, which run outside a writing job. */
public final class Tables {
  /** The file that makes a directory a table. */
  public static final String PROPERTIES = TableProperties.PATH;

  public static final String TIMELINE = TableProperties.TIMELINE;

  /** Where the rows are that were set aside. */
  public static final String BAD_ROWS = BadRowFile.DIRECTORY;

  /** Part of each refusal of a plan that another change of columns has come before. */
  public static final String SCHEMA_OVERTAKEN = SchemaCommits.OVERTAKEN;

  private Tables() {}

  /** Keeps writers away from a table until it is closed. */
  public static final class Lock implements Closeable {
    private final TableOwner owner;

    private Lock(TableOwner owner) {
      this.owner = owner;
    }

    /** Whether the table still has exactly the rows that were read. */
    public boolean isAsRead(Intent.Basis basis) throws IOException {
      return owner.isAsRead(basis);
    }

    @Override
    public void close() {
      owner.close();
    }
  }

  /** Refuses a path that its store would refuse, or that leaves no room for the table's files. */
  public static void checkPath(TableLocation table) {
    PathRules unused = PathRules.of(table);
  }

  public static boolean exists(Storage storage) throws IOException {
    return TableProperties.read(storage).isPresent();
  }

  /** Empty if there is no table, or if Lake has neither made nor adopted it. */
  public static Optional<String> idOf(Storage storage) throws IOException {
    return TableProperties.read(storage).map(TableProperties::tableId);
  }

  /** Whether Lake has made or adopted the table, which must exist. */
  public static boolean isLakesOwn(Storage storage) throws IOException {
    return TableProperties.require(storage).tableId() != null;
  }

  public static boolean isWritable(Storage storage) throws IOException {
    return WriteAccess.obstacle(TableProperties.require(storage)) == null;
  }

  /** A table's definition with this schema, as one that Hudi made may state none of its own. */
  public static Optional<TableDefinition> definitionWith(Storage storage, Supplier<Schema> schema)
      throws IOException {
    return TableProperties.read(storage).map(properties -> properties.definition(schema.get()));
  }

  /** The definition that a writer will find. Refuses a table that Lake could damage. */
  public static Optional<TableDefinition> definitionToWrite(Storage storage) throws IOException {
    TableProperties properties = TableProperties.read(storage).orElse(null);
    if (properties == null) {
      return Optional.empty();
    }
    WriteAccess.checkProperties(storage, properties);
    Optional<Schema> newest = Journal.read(storage).flatMap(journal -> journal.state().schema());
    return Optional.of(newest.map(properties::definition).orElseGet(properties::definition));
  }

  /** The newest schema of a table that Lake has made or adopted. */
  public static Optional<Schema> schemaOf(Storage storage) throws IOException {
    Optional<Schema> committed = Journal.read(storage).flatMap(journal -> journal.state().schema());
    return committed.isPresent()
        ? committed
        : TableProperties.read(storage)
            .filter(properties -> properties.tableId() != null)
            .flatMap(TableProperties::createSchema);
  }

  /**
   * The paths of the files of rows that were set aside, oldest first. Each name starts with its
   * commit's instant.
   */
  public static List<String> badRowFiles(Storage storage) throws IOException {
    return BadRowFiles.list(storage);
  }

  /** The lines of JSON in one of those. */
  public static List<String> badRowsIn(Storage storage, String path) throws IOException {
    return BadRowFiles.linesOf(storage, path);
  }

  /** Takes lines out of those files, given by path. */
  public static void dropBadRows(Storage storage, Map<String, Set<String>> lines)
      throws IOException {
    new Commands(storage, Clock.systemUTC()).dropBadRows(lines);
  }

  /** The record key in such a line, if it has a valid one. */
  public static Optional<String> keyOfBadRow(TableDefinition table, String line) {
    return Optional.ofNullable(new BadRowLine(table, line).recordKey()).map(Bytes::toString);
  }

  /** As {@link LaterChanges#tracesOf}, from the files that were written after a time. */
  public static Map<String, InstantTime> tracesOfKeys(
      Storage storage, TableDefinition table, InstantTime after, Set<String> keys)
      throws IOException {
    return new LaterChanges(storage, table, after).tracesOf(keys);
  }

  /**
   * The log positions of the deletes of some bad rows' keys, by line.
   *
   * @param deletedAt for each line, the time before which no delete counts
   */
  public static Map<String, byte[]> positionsOfDeletes(
      Storage storage, TableDefinition table, Map<String, InstantTime> deletedAt)
      throws IOException {
    Map<KeyHash, List<String>> lines = new HashMap<>();
    for (String line : deletedAt.keySet()) {
      KeyHash key = new BadRowLine(table, line).identity();
      if (key != null) {
        lines.computeIfAbsent(key, unused -> new ArrayList<>()).add(line);
      }
    }
    Map<String, byte[]> positions = new HashMap<>();
    try {
      TableKeys.of(storage, table)
          .readTombstones(
              time -> !lines.isEmpty(),
              shard -> true,
              (time, entry) ->
                  lines.getOrDefault(entry.hash(), List.of()).stream()
                      .filter(line -> !time.isBefore(requireNonNull(deletedAt.get(line))))
                      .forEach(line -> positions.put(line, entry.logPosition().copy())));
    } catch (IOException | RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IOException(e);
    }
    return positions;
  }

  /** How far the table's inputs have been read, as its next owner will find it. */
  public static Map<String, String> positions(Storage storage) throws IOException {
    return Positions.read(storage);
  }

  /** The state in which a statement that starts now reads the table. */
  public static Intent.Basis basis(Storage storage) throws IOException {
    String id = idOf(storage).orElse("");
    TableState state = Journal.read(storage).map(Journal::state).orElseGet(TableState::new);
    return new Intent.Basis(
        id, state.mark(Edit.Mark.DATA_VERSION), state.waitingSince().isEmpty(), null);
  }

  /**
   * A job that owns a table and takes requests.
   *
   * @param lastTime every later commit has a later time
   */
  public record RunningJob(String name, InstantTime lastTime) {
    private static RunningJob of(TableState state) {
      return new RunningJob(state.owner().orElseThrow().holder().name(), state.visibleThrough());
    }
  }

  /** The job that seems to be running, by its lease. It changes nothing. */
  public static Optional<RunningJob> likelyJob(Storage storage) throws IOException {
    return Sender.stateBesideJob(storage, Clock.systemUTC()).map(RunningJob::of);
  }

  /** The job that is running, once it has answered. */
  public static Optional<RunningJob> runningJob(Storage storage) throws IOException {
    return Sender.ping(storage, Clock.systemUTC()).map(RunningJob::of);
  }

  /** The changes that a statement sends to the table's running job. */
  public static final class Statement implements Closeable {
    private final StatementSender sender;

    /**
     * @param id the same for every attempt of the statement, and for nothing else
     * @param table as the statement was planned. The table gains any columns that this has more
     * @param rows the schema of the changes
     * @param seen the table's last time when the statement began
     * @param saved what an earlier attempt's {@link #save} gave, to go on from there
     */
    public Statement(
        Storage storage,
        String id,
        TableDefinition table,
        Schema rows,
        Intent intent,
        InstantTime seen,
        byte @Nullable [] saved)
        throws IOException {
      alter(storage, table.schema());
      sender =
          new StatementSender(storage, id, table, rows, intent, seen, saved, Clock.systemUTC());
    }

    public void add(Bytes change) throws IOException {
      sender.add(change);
    }

    /** Says how far the statement has read one of its inputs. */
    public void move(String input, String position) {
      sender.move(input, position);
    }

    /** The state for a checkpoint. */
    public byte[] save() throws IOException {
      return sender.save();
    }

    /** Returns the number of changes, once readers see them. */
    public long commit() throws IOException {
      return sender.commit();
    }

    @Override
    public void close() throws IOException {
      sender.close();
    }
  }

  /** Creates an empty table that every reader can open. */
  public static void create(Storage storage, TableDefinition definition) throws IOException {
    WriteAccess.createIfAbsent(storage, definition);
    try (TableOwner owner = takeOver(storage, "CREATE TABLE")) {
      new Committer(owner).ensureFirstCommit();
    }
  }

  /**
   * Gives the table a schema that safe changes lead to, beside its job if one runs. It returns once
   * readers see that.
   */
  public static void alter(Storage storage, Schema schema) throws IOException {
    new Commands(storage, Clock.systemUTC()).alter(schema);
  }

  /**
   * Refuses a running job and fences a stalled one. Another writer's table cannot be locked, and is
   * only refused if a write is pending.
   */
  public static Optional<Lock> lock(Storage storage, String statement) throws IOException {
    TableProperties properties = TableProperties.require(storage);
    if (properties.tableId() != null) {
      return Optional.of(new Lock(takeOver(storage, statement)));
    }
    refusePendingWrite(storage, properties);
    return Optional.empty();
  }

  /** Takes a table from the job that has finished writing it, without waiting for its lease. */
  public static void release(Storage storage) throws IOException {
    Holder job = Journal.read(storage).orElseThrow().state().owner().orElseThrow().holder();
    TableOwner.takeOverForCommand(storage, job, Clock.systemUTC()).close();
  }

  private static TableOwner takeOver(Storage storage, String statement) throws IOException {
    return TableOwner.takeOverForCommand(
        storage,
        Holders.inThisProcess(UUID.randomUUID().toString(), "the statement " + statement),
        Clock.systemUTC());
  }

  private static void refusePendingWrite(Storage table, TableProperties properties)
      throws IOException {
    for (TimelineInstant instant :
        Timeline.load(table, properties.timelineDirectory()).instants()) {
      boolean changesRows =
          instant.action().writesFiles() && instant.action().completesAs() == instant.action();
      if (changesRows && !instant.isCompleted()) {
        throw new LakeException(
            "Table "
                + Text.quote(table.location())
                + " is being written by another writer, whose instant "
                + instant.time()
                + " is pending. Stop that writer, and have it finish or roll back the instant.");
      }
    }
  }
}
