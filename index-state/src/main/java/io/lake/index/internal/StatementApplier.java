package io.lake.index.internal;

import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import io.lake.table.spi.write.StoredKeys;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/**
 * Passes a statement's changes through a running job's index. For the task's thread.
 *
 * <p>A statement that has read the table takes its place at the time that it read, and any other
 * overwrite when it is announced. So a key that the stream has changed since keeps the stream's
 * row. Those keys are in the published files, or else this writer has changed them since the
 * announcement. The statement still sets the columns that the stream lacks. If the stream builds on
 * stored rows, such a key has the statement refused.
 */
public final class StatementApplier {
  /** Of a statement with more rows, it costs less to watch all keys than to hold its own. */
  private static final int MOST_KEYS_HELD = 1 << 20;

  /** Gives this writer's word on a statement, and returns whether all writers are to apply it. */
  public interface Vote {
    boolean cast(boolean agrees) throws IOException;
  }

  private final TableDefinition table;
  private final Upserter upserter;
  private final UpdateJoiner stream;
  private final TableWriter files;
  private final ShardRange owned;
  private WatchedKeys watched = new WatchedKeys(false);

  public StatementApplier(
      TableDefinition table, Upserter upserter, UpdateJoiner stream, TableWriter files) {
    this.table = table;
    this.upserter = upserter;
    this.stream = stream;
    this.files = files;
    this.owned = upserter.owned();
  }

  /** Prepares for a statement that a later instant will hold. */
  public void expect(TableWriter.Order order) throws Exception {
    files.expect(order, owned::contains);
    boolean overwrites = order.intent().overwrite() != null;
    if (order.reads() || overwrites) {
      boolean all = overwrites || order.rowsIn(owned.first(), owned.last()) > MOST_KEYS_HELD;
      watched = new WatchedKeys(all);
      if (!all) {
        forEachChange(order, change -> watched.add(change.hashHigh(), change.hashLow()));
      }
      upserter.report(watched);
    }
  }

  /**
   * Writes this writer's share of a statement to the open instant. Returns false if the writers
   * have voted it down.
   */
  public boolean apply(TableWriter.Order order, TableWriter.Rejections rejections, Vote vote)
      throws Exception {
    Intent intent = order.intent();
    if (intent.changesErasures()) {
      files.applyErasure(
          order,
          owned::contains,
          key -> {
            stream.release(key);
            return upserter.forget(key);
          });
      return true;
    }
    upserter.report(null);
    RowWriter.Completer ofStream = upserter.completeWith(files.beginStatement(order, rejections));
    if (order.reads()) {
      files.readChangedKeys(
          order, upserter::mayHoldKeysOf, key -> watched.markChanged(key.high(), key.low()));
    }
    if (intent.has(Intent.Trait.CHANGE_EVENTS) && watched.isAnyChanged()) {
      letLogDecide(order);
    }
    boolean applies = !order.needsVote() || vote.cast(!conflicts(order));
    if (applies) {
      write(order, ofStream);
    }
    upserter.completeWith(ofStream);
    files.endStatement(ofStream);
    watched = new WatchedKeys(false);
    return applies;
  }

  /** Events give the same rows in any order, so it is no matter that the stream's came first. */
  private void letLogDecide(TableWriter.Order order) throws Exception {
    forEachChange(
        order,
        event -> {
          if (watched.isChanged(event) && upserter.isOrderedByLog(event)) {
            watched.markUnchanged(event);
          }
        });
  }

  /** Whether the stream has since built on a row that the statement would have changed. */
  private boolean conflicts(TableWriter.Order order) throws Exception {
    if (order.intent().overwrite() != null) {
      for (KeyHash key : watched.changedKeys()) {
        if (buildsOnStoredRow(order, key)) {
          return true;
        }
      }
      return false;
    }
    AtomicBoolean found = new AtomicBoolean();
    if (watched.isAnyChanged()) {
      forEachChange(
          order,
          change ->
              found.compareAndSet(
                  false, watched.isChanged(change) && buildsOnStoredRow(order, change.hash())));
    }
    return found.get();
  }

  private boolean buildsOnStoredRow(TableWriter.Order order, KeyHash key) throws Exception {
    return order.streamMerges() || upserter.hasKeptValues(key);
  }

  private void write(TableWriter.Order order, RowWriter.Completer ofStream) throws Exception {
    Intent intent = order.intent();
    if (table.orderingField() != null && watched.isAnyChanged()) {
      letNewerRowsWin(order);
    }
    if (intent.overwrite() != null) {
      clear(order, intent.overwrite(), ofStream);
      intent = Intent.INSERT.withTraits(intent.traits()).withWholeUpdates(intent.wholeUpdates());
    }
    Intent own = upserter.follow(intent);
    // Its own, as a statement's row is no second half of the stream's update. It holds nothing at
    // the end.
    UpdateJoiner updates = new UpdateJoiner(upserter, files.rows(), intent, () -> 0);
    files.readStatement(
        order,
        owned.first(),
        owned.last(),
        (changes, count) -> updates.apply(changes, sift(changes, count, ofStream)));
    updates.endInput();
    upserter.follow(own);
  }

  /**
   * Had the stream's row come after a row with a greater ordering value, it would have been dropped
   * as stale. That is not so if the value is the one that the statement saw: then the stream has
   * lowered it.
   */
  private void letNewerRowsWin(TableWriter.Order order) throws Exception {
    List<Change> newer = new ArrayList<>();
    forEachChange(
        order,
        change -> {
          if (watched.isChanged(change) && upserter.outranks(change)) {
            DatumOutput withoutRow = new DatumOutput(64);
            Change.write(
                withoutRow, change.hash(), change.key(), Bytes.NONE, change.ordering(), null);
            newer.add(new Change().wrap(withoutRow.view(new Bytes())));
          }
        });
    Map<KeyHash, byte[]> seen =
        newer.isEmpty() || !order.reads()
            ? Map.of()
            : files.orderingValuesSeen(
                order, upserter::mayHoldKeysOf, newer.stream().map(Change::key).toList());
    for (Change change : newer) {
      byte[] before = seen.get(change.hash());
      int raised = before == null ? 1 : change.ordering().compare(before);
      // An insert with a smaller value would itself have been stale.
      if (raised > 0 || (raised < 0 && order.intent().kind() != Intent.Kind.INSERT)) {
        watched.markUnchanged(change);
      }
    }
  }

  /**
   * Deletes the rows that an overwrite replaces, and forgets whatever could make one of its rows
   * stale.
   */
  private void clear(
      TableWriter.Order order, Intent.Overwrite overwrite, RowWriter.Completer ofStream)
      throws Exception {
    StoredKeys.Visitor forget =
        key -> {
          if (!watched.isChanged(key)) {
            upserter.forget(key);
          } else if (ofStream.lacksColumns() && key.key().length() > 0) {
            upserter.applyBeforeStream(key, ofStream);
          }
        };
    StoredKeys stored = files.storedKeys();
    Predicate<String> replaced = order.overwrites(table);
    for (FileGroupId group : stored.groups().keySet()) {
      if (upserter.mayHoldKeysOf(group) && replaced.test(group.partition())) {
        stored.readKeys(group, false, false, owned::contains, forget);
      }
    }
    if (overwrite.coversTable(table)) {
      stored.readTombstones(time -> true, owned::contains, (time, key) -> forget.accept(key));
    } else {
      forEachChange(order, forget);
    }
  }

  /** Sets bad rows aside, moves the changes that count to the front, and returns their number. */
  private int sift(Change[] changes, int count, RowWriter.Completer ofStream) throws Exception {
    int kept = 0;
    for (int i = 0; i < count; i++) {
      Change change = changes[i];
      if (change.isSetAside()) {
        files.rows().setAside(change.row());
      }
      if (watched.isChanged(change)) {
        if (ofStream.lacksColumns() && !change.isSetAside() && !change.isRetraction()) {
          upserter.applyBeforeStream(change, ofStream);
        } else {
          upserter.stats().stale.add(1);
        }
      } else if (!change.isSetAside() || change.isBadUpdate()) {
        changes[i] = changes[kept];
        changes[kept++] = change;
      }
    }
    return kept;
  }

  private void forEachChange(TableWriter.Order order, StoredKeys.Visitor visitor) throws Exception {
    files.readStatement(
        order,
        owned.first(),
        owned.last(),
        (changes, count) -> {
          for (int i = 0; i < count; i++) {
            visitor.accept(changes[i]);
          }
        });
  }
}
