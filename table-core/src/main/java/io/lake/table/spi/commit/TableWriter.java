package io.lake.table.spi.commit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.lake.LakeException;
import io.lake.table.internal.complete.RowCompleter;
import io.lake.table.internal.complete.StoredRows;
import io.lake.table.internal.journal.Fields;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.Tally;
import io.lake.table.internal.request.RowFile;
import io.lake.table.internal.session.LaterChanges;
import io.lake.table.internal.session.StatementOrder;
import io.lake.table.internal.session.TableKeys;
import io.lake.table.internal.tombstone.ErasedKeys;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.LogGatherer;
import io.lake.table.internal.write.LogPart;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import io.lake.table.spi.write.StoredKeys;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** One task's writing to one table. What it stages goes to the job's {@link CommitLedger}. */
public final class TableWriter implements Closeable {
  /** What a writer must do about a statement that someone has sent to its job. */
  public static final class Order implements Serializable {
    private static final long serialVersionUID = 1L;

    final StatementOrder order;

    Order(StatementOrder order) {
      this.order = order;
    }

    /**
     * Whether the statement goes into the open instant. If not, it is announced for a later one.
     */
    public boolean applies() {
      return order.applies();
    }

    public Intent intent() {
      return order.intent();
    }

    /**
     * Whether the statement has read the table, and so must leave alone the keys that have changed
     * since.
     */
    public boolean reads() {
      return order.seen() != null;
    }

    /**
     * Whether the statement is refused if the stream has changed one of its keys by building on the
     * stored row.
     */
    public boolean needsVote() {
      return order.needsVote();
    }

    /** Whether any of the stream's rows may do so, and not just those that have kept values. */
    public boolean streamMerges() {
      return order.streamMerges();
    }

    /** Tests whether the statement overwrites a partition. */
    public Predicate<String> overwrites(TableDefinition table) {
      Intent.Overwrite overwrite = intent().overwrite();
      return overwrite == null
          ? partition -> false
          : new PartitionPaths(table)
              .having(overwrite.partition())
              .and(
                  partition ->
                      !overwrite.sparesUnwritten(table) || order.partitions().contains(partition));
    }

    /** True for exactly one of the job's writers. */
    public boolean isLeader(int writer) {
      return order.leader() == writer;
    }

    /** No fewer than the statement's changes in some shards. */
    public long rowsIn(int firstShard, int lastShard) {
      return order.files().stream()
          .filter(file -> file.mayHold(firstShard, lastShard))
          .mapToLong(RowFile::rows)
          .sum();
    }
  }

  /**
   * What holds for the rows between two barriers.
   *
   * @param publishedBefore the table has the rows of all earlier instants
   * @param schemaChanges how often the schema has changed in the session
   * @param slowDown whether a copy-on-write table's merges are so far behind that writers should
   *     slow down
   */
  public record Interval(
      InstantTime instant, InstantTime publishedBefore, int schemaChanges, boolean slowDown)
      implements Serializable {}

  /**
   * Sets aside, or refuses, a row that cannot be completed. It gets the values that the row has.
   */
  public interface Rejections {
    void reject(Map<String, @Nullable Object> values, Change change, LakeException reason)
        throws IOException;
  }

  /** Takes changes that are valid during the call. It may reorder the array. */
  public interface Changes {
    void accept(Change[] changes, int count) throws Exception;
  }

  /** Takes an erased key's row out of the table. */
  public interface Remover {
    /**
     * Returns the ordering value that the key had, valid until the next call; null if it had none.
     */
    @Nullable Bytes remove(Change key) throws Exception;
  }

  private final Storage storage;
  private final long epoch;
  private final String writeToken;
  private final WriteBuffers buffers;
  private final InstantWriter rows;
  private final StoredRows stored;
  private Tally tally = new Tally(Map.of());
  private boolean alwaysCommits;
  private int schemaChanges;

  /** Whether the job's own rows need stored ones. */
  private boolean completes;

  /**
   * @param epoch that of the table's {@link CommitSession}
   * @param writeToken three numbers joined by {@code -}, which no other task of the job has
   * @param bufferBytes the memory for files that are being filled or written; 0 for a share of the
   *     heap
   * @param spillDirectory a local directory for the rows of small files that do not fit in that
   */
  public TableWriter(
      Storage storage,
      TableDefinition table,
      long epoch,
      String writeToken,
      long bufferBytes,
      Path spillDirectory)
      throws IOException {
    // The buffers come last, as nobody would release them if reading failed or was interrupted.
    this(
        storage,
        table,
        epoch,
        writeToken,
        erasedKeysOf(storage),
        new WriteBuffers(bufferBytes, spillDirectory));
  }

  /** A writer of another table, for the same thread, that shares the other writer's memory. */
  public TableWriter(Storage storage, TableDefinition table, long epoch, TableWriter other)
      throws IOException {
    this(storage, table, epoch, other.writeToken, erasedKeysOf(storage), other.buffers);
  }

  private TableWriter(
      Storage storage,
      TableDefinition table,
      long epoch,
      String writeToken,
      ErasedKeys erased,
      WriteBuffers buffers) {
    this.storage = storage;
    this.epoch = epoch;
    this.writeToken = writeToken;
    this.buffers = buffers;
    this.rows = new InstantWriter(storage, table, Staging.directoryOf(epoch), writeToken, buffers);
    rows.keepOut(erased);
    this.stored =
        new StoredRows(storage, table, rows, buffers.givenBudget(), buffers.spillDirectory());
  }

  private static ErasedKeys erasedKeysOf(Storage storage) throws IOException {
    return ErasedKeys.read(
        storage,
        Journal.read(storage).map(journal -> journal.state().erasures()).orElse(List.of()));
  }

  /** Work that only records how far the inputs were read by the end of an instant. */
  public static byte[] positions(long epoch, InstantTime instant, Map<String, String> positions) {
    return PendingWork.ofPositions(epoch, instant, positions).toBytes();
  }

  public RowWriter rows() {
    return rows;
  }

  /**
   * What makes whole rows of the job's upserts. Ask before the first instant, and later only if the
   * intent has partial rows.
   *
   * @param schema that of the upserts: the table's as the job was planned, or a part of it
   * @param shards those whose keys this writer has
   */
  public RowWriter.Completer completer(
      Schema schema, Intent intent, IntPredicate shards, Rejections rejections) throws IOException {
    stored.followSchema();
    RowCompleter completer = new RowCompleter(stored, schema, intent, rejections::reject);
    completes =
        !stored.table().isAppendOnly()
            && (completer.lacksColumns()
                || ColumnRule.mergesRows(stored.table().schema())
                || intent.has(Intent.Trait.PARTIAL_ROWS)
                || intent.has(Intent.Trait.ADDS_COLUMNS)
                || intent.has(Intent.Trait.CHANGE_EVENTS));
    if (completes) {
      stored.remember(shards);
      stored.makeReadable();
    }
    return completer;
  }

  /**
   * Has each commit record what has become of its changes, from running totals by the name of the
   * outcome.
   */
  public void count(Map<String, LongSupplier> totals, Intent intent) {
    tally = new Tally(totals);
    // Such a source's positions are committed, whatever becomes of its rows.
    alwaysCommits = intent.input() != null;
  }

  /** Begins the instant of an interval, in the table's present schema. */
  public void begin(Interval interval) throws IOException {
    if (interval.schemaChanges() != schemaChanges) {
      schemaChanges = interval.schemaChanges();
      stored.followSchema();
    }
    stored.begin(interval.instant(), interval.publishedBefore());
    rows.begin(interval.instant());
  }

  /** Prepares for a statement that is announced. */
  public void expect(Order order, IntPredicate shards) {
    if (order.order.completes()) {
      stored.remember(shards);
    }
  }

  /** What makes whole rows of a statement's upserts, until {@link #endStatement}. */
  public RowWriter.Completer beginStatement(Order order, Rejections rejections) throws IOException {
    stored.followSchema();
    if (order.order.completes()) {
      stored.makeReadable();
    }
    return new RowCompleter(
        stored, Schemas.parseRecord(order.order.schema()), order.intent(), rejections::reject);
  }

  /**
   * Goes back to the job's own rows.
   *
   * @param stream the job's own, which must from now on keep what the statement has put into
   *     columns that it lacks
   */
  public void endStatement(RowWriter.Completer stream) {
    completes |= stored.isReadable() && stream.lacksColumns();
    if (!completes) {
      stored.close();
    }
  }

  /** The keys that the table has now. */
  public StoredKeys storedKeys() throws IOException {
    return TableKeys.of(storage, stored.table());
  }

  /**
   * From now on, the small logs of groups that other tasks write to as well are not staged here.
   * They must reach {@link SmallLogs}, which finishes each instant after this writer has.
   */
  public void handOnSmallLogs(Predicate<FileGroupId> shared, Consumer<byte[]> out) {
    rows.gatherSmallLogs(shared, part -> out.accept(SmallLogs.encode(epoch, part)));
  }

  /** Gives a statement's changes in some shards, those of each key in order. */
  public void readStatement(Order order, int firstShard, int lastShard, Changes changes)
      throws Exception {
    for (RowFile file : order.order.files()) {
      if (file.mayHold(firstShard, lastShard)) {
        file.read(storage, firstShard, lastShard, changes::accept);
      }
    }
  }

  /**
   * Gives the keys of some groups that have had a change published since a statement read the
   * table.
   */
  public void readChangedKeys(Order order, Predicate<FileGroupId> groups, Consumer<KeyHash> keys)
      throws IOException {
    changesSince(order).readKeys(groups, keys);
  }

  /**
   * The ordering values that such a statement saw for some record keys, by their hashes in the
   * index.
   */
  public Map<KeyHash, byte[]> orderingValuesSeen(
      Order order, Predicate<FileGroupId> groups, List<Bytes> keys) throws IOException {
    return changesSince(order).orderingValuesSeen(groups, keys);
  }

  private LaterChanges changesSince(Order order) throws IOException {
    return new LaterChanges(storage, stored.table(), requireNonNull(order.order.seen()));
  }

  /**
   * Carries out a statement that {@link Intent#changesErasures changes erasures}. Every writer
   * learns all of it, as a row that is set aside can reach any.
   *
   * @param shards those that this writer removes and records, and no other does
   */
  public void applyErasure(Order order, IntPredicate shards, Remover remover) throws Exception {
    boolean readmits = order.intent().kind() == Intent.Kind.READMIT;
    readStatement(
        order,
        0,
        KeyHash.SHARDS - 1,
        (changes, count) -> {
          for (int i = 0; i < count; i++) {
            Change key = changes[i];
            boolean own = shards.test(key.hash().shard());
            Bytes bound = own && !readmits ? remover.remove(key) : null;
            if (!key.isUnordered() && (bound == null || bound.compare(key.ordering().copy()) < 0)) {
              bound = key.ordering();
            }
            ErasedKeys.Kind kind =
                readmits ? ErasedKeys.Kind.READMITTED : ErasedKeys.Kind.erasing(bound);
            rows.erase(kind, key, requireNonNullElse(bound, Bytes.NONE), own);
          }
        });
  }

  /**
   * Work which records that the open instant holds a statement. The order's leader must send it.
   */
  public byte[] receipt(Order order) {
    return positions(epoch, rows.instant(), order.order.receipt());
  }

  /** Ends the instant, waits until its files are durable, and returns them if there are any. */
  public Optional<byte[]> finish() throws IOException {
    StagedWork work = rows.finish();
    Map<String, Long> counts = tally.take(alwaysCommits || !work.isEmpty());
    return work.isEmpty() && counts.isEmpty()
        ? Optional.empty()
        : Optional.of(new PendingWork(epoch, work, Map.of(), counts).toBytes());
  }

  /** Abandons an unfinished instant. */
  @Override
  public void close() {
    stored.close();
    rows.close();
  }

  /**
   * Joins the small logs that several {@link TableWriter writers} hand on into one file for each
   * file group. It must get all logs of a group, and each writer's in order. Not thread-safe.
   */
  public static final class SmallLogs implements Closeable {
    private static final long DEFAULT_BYTES = 64 << 20;

    private final LogGatherer gatherer;
    private final Map<InstantTime, Long> epochs = new HashMap<>();

    /** Takes a token as a {@link TableWriter} does, and a budget that is 64 MB if it is 0. */
    public SmallLogs(Storage storage, String writeToken, long bufferBytes) {
      gatherer =
          new LogGatherer(storage, writeToken, bufferBytes > 0 ? bufferBytes : DEFAULT_BYTES);
    }

    /** The hash of a log's file group, by which to route it. */
    public static long groupHashOf(byte[] log) {
      return new DatumInput().reset(Bytes.of(log)).readFixedLong();
    }

    private static byte[] encode(long epoch, LogPart part) {
      DatumOutput out = new DatumOutput(part.blocks().length + 512);
      out.writeFixedLong(KeyHash.of(Bytes.utf8(part.group().toString())).low());
      out.writeLong(epoch);
      out.writeString(part.group().toString());
      Fields.writeTime(out, part.instant());
      out.writeLong(part.version());
      out.writeLong(part.inserts());
      out.writeLong(part.updates());
      out.writeLong(part.deletes());
      out.writeBytes(Bytes.of(part.blocks()));
      return out.toByteArray();
    }

    public void add(byte[] log) throws IOException {
      DatumInput in = new DatumInput().reset(Bytes.of(log));
      in.skip(Long.BYTES);
      long epoch = in.readLong();
      LogPart part =
          new LogPart(
              FileGroupId.parse(in.readString()),
              Fields.readTime(in),
              in.readInt(),
              in.readLong(),
              in.readLong(),
              in.readLong(),
              in.readBytes(new Bytes()).copy());
      epochs.put(part.instant(), epoch);
      gatherer.add(part, Staging.directoryOf(epoch));
    }

    /**
     * Ends the instants of all logs so far, and returns their work for the {@link CommitLedger}.
     */
    public List<byte[]> finish() throws IOException {
      return gatherer.finish().stream()
          .map(
              work ->
                  new PendingWork(requireNonNull(epochs.remove(work.instant())), work).toBytes())
          .toList();
    }

    @Override
    public void close() {
      gatherer.close();
    }
  }
}
