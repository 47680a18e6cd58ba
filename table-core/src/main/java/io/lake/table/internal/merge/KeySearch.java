package io.lake.table.internal.merge;

import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Intersects and subtracts lists of keys, in several passes if they do not fit in memory. */
public final class KeySearch {
  /** Takes the place of a candidate's position once its key is found. */
  private static final long LIVE = -1;

  private KeySearch() {}

  /** Keys that can be read any number of times, always in the same order. */
  @FunctionalInterface
  public interface Keys {
    RowCursor open() throws IOException;
  }

  /** Takes a key's entry in the table and its position in its list. */
  private interface Visitor {
    void visit(int entry, long position);
  }

  /** The positions of the candidates whose keys are among the wanted. */
  public static BitSet positions(Keys candidates, Keys wanted, long memoryBytes)
      throws IOException {
    KeyTable table = new KeyTable(0, memoryBytes);
    BitSet found = new BitSet();
    HashRange.cover(
        1,
        range -> {
          if (!fill(table, range, wanted, (entry, position) -> {})) {
            return false;
          }
          probe(table, candidates, (entry, position) -> found.set(Math.toIntExact(position)));
          return true;
        });
    return found;
  }

  /** The positions of the candidates that are not live, one for each such key. */
  public static BitSet missing(Keys candidates, Keys live, long memoryBytes) throws IOException {
    KeyTable table = new KeyTable(1, memoryBytes);
    BitSet missing = new BitSet();
    HashRange.cover(
        1,
        range -> {
          if (!fill(table, range, candidates, (entry, position) -> table.set(entry, 0, position))) {
            return false;
          }
          if (table.size() > 0) {
            probe(table, live, (entry, position) -> table.set(entry, 0, LIVE));
          }
          table.forEach(
              entry -> {
                if (table.get(entry, 0) != LIVE) {
                  missing.set(Math.toIntExact(table.get(entry, 0)));
                }
              });
          return true;
        });
    return missing;
  }

  /** A key that comes more than once. */
  public static Optional<String> repeated(Keys list, long memoryBytes) throws IOException {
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

  /** Replaces the table's keys with those in a range. Returns false if they do not fit. */
  private static boolean fill(KeyTable table, HashRange range, Keys list, Visitor added)
      throws IOException {
    table.clear();
    try (RowCursor keys = list.open()) {
      for (long position = 0; keys.next(); position++) {
        KeyHash hash = KeyHash.of(keys.key());
        if (range.contains(hash)) {
          int entry = table.add(hash.high(), hash.low());
          if (entry == KeyTable.FULL) {
            return false;
          }
          added.visit(entry, position);
        }
      }
    }
    return true;
  }

  private static void probe(KeyTable table, Keys list, Visitor found) throws IOException {
    try (RowCursor keys = list.open()) {
      for (long position = 0; keys.next(); position++) {
        KeyHash hash = KeyHash.of(keys.key());
        int entry = table.find(hash.high(), hash.low());
        if (entry != KeyTable.ABSENT) {
          found.visit(entry, position);
        }
      }
    }
  }
}
