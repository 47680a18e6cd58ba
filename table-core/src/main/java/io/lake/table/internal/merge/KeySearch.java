package io.lake.table.internal.merge;

import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Looks for keys in a list, in as many passes as the memory requires. */
public final class KeySearch {
  private KeySearch() {}

  /** The positions of the candidates whose keys are among the wanted. */
  public static BitSet positions(
      KeyDifference.Keys candidates, KeyDifference.Keys wanted, long memoryBytes)
      throws IOException {
    KeyTable table = new KeyTable(0, memoryBytes);
    BitSet found = new BitSet();
    HashRange.cover(
        1,
        range -> {
          table.clear();
          try (RowCursor keys = wanted.open()) {
            while (keys.next()) {
              KeyHash hash = KeyHash.of(keys.key());
              if (range.contains(hash) && table.add(hash.high(), hash.low()) == KeyTable.FULL) {
                return false;
              }
            }
          }
          try (RowCursor keys = candidates.open()) {
            for (int position = 0; keys.next(); position = Math.incrementExact(position)) {
              KeyHash hash = KeyHash.of(keys.key());
              if (table.find(hash.high(), hash.low()) != KeyTable.ABSENT) {
                found.set(position);
              }
            }
          }
          return true;
        });
    return found;
  }

  /** A key that comes more than once. */
  public static Optional<String> repeated(KeyDifference.Keys list, long memoryBytes)
      throws IOException {
    KeyTable table = new KeyTable(0, memoryBytes);
    List<String> found = new ArrayList<>(1);
    HashRange.cover(
        1,
        range -> {
          table.clear();
          try (RowCursor keys = list.open()) {
            while (found.isEmpty() && keys.next()) {
              KeyHash hash = KeyHash.of(keys.key());
              if (range.contains(hash)) {
                int known = table.size();
                if (table.add(hash.high(), hash.low()) == KeyTable.FULL) {
                  return false;
                }
                if (table.size() == known) {
                  found.add(keys.key().toString());
                }
              }
            }
          }
          return true;
        });
    return found.stream().findFirst();
  }
}
