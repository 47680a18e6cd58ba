package io.lake.index.internal;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import io.lake.table.spi.write.StoredKeys;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes to the keys of a range of shards: drops those that are stale, and writes the rest
 * to the file group where each key lives. So the logs hold every key's changes in their true order,
 * and a key is live in one group.
 *
 * <p>Call {@link #restore} or {@link #load} once, then {@link #apply} while the writer has an
 * instant open, and {@link #snapshot} before each barrier. All but {@link #stats} is for the task's
 * thread, and may change the backend's current key. After an exception only {@link #close} is safe.
 */
public final class Upserter implements AutoCloseable {
  private final TableDefinition table;
  private final ShardRange owned;
  private final RowWriter writer;
  private final IndexStats stats = new IndexStats();
  private final FileGroups groups;
  private final KeyIndex index;
  private final boolean ordered;

  /** The least ordering value that the table can have. */
  private final Bytes lowest;

  private Intent intent;
  private RowWriter.Completer completer = RowWriter.Completer.NONE;
  private @Nullable WatchedKeys watched;
  private long adoptionEpoch = -1;
  private boolean started;
  private @Nullable InstantTime instant;
  private int tombstone;

  /**
   * @param storedPositions see {@link StoredKeys#hasLogPositions}
   * @param lastShard included
   * @param state keyed by {@link ShardKeys}; null in batch mode
   * @param writer remains the caller's to begin, finish and close
   * @param spillDirectory a local directory for the entries that do not fit in memory
   */
  public Upserter(
      TableDefinition table,
      IndexSettings settings,
      Intent intent,
      boolean storedPositions,
      int firstShard,
      int lastShard,
      @Nullable KeyedStateBackend<Integer> state,
      RowWriter writer,
      Path spillDirectory)
      throws Exception {
    this.table = table;
    this.owned = new ShardRange(firstShard, lastShard);
    this.writer = writer;
    groups = new FileGroups(owned, settings.targetGroupBytes());
    index =
        new KeyIndex(
            table,
            settings,
            storedPositions || intent.has(Intent.Trait.CHANGE_EVENTS),
            owned,
            state == null ? null : new KeyedStore(state),
            groups,
            stats,
            spillDirectory);
    this.intent = intent;
    ordered = table.orderingField() != null;
    lowest = Bytes.of(new byte[OrderingKind.of(table) == OrderingKind.NARROW ? Long.BYTES : 0]);
  }

  /**
   * Says which file groups the table has, before any change is applied.
   *
   * @param epoch that of the table's owner
   */
  public void prepare(StoredKeys stored, long epoch) {
    adoptionEpoch = stored.adoptionEpoch();
    groups.continueFrom(
        intent.overwrite() == null ? stored.groups().keySet() : List.of(),
        epoch,
        stored.adoptionEpoch());
  }

  /**
   * Starts from keyed state, which the caller knows to match the table, or from the table if the
   * state does not hold the whole index.
   */
  public void restore(StoredKeys stored) throws Exception {
    start();
    try {
      if (index.restore()) {
        return;
      }
    } catch (MalformedDataException e) {
      throw new LakeException(
          "Table "
              + Text.quote(table.name())
              + ": cannot restore the index from Flink's state: "
              + e.getMessage()
              + ". Start the job without this state, and the index is loaded from the table.",
          e);
    }
    fill(stored);
  }

  /**
   * Drops keyed state and starts from the table. An overwrite's rows compete with no tombstone.
   *
   * @param stored null if no stored key matters
   */
  public void load(@Nullable StoredKeys stored) throws Exception {
    start();
    fill(stored);
  }

  /** Returns false if the change is stale. */
  public boolean apply(Change change) throws Exception {
    return apply(change, seek(change));
  }

  /** Applies an update. If its old row is the stored one, it is not late, however low its value. */
  void update(Change before, Change after) throws Exception {
    int place = seek(after);
    if (ordered
        && Place.isLive(place)
        && !before.isUnordered()
        && index.compareOrdering(before.ordering()) == 0
        && orderInLog(after, place) == 0
        && !intent.has(Intent.Trait.INFERRED_BEFORE_IMAGES)) {

      write(after, place);
    } else {
      apply(after, place);
    }
  }

  /** The same for a partial row, whose old one has been taken back already, maybe with the key. */
  void updatePart(Bytes oldOrdering, Change after) throws Exception {
    int place = seek(after);
    if (place != Place.NONE
        && index.compareOrdering(oldOrdering) == 0
        && !intent.has(Intent.Trait.INFERRED_BEFORE_IMAGES)) {
      write(after, place);
    } else {
      apply(after, place);
    }
  }

  /** Whether {@link #apply} would put an upsert in the place of a row. It changes nothing. */
  public boolean replacesRow(Change change) throws Exception {
    int place = seek(change);
    return !change.isDelete()
        && Place.isLive(place)
        && !isOlder(change, place)
        && !isOverwritten(place);
  }

  /**
   * Whether {@link #apply} would give an upsert's key a row where it has none. It changes nothing.
   */
  boolean addsRow(Change upsert) throws Exception {
    int place = seek(upsert);
    return isOverwritten(place) || (!Place.isLive(place) && !isOlder(upsert, place));
  }

  /** Applies an event that arrived before its key's last change, and so loses where they tie. */
  void applyOvertaken(Change event) throws Exception {
    if (isOrderedByLog(event) || outranks(event)) {
      apply(event);
    } else {
      stats.stale.add(1);
    }
  }

  /** Whether it is known that an event comes before its key's last change, or after it. */
  boolean isOrderedByLog(Change event) throws Exception {
    return orderInLog(event, seek(event)) != 0;
  }

  /** Whether a key of these shards has a row with {@link KeptValues}. */
  boolean hasKeptValues(KeyHash key) throws Exception {
    return owned.contains(key.shard())
        && Place.isLive(index.seek(key.high(), key.low()))
        && LogPosition.isWrapped(index.logPosition());
  }

  /** Applies a retraction as a delete. It may be an earlier job's, so no UPDATE lets it win. */
  void retract(Change change) throws Exception {
    int place = seek(change);
    if (isOlder(change, place) && !isOverwritten(place)) {
      applyLate(change, place);
    } else {
      delete(change, place);
    }
  }

  /**
   * Applies a retraction from before an overwrite to the stored row. The index keeps its entry,
   * which unlike a tombstone makes none of the overwrite's rows stale.
   */
  void retractStored(Change change) throws Exception {
    int place = seek(change);
    if (Place.isLive(place) && !isOlder(change, place)) {
      writer.delete(groups.at(place).id, change);
      if (ordered) {
        writer.tombstone(change, change.isUnordered() ? index.ordering() : change.ordering());
      }
      stats.deleted.add(1);
    }
  }

  /** Makes it faster to apply the first changes of an array one by one. */
  public void prefetch(Change[] changes, int count) {
    index.prefetch(changes, count);
  }

  ShardRange owned() {
    return owned;
  }

  /** Applies changes by another intent from now on, and returns the one before. */
  Intent follow(Intent next) {
    Intent before = intent;
    intent = next;
    return before;
  }

  /** Has upserts completed by this from now on, and returns the one before. */
  public RowWriter.Completer completeWith(RowWriter.Completer next) {
    RowWriter.Completer before = completer;
    completer = next;
    return before;
  }

  /**
   * Applies a change as if it had come before the stream's last row of its key, which leaves it
   * only the columns that the stream lacks.
   */
  void applyBeforeStream(Change change, RowWriter.Completer stream) throws Exception {
    int place = seek(change);
    if (Place.isLive(place)) {
      FileGroupId group = groups.at(place).id;
      Change whole =
          !change.isDelete() && completer.takes(change)
              ? completer.complete(change, group, false)
              : change;
      Change row = whole == null ? null : stream.putBefore(whole, group);
      if (row != null) {
        upsert(withStoredPosition(row), place, KeyHash.shardOf(change.hashHigh()));
        return;
      }
    }
    stats.stale.add(1);
  }

  /** Marks from now on each of these keys that changes; null for none. */
  void report(@Nullable WatchedKeys keys) {
    watched = keys;
  }

  boolean owns(Change change) {
    return owned.contains(KeyHash.shardOf(change.hashHigh()));
  }

  /** Brings keyed state up to date with every change applied. */
  public void snapshot() throws Exception {
    index.snapshot();
  }

  /** Whether other subtasks may write to a group too. */
  public boolean shares(FileGroupId group) {
    ShardRange range = FileIds.rangeOf(group.fileId()).orElse(ShardRange.ALL);
    return range.overlap(owned) < range.size();
  }

  /** Whether the entries, and so those in keyed state, have log positions. */
  public boolean hasLogPositions() {
    return index.hasLogPositions();
  }

  public IndexStats stats() {
    return stats;
  }

  /** Gives the index's memory back to the other subtasks in this JVM. */
  @Override
  public void close() {
    index.release();
  }

  private void start() {
    if (started) {
      throw new IllegalStateException("The index is already restored or loaded.");
    }
    started = true;
  }

  private void fill(@Nullable StoredKeys stored) throws Exception {
    index.clearState();
    if (stored != null) {
      IndexLoader loader = new IndexLoader(stored, owned, index, groups);
      loader.loadRows(stats);
      if (intent.overwrite() == null) {
        loader.loadTombstones(ordered && !takesEvents() ? lowest : null);
      }
    }
    stats.loadProgress = 1;
  }

  private int seek(Change change) throws Exception {
    if (!started || !owns(change)) {
      throw new IllegalStateException(
          started
              ? "Shard " + KeyHash.shardOf(change.hashHigh()) + " is not in " + owned
              : "The index is neither restored nor loaded.");
    }
    if (!writer.instant().equals(instant)) {
      instant = writer.instant();
      tombstone = Place.tombstone(instant);
      index.advanceTo(instant);
    }
    return index.seek(change.hashHigh(), change.hashLow());
  }

  private boolean apply(Change change, int place) throws Exception {
    if (isOlder(change, place)
        && !intent.update()
        && !isOverwritten(place)
        && !(Place.isTombstone(place)
            && !change.isDelete()
            && orderInLog(change, place) == 0
            && (change.isCreation() || intent.has(Intent.Trait.RUNNING_RESULTS)))) {
      applyLate(change, place);
      return false;
    }
    write(change, place);
    return true;
  }

  private void applyLate(Change change, int place) throws Exception {
    if (!Place.isLive(place)) {
      stats.stale.add(1);
    } else if (takesEvents()) {
      amend(change, place);
    } else if (!change.isDelete() && completer.takes(change)) {
      // It may still count in a sum, or be the newest in columns that have their own order.
      merge(change, place, true);
    } else {
      stats.stale.add(1);
    }
  }

  /** Takes from a late event what is newer than the values that its key's row has kept. */
  private void amend(Change event, int place) throws Exception {
    if (LogPosition.isWrapped(index.logPosition())) {
      KeptValues kept = new KeptValues(index.logPosition());
      Set<String> unsent = completer.keptBy(event);
      Set<String> doubted = kept.inDoubt(event, unsent);
      Set<String> outdated = kept.yieldTo(event, unsent);
      Change row =
          outdated.isEmpty() && doubted.isEmpty()
              ? null
              : completer.amend(event, groups.at(place).id, outdated, doubted);
      if (row != null) {
        upsert(kept.attachTo(row), place, KeyHash.shardOf(event.hashHigh()));
        return;
      }
    }
    stats.stale.add(1);
  }

  /** Gives the row that an event has made the event's position, and the origins of what it kept. */
  private Change positioned(Change row, Change event, int place) {
    Set<String> columns = completer.keptBy(event);
    boolean isNew = place == Place.NONE || isOverwritten(place);
    KeptValues kept = isNew ? KeptValues.ofNewKey(columns) : new KeptValues(index.logPosition());
    kept.advanceTo(event, columns, index.ordering());
    return kept.attachTo(row);
  }

  /**
   * Gives a row that only alters the live one just sought that row's log position, so that the
   * database's events still find their order.
   */
  private Change withStoredPosition(Change row) {
    return !index.hasLogPositions() || index.logPosition().length() == 0
        ? row
        : new KeptValues(index.logPosition()).attachTo(row);
  }

  private boolean takesEvents() {
    return index.hasLogPositions() && intent.has(Intent.Trait.CHANGE_EVENTS);
  }

  /**
   * Whether an upsert's ordering value is greater than that of its key's live row. It changes
   * nothing.
   */
  boolean outranks(Change change) throws Exception {
    return ordered
        && !change.isDelete()
        && !change.isUnordered()
        && Place.isLive(seek(change))
        && index.compareOrdering(change.ordering()) > 0;
  }

  /**
   * Whether an erasure keeps the change out. A key that has come back with a newer row is like any
   * other.
   */
  boolean isErased(Change change) throws Exception {
    if (!writer.isErased(change)) {
      return false;
    }
    int place = seek(change);
    if (Place.isLive(place) && !isOverwritten(place)) {
      return false;
    }
    stats.erased.add(1);
    return true;
  }

  /**
   * Deletes a key's row, and leaves nothing that a later row has to outrank. Returns the ordering
   * value that the key had, if any.
   */
  @Nullable Bytes forget(Change key) throws Exception {
    int place = seek(key);
    if (place == Place.NONE) {
      return null;
    }
    boolean hadValue = ordered && (Place.isLive(place) || index.compareOrdering(lowest) != 0);
    Bytes ordering = hadValue ? Bytes.of(index.ordering().copy()) : null;
    if (Place.isLive(place)) {
      writer.delete(groups.at(place).id, key);
      stats.deleted.add(1);
    }
    index.put(tombstone, lowest, Bytes.NONE);
    return ordering;
  }

  /** Whether a file group can have keys of these shards. */
  boolean mayHoldKeysOf(FileGroupId group) {
    return FileIds.rangeOf(group, adoptionEpoch).overlap(owned) > 0;
  }

  private void write(Change change, int place) throws Exception {
    if (change.isDelete()) {
      delete(change, place);
    } else if (completer.takes(change)) {
      merge(change, place, false);
    } else {
      boolean alters = intent.update() && Place.isLive(place);
      upsert(
          alters ? withStoredPosition(change) : change, place, KeyHash.shardOf(change.hashHigh()));
    }
  }

  private void merge(Change change, int place, boolean late) throws Exception {
    boolean live = Place.isLive(place) && !isOverwritten(place);
    Change whole = completer.complete(change, live ? groups.at(place).id : null, late);
    if (whole != null && takesEvents()) {
      whole = positioned(whole, change, place);
    } else if (whole != null && live && !whole.isDelete() && altersRowOfEvent(change)) {
      whole = withStoredPosition(whole);
    }
    if (whole == null) {
      stats.stale.add(live ? 1 : 0);
    } else if (whole.isDelete()) {
      delete(whole, place);
    } else if (change.isUnordered()
        && ordered
        && place != Place.NONE
        && !isOverwritten(place)
        && index.compareOrdering(whole.ordering()) > 0) {
      // A row with no value has brought the key back, which rows from before its delete must not.
      Bytes floor = Bytes.of(index.ordering().copy());
      upsert(whole, place, KeyHash.shardOf(change.hashHigh()));
      index.put(seek(whole), floor, whole.logPosition());
    } else {
      upsert(whole, place, KeyHash.shardOf(change.hashHigh()));
    }
  }

  private boolean altersRowOfEvent(Change change) {
    return index.hasLogPositions()
        && (intent.update() || completer.lacksColumns() || !completer.keptBy(change).isEmpty());
  }

  /** Whether the change ranks below the entry that was just sought for it. */
  private boolean isOlder(Change change, int place) {
    int inLog = orderInLog(change, place);
    if (inLog != 0) {
      return inLog < 0;
    }
    return ordered
        && place != Place.NONE
        && !change.isUnordered()
        && index.compareOrdering(change.ordering()) < 0;
  }

  /** The order of the change and that entry in their database's log; zero if it is unknown. */
  private int orderInLog(Change change, int place) {
    return place == Place.NONE ? 0 : index.compareLogPosition(change.logPosition());
  }

  /** Whether the entry is from before an overwrite, whose rows compete only with each other. */
  private boolean isOverwritten(int place) {
    return intent.overwrite() != null && Place.isLive(place) && !groups.at(place).takesNewKeys;
  }

  private void noteChange(Change change) {
    if (watched != null) {
      watched.markChanged(change.hashHigh(), change.hashLow());
    }
  }

  private void upsert(Change change, int place, int shard) throws Exception {
    noteChange(change);
    completer.written(change);
    groups.observeRow(change.key().length() + change.row().length());
    Group current = Place.isLive(place) ? groups.at(place) : null;
    boolean samePartition = current != null && current.isIn(change.partition());
    if (current != null && samePartition && !isOverwritten(place)) {
      index.put(place, change.ordering(), change.logPosition());
      writer.update(current.id, change);
      stats.updated.add(1);
      return;
    }
    Group target = groups.forNewKey(change.partition(), shard);
    index.put(target.place, change.ordering(), change.logPosition());
    if (current != null && !samePartition) {
      writer.delete(current.id, change);
    }
    writer.insert(target.id, change);
    (current == null || samePartition ? stats.inserted : stats.moved).add(1);
  }

  private void delete(Change change, int place) throws Exception {
    noteChange(change);
    boolean live = Place.isLive(place);
    if (live) {
      writer.delete(groups.at(place).id, change);
    }
    boolean positioned = change.logPosition().length() > 0;
    if (live || positioned || !change.isUnordered()) {
      Bytes stored = place == Place.NONE ? lowest : index.ordering();
      Bytes ordering = change.isUnordered() ? stored : change.ordering();
      if (ordered || positioned) {
        writer.tombstone(change, ordering);
      }
      index.put(tombstone, ordering, change.logPosition());
    }
    (live ? stats.deleted : stats.unmatchedDeletes).add(1);
  }
}
