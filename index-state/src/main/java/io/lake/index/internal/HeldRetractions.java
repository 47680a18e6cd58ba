package io.lake.index.internal;

import io.lake.table.spi.data.KeyHash;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The retractions that one writer holds, at most one for each key, oldest first. */
final class HeldRetractions {
  /** About what the map, the hash, the entry and the array take beside the encoded change. */
  private static final int OVERHEAD_BYTES = 136;

  private static final long NO_BARRIER_YET = Long.MAX_VALUE;

  private static final class Entry {
    final byte[] change;
    final long waitMillis;
    long dueAt = NO_BARRIER_YET;

    Entry(byte[] change, long waitMillis) {
      this.change = change;
      this.waitMillis = waitMillis;
    }
  }

  private final Map<KeyHash, Entry> entries = new LinkedHashMap<>();
  private long bytes;

  boolean isEmpty() {
    return entries.isEmpty();
  }

  /** The memory held. */
  long bytes() {
    return bytes;
  }

  /** Holds a retraction of a key that has none. Its wait starts at the next barrier. */
  void add(KeyHash key, byte[] change, long waitMillis) {
    entries.put(key, new Entry(change, waitMillis));
    bytes += change.length + OVERHEAD_BYTES;
  }

  byte @Nullable [] remove(KeyHash key) {
    Entry entry = entries.remove(key);
    return entry == null ? null : release(entry);
  }

  byte[] removeOldest() {
    Iterator<Entry> all = entries.values().iterator();
    Entry oldest = all.next();
    all.remove();
    return release(oldest);
  }

  /** For a barrier: starts the waits of new retractions, and removes those whose wait is over. */
  List<byte[]> removeDue(long now) {
    List<byte[]> due = new ArrayList<>();
    for (Iterator<Entry> all = entries.values().iterator(); all.hasNext(); ) {
      Entry entry = all.next();
      entry.dueAt = Math.min(entry.dueAt, now + entry.waitMillis);
      if (entry.dueAt <= now) {
        all.remove();
        due.add(release(entry));
      }
    }
    return due;
  }

  List<byte[]> changes() {
    return entries.values().stream().map(entry -> entry.change).toList();
  }

  private byte[] release(Entry entry) {
    bytes -= entry.change.length + OVERHEAD_BYTES;
    return entry.change;
  }
}
