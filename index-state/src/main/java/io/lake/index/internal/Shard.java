package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;

/**
 * One shard's entries: a hash table of fixed size with linear probing, packed into byte arrays so
 * that a look-up misses the cache once. Entries are never removed; {@link #copy} leaves expired
 * ones behind.
 *
 * <p>A slot is a {@link Place}, 16 bytes of hash, and the ordering value: nothing, the eight bytes
 * themselves, or the offset and length of a wide value in the arena.
 */
final class Shard {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  static final int RANK_BITS = 31;

  private static final int HIGH = 4;
  private static final int LOW = 12;
  private static final int ORDERING = 20;
  private static final int WIDE_LENGTH = 24;
  private static final int CACHE_LINE = 64;

  /** G1 would round an array of half a region or more up to whole regions, and so waste heap. */
  private static final int PAGE_BITS = 12;

  private static final int PAGE_SLOTS = 1 << PAGE_BITS;

  private static final double FULLEST = 0.85;
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  /** An amount of content: entries, and the bytes of their wide ordering values. */
  record Size(int entries, int wideBytes) {
    static final Size ZERO = new Size(0, 0);

    Size plus(Size other) {
      return new Size(
          Math.addExact(entries, other.entries), Math.addExact(wideBytes, other.wideBytes));
    }

    /** A quarter more: growing in such steps keeps a slot's share of the table near 40 bytes. */
    Size withRoom() {
      return plus(new Size(entries / 4 + 8, wideBytes == 0 ? 0 : wideBytes / 4 + entries + 64));
    }

    Size atMost(Size other) {
      return new Size(Math.min(entries, other.entries), Math.min(wideBytes, other.wideBytes));
    }
  }

  private final OrderingKind kind;
  private final Size limit;
  private final int slotBytes;
  private final int slotCount;
  private final byte[][] pages;
  private final byte[] arena;
  private final BitSet changed;
  private int entries;
  private int arenaUsed;
  private boolean mayHoldTombstones;

  Shard(OrderingKind kind, Size limit) {
    this.kind = kind;
    this.limit = limit;
    slotBytes = slotBytes(kind);
    slotCount = slotCount(limit);
    pages = new byte[(slotCount - 1) / PAGE_SLOTS + 1][];
    for (int page = 0; page < pages.length; page++) {
      pages[page] = new byte[Math.min(PAGE_SLOTS, slotCount - page * PAGE_SLOTS) * slotBytes];
    }
    arena = new byte[limit.wideBytes()];
    changed = new BitSet(slotCount);
  }

  /** The memory that a shard with this limit takes. */
  static long bytesFor(OrderingKind kind, Size limit) {
    long slots = slotCount(limit);
    return limit.entries() == 0
        ? 0
        : slots * slotBytes(kind) + slots / Byte.SIZE + limit.wideBytes();
  }

  Size limit() {
    return limit;
  }

  int entries() {
    return entries;
  }

  /** The key's slot, or the complement of the free slot that it would take. */
  int find(long high, long low) {
    int slot = home(low);
    while (place(slot) != Place.NONE) {
      if (low(slot) == low && high(slot) == high) {
        return slot;
      }
      slot = slot + 1 == slotCount ? 0 : slot + 1;
    }
    return ~slot;
  }

  /**
   * Loads the cache lines that a search and a change of the key start in. The result means nothing.
   */
  int prefetch(long low) {
    int slot = home(low);
    byte[] page = pageOf(slot);
    int at = offsetOf(slot);
    return page[at]
        + page[Math.min(at + CACHE_LINE, page.length - 1)]
        + (changed.get(slot) ? 1 : 0);
  }

  int place(int slot) {
    return (int) INT.get(pageOf(slot), offsetOf(slot));
  }

  long high(int slot) {
    return (long) LONG.get(pageOf(slot), offsetOf(slot) + HIGH);
  }

  long low(int slot) {
    return (long) LONG.get(pageOf(slot), offsetOf(slot) + LOW);
  }

  Bytes ordering(int slot, Bytes view) {
    byte[] page = pageOf(slot);
    int at = offsetOf(slot) + ORDERING;
    return kind == OrderingKind.WIDE
        ? view.set(arena, (int) INT.get(page, at), wideLength(slot))
        : view.set(page, at, slotBytes - ORDERING);
  }

  /** The eight bytes as a big-endian number. */
  long narrowOrdering(int slot) {
    return Long.reverseBytes((long) LONG.get(pageOf(slot), offsetOf(slot) + ORDERING));
  }

  void copyNarrowOrdering(int slot, byte[] target) {
    LONG.set(target, 0, (long) LONG.get(pageOf(slot), offsetOf(slot) + ORDERING));
  }

  /** The size of an entry with this ordering value. */
  Size sizeOf(Bytes ordering) {
    return new Size(1, kind == OrderingKind.WIDE ? ordering.length() : 0);
  }

  /** Whether {@link #put} has room for the value at what {@link #find} returned. */
  boolean fits(int found, Bytes ordering) {
    if (found < 0 && entries == limit.entries()) {
      return false;
    }
    return kind != OrderingKind.WIDE
        || ordering.length() <= arena.length - arenaUsed
        || (found >= 0 && ordering.length() <= wideLength(found));
  }

  /** Whether there is room for this much more. */
  boolean fits(Size more) {
    return more.entries() <= limit.entries() - entries
        && more.wideBytes() <= arena.length - arenaUsed;
  }

  /** Sets an entry at what {@link #find} returned, and marks it as changed. */
  void put(int found, long high, long low, int place, Bytes ordering) {
    changed.set(store(found, high, low, place, ordering));
  }

  /** The first slot from this one on that holds an entry, or -1. */
  int nextEntry(int from) {
    for (int slot = from; slot < slotCount; slot++) {
      if (place(slot) != Place.NONE) {
        return slot;
      }
    }
    return -1;
  }

  /** The slots that hold entries, in order of rank. */
  int[] slotsByRank() {
    long[] ranked = new long[entries];
    for (int slot = nextEntry(0), i = 0; slot >= 0; slot = nextEntry(slot + 1)) {
      ranked[i++] = (long) rankOf(low(slot)) << Integer.SIZE | slot;
    }
    Arrays.sort(ranked);
    int[] slots = new int[entries];
    Arrays.setAll(slots, i -> (int) ranked[i]);
    return slots;
  }

  /** A number of {@link #RANK_BITS} that grows with the slot that a key is first tried in. */
  static int rankOf(long low) {
    return (int) ((low * GOLDEN_RATIO) >>> (Long.SIZE - RANK_BITS));
  }

  /** The first slot from this one on whose entry has changed, or -1. */
  int nextChange(int from) {
    return changed.nextSetBit(from);
  }

  int changes() {
    return changed.cardinality();
  }

  void forgetChanges() {
    changed.clear();
  }

  /** The size of the entries that have not expired. */
  Size measure(int horizon) {
    if (!mayHoldTombstones && kind != OrderingKind.WIDE) {
      return new Size(entries, 0);
    }
    int kept = 0;
    int wideBytes = 0;
    for (int slot = nextEntry(0); slot >= 0; slot = nextEntry(slot + 1)) {
      if (!Place.isExpired(place(slot), horizon)) {
        kept++;
        wideBytes += kind == OrderingKind.WIDE ? wideLength(slot) : 0;
      }
    }
    return new Size(kept, wideBytes);
  }

  /** A shard with the entries that have not expired, which must be within the limit. */
  Shard copy(Size newLimit, int horizon) {
    Shard copy = new Shard(kind, newLimit);
    // The keys are distinct, so bits can find their slots. Probing would mispredict for most.
    BitSet taken = new BitSet(copy.slotCount);
    Bytes view = new Bytes();
    for (int slot = 0; slot < slotCount; slot++) {
      int place = place(slot);
      if (place != Place.NONE && !Place.isExpired(place, horizon)) {
        long low = low(slot);
        int target = taken.nextClearBit(copy.home(low));
        target = target < copy.slotCount ? target : taken.nextClearBit(0);
        taken.set(target);
        copy.store(~target, high(slot), low, place, ordering(slot, view));
        if (changed.get(slot)) {
          copy.changed.set(target);
        }
      }
    }
    return copy;
  }

  private byte[] pageOf(int slot) {
    return pages[slot >>> PAGE_BITS];
  }

  private int offsetOf(int slot) {
    return (slot & (PAGE_SLOTS - 1)) * slotBytes;
  }

  private int home(long low) {
    return (int) (((long) rankOf(low) * slotCount) >>> RANK_BITS);
  }

  private int store(int found, long high, long low, int place, Bytes ordering) {
    int slot = found < 0 ? ~found : found;
    byte[] page = pageOf(slot);
    int at = offsetOf(slot);
    if (found < 0) {
      entries++;
      LONG.set(page, at + HIGH, high);
      LONG.set(page, at + LOW, low);
    }
    INT.set(page, at, place);
    mayHoldTombstones |= Place.isTombstone(place);
    if (kind == OrderingKind.NARROW) {
      LONG.set(page, at + ORDERING, (long) LONG.get(ordering.array(), ordering.offset()));
    } else if (kind == OrderingKind.WIDE) {
      if (ordering.length() > wideLength(slot)) {
        INT.set(page, at + ORDERING, arenaUsed);
        arenaUsed += ordering.length();
      }
      INT.set(page, at + WIDE_LENGTH, ordering.length());
      System.arraycopy(
          ordering.array(),
          ordering.offset(),
          arena,
          (int) INT.get(page, at + ORDERING),
          ordering.length());
    }
    return slot;
  }

  private int wideLength(int slot) {
    return (int) INT.get(pageOf(slot), offsetOf(slot) + WIDE_LENGTH);
  }

  private static int slotBytes(OrderingKind kind) {
    return kind == OrderingKind.NONE ? ORDERING : ORDERING + Long.BYTES;
  }

  /** Always leaves a slot free, at which a search ends. */
  private static int slotCount(Size limit) {
    return (int) (limit.entries() / FULLEST) + 1;
  }
}
