package io.lake.index.internal;

import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.write.Change;
import java.util.BitSet;

/**
 * The keys that the stream has changed since a statement took its place. It watches either the
 * statement's keys or all.
 */
final class WatchedKeys {
  private final boolean watchesAll;
  private long[] highs = new long[64];
  private long[] lows = new long[64];
  private BitSet used = new BitSet();
  private BitSet changed = new BitSet();
  private int size;

  WatchedKeys(boolean watchesAll) {
    this.watchesAll = watchesAll;
  }

  /** Returns the key's slot. */
  int add(long high, long low) {
    if (size >= highs.length / 4 * 3) {
      grow();
    }
    int slot = slotOf(high, low);
    if (!used.get(slot)) {
      used.set(slot);
      highs[slot] = high;
      lows[slot] = low;
      size++;
    }
    return slot;
  }

  /** Does nothing for a key that is not watched. */
  void markChanged(long high, long low) {
    int slot = watchesAll ? add(high, low) : slotOf(high, low);
    if (used.get(slot)) {
      changed.set(slot);
    }
  }

  void markUnchanged(Change key) {
    changed.clear(slotOf(key.hashHigh(), key.hashLow()));
  }

  boolean isChanged(Change key) {
    return changed.get(slotOf(key.hashHigh(), key.hashLow()));
  }

  boolean isAnyChanged() {
    return !changed.isEmpty();
  }

  Iterable<KeyHash> changedKeys() {
    return () -> changed.stream().mapToObj(slot -> new KeyHash(highs[slot], lows[slot])).iterator();
  }

  /** The key's slot, or the free one that it would take. */
  private int slotOf(long high, long low) {
    int slot = (int) low & (highs.length - 1);
    while (used.get(slot) && (lows[slot] != low || highs[slot] != high)) {
      slot = (slot + 1) & (highs.length - 1);
    }
    return slot;
  }

  private void grow() {
    long[] oldHighs = highs;
    long[] oldLows = lows;
    BitSet oldUsed = used;
    BitSet oldChanged = changed;
    highs = new long[Math.multiplyExact(2, oldHighs.length)];
    lows = new long[highs.length];
    used = new BitSet(highs.length);
    changed = new BitSet(highs.length);
    size = 0;
    oldUsed.stream()
        .forEach(slot -> changed.set(add(oldHighs[slot], oldLows[slot]), oldChanged.get(slot)));
  }
}
