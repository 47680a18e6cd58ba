package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.RowWriter;
import io.lake.table.spi.write.StoredKeys;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Joins the {@code -U} and {@code +U} of an update that arrive apart into one change for an {@link
 * Upserter}. It holds each retraction until the key's next row cancels it, or until it times out
 * and becomes a delete.
 *
 * <p>What it holds is committed with every instant, and the next writer {@link #inherit inherits}
 * it. All else needs the writer to have an instant open. For the task's thread.
 */
public final class UpdateJoiner {
  /** Longer than the usual wait, as a source may be slow to start. */
  static final Duration INHERITED_WAIT = Duration.ofSeconds(30);

  private static final long MOST_BYTES = 16 << 20;
  private static final int MOST_RETRACTED = 1 << 16;
  private static final long NO_BARRIER_YET = Long.MAX_VALUE;

  private final Upserter upserter;
  private final RowWriter writer;
  private final Intent intent;
  private final LongSupplier millis;
  private final HeldRetractions held = new HeldRetractions();
  private final EarlyUpdates early;
  private final Change retraction = new Change();

  /** The ordering values of the latest partial retractions, oldest first. */
  private final Map<KeyHash, byte[]> retracted = new LinkedHashMap<>();

  /** Whether the table would hold retractions of these shards if this writer said no more. */
  private boolean recorded;

  /** Whether an overwrite has yet to apply what it inherited. */
  private boolean clearing;

  /**
   * Until this time some writer may hold an inherited retraction. Encoders do not know of those, so
   * what one takes for a change of key may be the halves of two updates.
   */
  private long inheritedUntil = Long.MIN_VALUE;

  /**
   * @param millis a clock that never runs backwards
   */
  public UpdateJoiner(Upserter upserter, RowWriter writer, Intent intent, LongSupplier millis) {
    this.upserter = upserter;
    this.writer = writer;
    this.intent = intent;
    this.millis = millis;
    early = new EarlyUpdates(upserter);
  }

  /** Takes over the table's retractions that are in this writer's shards, before any change. */
  public void inherit(StoredKeys table) throws IOException {
    for (byte[] encoded : table.retractions()) {
      inheritedUntil = NO_BARRIER_YET;
      if (upserter.owns(retraction.wrap(Bytes.of(encoded)))) {
        held.add(retraction.hash(), encoded, INHERITED_WAIT.toMillis());
      }
    }
    recorded = !held.isEmpty();
    clearing = recorded && intent.overwrite() != null;
  }

  /** Applies the first changes of an array in order. None is a bad row but a bad update. */
  public void apply(Change[] changes, int count) throws Exception {
    upserter.prefetch(changes, count);
    for (int i = 0; i < count; i++) {
      Change change = changes[i];
      if (!change.isBadUpdate() && upserter.isErased(change)) {
        continue;
      }
      if (change.part() != null && !change.isUnordered() && joinPartial(change)) {
        continue;
      }
      if (early.hold(change)) {
        held.remove(change.hash());
        continue;
      }
      if (!change.isDelete() && held.isEmpty()) {
        upserter.apply(change);
      } else {
        join(change);
      }
      early.retry(change);
    }
  }

  /** Lets go of an erased key's changes, which would be staged with the key. */
  void release(Change key) {
    held.remove(key.hash());
    early.remove(key.hash());
  }

  /** Whether a barrier or the end of input needs an instant, even if no row has come. */
  public boolean needsInstant() {
    return recorded || !held.isEmpty();
  }

  /** Applies the retractions whose wait is over and stages the rest, ahead of the snapshot. */
  public void beforeBarrier() throws Exception {
    clearForOverwrite();
    early.giveUp();
    long now = millis.getAsLong();
    inheritedUntil = Math.min(inheritedUntil, now + INHERITED_WAIT.toMillis());
    for (byte[] due : held.removeDue(now)) {
      retract(due);
    }
    stage();
  }

  /** Applies every retraction, since no second half can follow. */
  public void endInput() throws Exception {
    clearForOverwrite();
    early.giveUp();
    retractDownTo(0);
    stage();
  }

  /**
   * A partial retraction is applied at once, as other streams' rows of its key may come before its
   * second half. That half still needs it, if it lowers the ordering value. Returns whether the
   * change is applied.
   */
  private boolean joinPartial(Change change) throws Exception {
    if (change.part() == Change.Part.RETRACTS) {
      retracted.put(change.hash(), change.ordering().copy());
      if (retracted.size() > MOST_RETRACTED) {
        retracted.remove(retracted.keySet().iterator().next());
      }
      return false;
    }
    byte[] before =
        change.isSecondHalf() && !retracted.isEmpty() ? retracted.remove(change.hash()) : null;
    if (before != null) {
      upserter.updatePart(Bytes.of(before), change);
    }
    return before != null;
  }

  private void join(Change change) throws Exception {
    clearForOverwrite();
    if (change.isDelete()) {
      joinDelete(change);
    } else if (intent.update()) {
      // UPDATE rewrites rows that it has read, and none of those is the half that is awaited.
      upserter.apply(change);
    } else if (change.isSecondHalf()) {
      byte[] before = held.remove(change.hash());
      if (before == null) {
        upserter.apply(change);
      } else {
        upserter.update(retraction.wrap(Bytes.of(before)), change);
      }
    } else if (upserter.apply(change)) {
      held.remove(change.hash());
    }
  }

  private void joinDelete(Change change) throws Exception {
    byte[] earlier = held.isEmpty() ? null : held.remove(change.hash());
    if (change.isBadUpdate()) {
      return;
    }
    if (earlier != null) {
      retract(earlier);
    }
    if (change.isRetraction()) {
      boolean prompt =
          intent.wholeUpdates() || (change.isPrompt() && millis.getAsLong() >= inheritedUntil);
      held.add(change.hash(), change.copy(), prompt ? 0 : UpdatePairs.WAIT.toMillis());
      retractDownTo(MOST_BYTES);
    } else {
      upserter.apply(change);
    }
  }

  private void clearForOverwrite() throws Exception {
    while (clearing && !held.isEmpty()) {
      upserter.retractStored(retraction.wrap(Bytes.of(held.removeOldest())));
    }
    clearing = false;
  }

  private void retractDownTo(long bytes) throws Exception {
    while (held.bytes() > bytes) {
      retract(held.removeOldest());
    }
  }

  private void retract(byte[] encoded) throws Exception {
    upserter.retract(retraction.wrap(Bytes.of(encoded)));
  }

  /**
   * Stages an empty file after the last retraction has gone. It may have gone with nothing to
   * write, as for a stale row, and with no commit the next writer would inherit it.
   */
  private void stage() throws IOException {
    if (needsInstant()) {
      writer.holdRetractions(held.changes());
      recorded = !held.isEmpty();
    }
  }
}
