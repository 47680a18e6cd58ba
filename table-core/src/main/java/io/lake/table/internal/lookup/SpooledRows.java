package io.lake.table.internal.lookup;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A hash index of a {@link RowSpool}. The index is stored in the spill file too, unless it is tiny.
 */
final class SpooledRows {
  private static final int FREE = 0;

  private static final int MOST_SLOTS_ON_HEAP = 256;

  private final RowSpool spool;
  private IntBuffer hashes = IntBuffer.allocate(16);
  private LongBuffer positions = LongBuffer.allocate(16);
  private int count;
  private long bytes;

  SpooledRows(RowSpool spool) {
    this.spool = spool;
  }

  /** How much of the spool was written for these rows. */
  long bytes() {
    return bytes;
  }

  /** Adds the cursor's rows beside any others of their keys, and closes it. */
  void addAll(RowCursor rows) throws IOException {
    load(rows, false);
  }

  /** Lets each of the cursor's changes replace its key's entry, and closes it. */
  void putAll(RowCursor changes) throws IOException {
    load(changes, true);
  }

  List<RowSpool.Entry> get(Bytes key) throws IOException {
    List<RowSpool.Entry> entries = new ArrayList<>(1);
    int hash = hash(key);
    for (int slot = first(hash); hashes.get(slot) != FREE; slot = first(slot + 1)) {
      RowSpool.Entry entry = hashes.get(slot) == hash ? spool.read(positions.get(slot), key) : null;
      if (entry != null) {
        entries.add(entry);
      }
    }
    return entries;
  }

  private void load(RowCursor changes, boolean replace) throws IOException {
    try (changes) {
      while (changes.next()) {
        put(changes.key(), changes.isDelete() ? null : changes.row(), replace);
      }
    }
  }

  private void put(Bytes key, @Nullable Bytes row, boolean replace) throws IOException {
    int hash = hash(key);
    int slot = first(hash);
    while (hashes.get(slot) != FREE
        && (!replace || hashes.get(slot) != hash || spool.read(positions.get(slot), key) == null)) {
      slot = first(slot + 1);
    }
    count += hashes.get(slot) == FREE ? 1 : 0;
    hashes.put(slot, hash);
    positions.put(slot, spool.size());
    spool.append(key, row);
    bytes += spool.size() - positions.get(slot);
    if (count > hashes.capacity() / 4 * 3) {
      grow();
    }
  }

  private void grow() throws IOException {
    IntBuffer oldHashes = hashes;
    LongBuffer oldPositions = positions;
    int slots = oldHashes.capacity() * 2;
    if (slots <= MOST_SLOTS_ON_HEAP) {
      hashes = IntBuffer.allocate(slots);
      positions = LongBuffer.allocate(slots);
    } else {
      long start = spool.size();
      positions = spool.allocate(Math.multiplyExact(slots, Long.BYTES)).asLongBuffer();
      hashes = spool.allocate(slots * Integer.BYTES).asIntBuffer();
      bytes += spool.size() - start;
    }
    for (int i = 0; i < oldHashes.capacity(); i++) {
      int hash = oldHashes.get(i);
      if (hash != FREE) {
        int slot = first(hash);
        while (hashes.get(slot) != FREE) {
          slot = first(slot + 1);
        }
        hashes.put(slot, hash);
        positions.put(slot, oldPositions.get(i));
      }
    }
  }

  private int first(int hash) {
    return hash & (hashes.capacity() - 1);
  }

  private static int hash(Bytes key) {
    int hash = KeyHash.of(key).hashCode();
    return hash == FREE ? 1 : hash;
  }
}
