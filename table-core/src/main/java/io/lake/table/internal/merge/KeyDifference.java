package io.lake.table.internal.merge;

import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;
import java.util.BitSet;

/** Finds the keys of one list that are missing from another, in bounded memory. */
public final class KeyDifference {
  private static final long CANCELLED = -1;

  /** Keys that can be gone through any number of times, always in the same order. */
  @FunctionalInterface
  public interface Keys {
    RowCursor open() throws IOException;
  }

  private final Keys candidates;
  private final Keys live;
  private final KeyTable table;
  private final BitSet missing = new BitSet();

  private KeyDifference(Keys candidates, Keys live, long memoryBytes) {
    this.candidates = candidates;
    this.live = live;
    this.table = new KeyTable(1, memoryBytes);
  }

  /** The positions of the candidates that are not live, one for each such key. */
  public static BitSet of(Keys candidates, Keys live, long memoryBytes) throws IOException {
    KeyDifference difference = new KeyDifference(candidates, live, memoryBytes);
    HashRange.cover(1, difference::run);
    return difference.missing;
  }

  private boolean run(HashRange range) throws IOException {
    table.clear();
    try (RowCursor keys = candidates.open()) {
      for (int position = 0; keys.next(); position = Math.incrementExact(position)) {
        KeyHash hash = KeyHash.of(keys.key());
        if (range.contains(hash)) {
          int entry = table.add(hash.high(), hash.low());
          if (entry == KeyTable.FULL) {
            return false;
          }
          table.set(entry, 0, position);
        }
      }
    }
    if (table.size() > 0) {
      cancelLiveKeys();
    }
    table.forEach(
        entry -> {
          if (table.get(entry, 0) != CANCELLED) {
            missing.set((int) table.get(entry, 0));
          }
        });
    return true;
  }

  private void cancelLiveKeys() throws IOException {
    try (RowCursor keys = live.open()) {
      while (keys.next()) {
        KeyHash hash = KeyHash.of(keys.key());
        int entry = table.find(hash.high(), hash.low());
        if (entry != KeyTable.ABSENT) {
          table.set(entry, 0, CANCELLED);
        }
      }
    }
  }
}
