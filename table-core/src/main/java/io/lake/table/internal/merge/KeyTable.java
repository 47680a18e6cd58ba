package io.lake.table.internal.merge;

import java.util.Arrays;
import java.util.function.IntConsumer;

/**
 * A hash table from 128-bit key hashes to a few longs each, with a fixed memory limit. An entry's
 * index is valid until the next {@link #add}.
 */
public final class KeyTable {
  static final int ABSENT = -1;
  static final int FULL = -2;

  private static final int SMALLEST = 16;
  private static final int INITIAL = 1024;
  private static final int LONGS_PER_CACHE_LINE = 8;

  private final int stride;
  private final int maxSlots;
  private long[] table;
  private int slots;
  private int size;

  @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping the loads of prefetch.
  private long prefetched;

  KeyTable(int valuesPerKey, long memoryBytes) {
    stride = 2 + valuesPerKey;
    // While it grows, the table also holds an old array of half the size.
    long longs = Math.min(memoryBytes / Long.BYTES / 3 * 2, 1 << 30);
    maxSlots = (int) Math.max(SMALLEST, longs / stride);
    slots = maxSlots;
    while (slots > INITIAL) {
      slots /= 2;
    }
    table = new long[slots * stride];
  }

  private KeyTable(int stride, int slots, int maxSlots) {
    this.stride = stride;
    this.maxSlots = maxSlots;
    this.slots = slots;
    this.table = new long[Math.multiplyExact(slots, stride)];
  }

  /** A table that has room for so many keys from the start, and so is never full. */
  public static KeyTable sizedFor(int valuesPerKey, int keys) {
    int slots = keys + keys / 2 + 4;
    return new KeyTable(2 + valuesPerKey, slots, slots);
  }

  public int size() {
    return size;
  }

  /** Returns the key's entry, or {@link #ABSENT}. */
  int find(long high, long low) {
    int entry = probe(high, low | 1);
    return table[entry] == 0 ? ABSENT : entry;
  }

  /** Returns the key's entry, whose values are 0 if it is new, or {@link #FULL}. */
  public int add(long high, long low) {
    // One bit of the hash marks a slot as taken.
    long taken = low | 1;
    int entry = probe(high, taken);
    if (table[entry] != 0) {
      return entry;
    }
    if (size >= slots - slots / 4) {
      return grow() ? add(high, low) : FULL;
    }
    table[entry] = taken;
    table[entry + 1] = high;
    size++;
    return entry;
  }

  /** Loads the slots of keys that are about to be sought, so that their cache misses overlap. */
  public void prefetch(long[] lows, int count) {
    long sum = 0;
    for (int i = 0; i < count; i++) {
      int entry = home(lows[i]);
      sum += table[entry] + table[Math.min(entry + LONGS_PER_CACHE_LINE, table.length - 1)];
    }
    prefetched = sum;
  }

  public long get(int entry, int value) {
    return table[entry + 2 + value];
  }

  public void set(int entry, int value, long content) {
    table[entry + 2 + value] = content;
  }

  void forEach(IntConsumer action) {
    for (int entry = 0; entry < table.length; entry += stride) {
      if (table[entry] != 0) {
        action.accept(entry);
      }
    }
  }

  void clear() {
    Arrays.fill(table, 0);
    size = 0;
  }

  // The slot comes from the low half: the keys of a file group share the top of the high half.
  private int home(long low) {
    return (int) (((low >>> 32) * slots) >>> 32) * stride;
  }

  private int probe(long high, long taken) {
    long[] array = table;
    int entry = home(taken);
    while (array[entry] != 0 && (array[entry] != taken || array[entry + 1] != high)) {
      entry += stride;
      if (entry == array.length) {
        entry = 0;
      }
    }
    return entry;
  }

  private boolean grow() {
    if (slots > maxSlots / 2) {
      return false;
    }
    long[] old = table;
    slots *= 2;
    table = new long[slots * stride];
    for (int from = 0; from < old.length; from += stride) {
      if (old[from] != 0) {
        int to = probe(old[from + 1], old[from]);
        for (int i = 0; i < stride; i++) {
          table[to + i] = old[from + i];
        }
      }
    }
    return true;
  }
}
