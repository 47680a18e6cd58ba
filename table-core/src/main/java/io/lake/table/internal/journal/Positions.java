package io.lake.table.internal.journal;

import io.lake.LakeException;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The read offsets of a table's sources, as text under names that each source chooses. A commit
 * records only the offsets that it advanced, so rolling it back restores them.
 */
public final class Positions {
  private final NavigableMap<InstantTime, Edit.MovePositions> moves = new TreeMap<>();

  /**
   * The positions that the table's next owner will find, even if the last one left an entry
   * unfinished.
   */
  public static Map<String, String> read(Storage storage) throws IOException {
    NavigableMap<InstantTime, Edit.MovePositions> moves =
        JournalEnd.read(storage).state().positions().moves;
    if (!moves.isEmpty() && !moves.lastEntry().getValue().exact()) {
      throw new LakeException(
          "Table "
              + storage.location()
              + ": commit "
              + moves.lastKey()
              + " holds part of a checkpoint whose rest was undone, so it is not known where the input should resume. Roll that commit back too.");
    }
    return sum(moves.values());
  }

  /** The positions as the last commit has left them. */
  public Map<String, String> all() {
    return sum(moves.values());
  }

  /** The last instant that has moved a position. */
  public Optional<InstantTime> lastMoveOf(String name) {
    return moves.descendingMap().values().stream()
        .filter(move -> move.positions().containsKey(name))
        .map(Edit.MovePositions::time)
        .findFirst();
  }

  /** Whether undoing the commits after this time moves any position back. */
  public boolean movedAfter(InstantTime time) {
    return moves.higherKey(time) != null;
  }

  /** The same for the positions with these names. */
  public boolean movedAfter(InstantTime time, Set<String> names) {
    return moves.tailMap(time, false).values().stream()
        .anyMatch(move -> move.positions().keySet().stream().anyMatch(names::contains));
  }

  void apply(Edit.MovePositions move) {
    moves.put(move.time(), move);
  }

  void dropAfter(InstantTime time) {
    moves.tailMap(time, false).clear();
  }

  /** Keeps only the sum of the moves that can no longer be undone. */
  void foldThrough(InstantTime time) {
    NavigableMap<InstantTime, Edit.MovePositions> old = moves.headMap(time, true);
    if (old.size() > 1) {
      Edit.MovePositions last = old.lastEntry().getValue();
      Map<String, String> all = sum(old.values());
      old.clear();
      apply(new Edit.MovePositions(last.time(), all, last.exact()));
    }
  }

  Collection<Edit.MovePositions> asEdits() {
    return moves.values();
  }

  private static Map<String, String> sum(Collection<Edit.MovePositions> moves) {
    Map<String, String> all = new HashMap<>();
    moves.forEach(move -> all.putAll(move.positions()));
    return all;
  }
}
