package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.write.Change;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds the updates that lack a TOAST value and have arrived ahead of any row to take it from.
 * Their log positions put them in order whenever they are applied, so they can wait for that row.
 * None waits past a barrier, and so none is in a checkpoint.
 */
final class EarlyUpdates {
  private static final long MOST_BYTES = 16 << 20;

  /** About what the map, the hash and the list take beside an encoded change. */
  private static final int OVERHEAD_BYTES = 160;

  private final Upserter upserter;
  private final Map<KeyHash, List<byte[]>> byKey = new LinkedHashMap<>();
  private long bytes;

  EarlyUpdates(Upserter upserter) {
    this.upserter = upserter;
  }

  /** Returns whether the change is such an update, which is then taken care of. */
  boolean hold(Change change) throws Exception {
    boolean early =
        change.part() == Change.Part.UPDATES
            && change.logPosition().length() > 0
            && upserter.addsRow(change);
    if (early) {
      byte[] update = change.copy();
      byKey.computeIfAbsent(change.hash(), key -> new ArrayList<>(1)).add(update);
      bytes += update.length + OVERHEAD_BYTES;
      giveUpDownTo(MOST_BYTES);
    }
    return early;
  }

  /** Tries a key's updates again, once another of its changes has been applied. */
  void retry(Change applied) throws Exception {
    if (byKey.isEmpty()) {
      return;
    }
    for (Change update : remove(applied.hash())) {
      if (!hold(update)) {
        upserter.applyOvertaken(update);
      }
    }
  }

  /** Applies every update, which makes a bad row of each that still has no row to build on. */
  void giveUp() throws Exception {
    giveUpDownTo(0);
  }

  List<Change> remove(KeyHash key) {
    List<Change> updates = new ArrayList<>();
    for (byte[] update : byKey.getOrDefault(key, List.of())) {
      bytes -= update.length + OVERHEAD_BYTES;
      updates.add(new Change().wrap(Bytes.of(update)));
    }
    byKey.remove(key);
    return updates;
  }

  private void giveUpDownTo(long most) throws Exception {
    while (bytes > most) {
      for (Change update : remove(byKey.keySet().iterator().next())) {
        upserter.apply(update);
      }
    }
  }
}
