package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.write.Change;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Joins the halves of an update where they are adjacent, before the shuffle. Any other first half
 * goes on as a {@link Change#isRetraction retraction}, for its key's writer to hold. Not
 * thread-safe.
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
  private final Change oldRow = new Change();
  private final Change newRow = new Change();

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

  /** Takes a change that is no half of an update. */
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

  /** Takes a delete that may be the first half of an update, if the second follows promptly. */
  public void addBeforeOrDelete(Bytes delete) {
    add(Change.toRetraction(delete, true));
  }

  /**
   * Takes the new row of an update, or the bad row that stands in for it: a {@link
   * Change#badUpdate} if it has a key.
   */
  public void addAfter(Bytes change) {
    boolean paired = before.size() > 0 && pair(change);
    if (!unpaired.isEmpty()) {
      unpaired.remove(Change.hashLowOf(change));
    }
    out.accept(paired ? change : Change.toSecondHalf(change));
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

  /** Drops the first half that waits here if this row makes it needless, or else sends it. */
  private boolean pair(Bytes after) {
    boolean sameKey = Change.sameKey(before.view(view), after);
    if (!sameKey && (!oneInput || mayBeAwaited(after))) {
      sendUnpaired();
      return false;
    }
    // An update whose new row is set aside does not happen, whatever key that row has.
    if (Change.isBadRow(after) || Change.isBadUpdate(after) || (sameKey && !falls(after))) {
      before.clear();
      return true;
    }
    send(true);
    return false;
  }

  /** Only the writer can tell whether such an update is late, and it needs the old row for that. */
  private boolean falls(Bytes after) {
    Bytes from = oldRow.wrap(before.view(view)).ordering();
    Bytes to = newRow.wrap(after).ordering();
    return !newRow.isUnordered()
        && Arrays.compareUnsigned(
                to.array(), to.offset(), to.end(), from.array(), from.offset(), from.end())
            < 0;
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

  private void send(boolean prompt) {
    out.accept(Change.toRetraction(before.view(view), prompt));
    before.clear();
  }
}
