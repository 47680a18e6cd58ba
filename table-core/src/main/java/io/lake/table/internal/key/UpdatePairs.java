package io.lake.table.internal.key;

import io.lake.table.internal.datum.Bytes;
import io.lake.table.internal.datum.DatumOutput;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Joins the halves of an update where they are adjacent, before the shuffle. Any other first half
 * goes on as a {@link Change#isRetraction retraction}, for its key's writer to hold. For one
 * thread.
 */
public final class UpdatePairs {
  /** How long a first half waits for its second, from the first barrier that it meets. */
  public static final Duration WAIT = Duration.ofSeconds(10);

  private static final int MOST_REMEMBERED = 4096;
  private static final long NO_BARRIER_YET = Long.MAX_VALUE;

  private final boolean oneInput;
  private final LongSupplier millis;
  private final Consumer<Bytes> out;
  private final DatumOutput before = new DatumOutput();
  private final Bytes view = new Bytes();

  /**
   * The keys whose retractions went on unpaired, oldest first, each with the end of its wait. Half
   * of the hash will do, since a false match only makes a retraction wait.
   */
  private final Map<Long, Long> unpaired = new LinkedHashMap<>();

  /** Until this time a writer may hold a retraction that there was no room to remember. */
  private long forgottenUntil = Long.MIN_VALUE;

  /**
   * @param oneInput whether rows come in one order, so that neighbours may belong together even if
   *     their keys differ
   * @param millis a clock that never runs backwards
   * @param out takes changes that are valid only during the call
   */
  public UpdatePairs(boolean oneInput, LongSupplier millis, Consumer<Bytes> out) {
    this.oneInput = oneInput;
    this.millis = millis;
    this.out = out;
  }

  /** Takes a change that is no half of an update, or a bad row whose key is unknown. */
  public void add(Bytes change) {
    if (before.size() > 0) {
      sendUnpaired();
    }
    out.accept(change);
  }

  /** Takes the old row of an update, encoded as a delete. */
  public void addBefore(Bytes delete) {
    if (before.size() > 0) {
      sendUnpaired();
    }
    before.writeRaw(delete);
  }

  /** Takes the new row of an update, or the {@link Change#badUpdate} that stands in for it. */
  public void addAfter(Bytes change) {
    if (before.size() > 0) {
      if (Change.sameKey(before.view(view), change)) {
        before.clear();
      } else if (oneInput && !mayBeAwaited(change)) {
        send(true);
      } else {
        sendUnpaired();
      }
    }
    if (!unpaired.isEmpty()) {
      unpaired.remove(Change.hashLowOf(change));
    }
    out.accept(change);
  }

  /** Sends what waits here, ahead of a barrier or the end of input. */
  public void flush() {
    if (before.size() > 0) {
      sendUnpaired();
    }
    long now = millis.getAsLong();
    long end = now + WAIT.toMillis();
    unpaired.values().removeIf(until -> until <= now);
    unpaired.replaceAll((key, until) -> Math.min(until, end));
    forgottenUntil = Math.min(forgottenUntil, end);
  }

  /** Whether this may be the second half of an earlier update rather than of a change of key. */
  private boolean mayBeAwaited(Bytes after) {
    return unpaired.containsKey(Change.hashLowOf(after)) || millis.getAsLong() < forgottenUntil;
  }

  private void sendUnpaired() {
    unpaired.put(Change.hashLowOf(before.view(view)), NO_BARRIER_YET);
    if (unpaired.size() > MOST_REMEMBERED) {
      Iterator<Long> oldest = unpaired.values().iterator();
      forgottenUntil = Math.max(forgottenUntil, oldest.next());
      oldest.remove();
    }
    send(false);
  }

  private void send(boolean keyChanged) {
    out.accept(Change.toRetraction(before.view(view), keyChanged));
    before.clear();
  }
}
