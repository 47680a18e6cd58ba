package io.lake.table.internal.owner;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Records in the journal that an instant holds a statement. A receipt travels among the positions
 * of the instant's work, so it is in the same checkpoint and the same journal entry as the
 * statement's rows.
 */
public final class Receipts {
  private static final String PREFIX = "lake.request:";

  /** What a statement means for the journal, beyond its rows. Checkpoints hold these names. */
  public enum Effect {
    NONE,
    /** No statement that read the table earlier can be put before it. */
    ORDERS,
    /** The same, and the table forgets which keys were deleted. */
    TRUNCATES
  }

  private Receipts() {}

  /** A statement's positions, with its receipt among them. */
  public static Map<String, String> of(
      List<String> ids, Effect effect, Map<String, String> positions) {
    Map<String, String> all = new HashMap<>(positions);
    ids.forEach(id -> all.put(PREFIX + id, effect.name()));
    return all;
  }

  /** Whether such positions have the receipt of this statement. */
  public static boolean names(Map<String, String> positions, String id) {
    return positions.containsKey(PREFIX + id);
  }

  /** Records the receipts in some work, and returns its other positions. */
  static Map<String, String> record(PendingWork work, TableState state, Transaction transaction) {
    Map<String, String> others = new HashMap<>();
    Set<Effect> effects = EnumSet.noneOf(Effect.class);
    work.positions()
        .forEach(
            (name, value) -> {
              if (!name.startsWith(PREFIX)) {
                others.put(name, value);
                return;
              }
              transaction.edit(new Edit.EndJob(name.substring(PREFIX.length())));
              effects.add(Effect.valueOf(value));
            });
    if (effects.contains(Effect.ORDERS) || effects.contains(Effect.TRUNCATES)) {
      transaction.edit(new Edit.SetMark(Edit.Mark.READING_STATEMENT, work.instant()));
    }
    if (effects.contains(Effect.TRUNCATES) && !state.tombstones().isEmpty()) {
      transaction.edit(new Edit.RetireTombstones(work.instant(), state.tombstones()));
    }
    return others;
  }
}
