package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumOutput;
import java.util.Arrays;

/** The distinct values of a column chunk, numbered in order of appearance. */
final class DictionaryBuilder {
  private static final int MOST_BYTES = 1 << 20;
  private static final int MOST_ENTRIES = 1 << 16;
  private static final long MIX = 0x9E3779B97F4A7C15L;

  private final DatumOutput entries = new DatumOutput();
  private final int width;
  private int[] slots = new int[64];
  private long[] hashes = new long[16];
  private int[] offsets = new int[17];
  private int size;

  /** Values are {@code width} bytes wide, or follow their length if it is zero. */
  DictionaryBuilder(int width) {
    this.width = width;
  }

  int size() {
    return size;
  }

  /** The values in plain encoding. */
  DatumOutput entries() {
    return entries;
  }

  long memoryBytes() {
    return entries.size() + 28L * size;
  }

  /** Numbers plain values. Gives up, returning false, once the dictionary is too large. */
  boolean encode(byte[] plain, int count, int[] ids, int mostEntries) {
    int limit = Math.min(mostEntries, MOST_ENTRIES);
    int at = 0;
    for (int i = 0; i < count; i++) {
      int length = width > 0 ? width : Integer.BYTES + Binary.intAt(plain, at);
      long hash = hash(plain, at, length);
      int id = find(hash, plain, at, length);
      if (id < 0) {
        if (size >= limit || length > MOST_BYTES - entries.size()) {
          return false;
        }
        id = add(hash, plain, at, length);
      }
      ids[i] = id;
      at += length;
    }
    return true;
  }

  private int find(long hash, byte[] plain, int at, int length) {
    for (int slot = slotOf(hash); slots[slot] != 0; slot = (slot + 1) & (slots.length - 1)) {
      int id = slots[slot] - 1;
      if (hashes[id] == hash && holds(id, plain, at, length)) {
        return id;
      }
    }
    return -1;
  }

  /** Given equal hashes. Values of one length up to eight bytes never share a hash. */
  private boolean holds(int id, byte[] plain, int at, int length) {
    return length <= Long.BYTES
        ? width > 0 || offsets[id + 1] - offsets[id] == length
        : Arrays.equals(entries.array(), offsets[id], offsets[id + 1], plain, at, at + length);
  }

  private int add(long hash, byte[] plain, int at, int length) {
    if (size == hashes.length) {
      hashes = Arrays.copyOf(hashes, size * 2);
      offsets = Arrays.copyOf(offsets, size * 2 + 1);
      slots = new int[size * 8];
      for (int id = 0; id < size; id++) {
        place(id);
      }
    }
    entries.writeRaw(plain, at, length);
    hashes[size] = hash;
    offsets[size + 1] = entries.size();
    place(size);
    return size++;
  }

  private void place(int id) {
    int slot = slotOf(hashes[id]);
    while (slots[slot] != 0) {
      slot = (slot + 1) & (slots.length - 1);
    }
    slots[slot] = id + 1;
  }

  private int slotOf(long hash) {
    return (int) (((hash ^ (hash >>> 32)) * MIX) >>> 40) & (slots.length - 1);
  }

  private static long hash(byte[] array, int at, int length) {
    int end = at + length;
    long hash = 0;
    if (length >= Long.BYTES) {
      for (int i = at; i < end - Long.BYTES; i += Long.BYTES) {
        hash = Long.rotateLeft((hash ^ Binary.longAt(array, i)) * MIX, 29);
      }
      hash ^= Binary.longAt(array, end - Long.BYTES);
    } else if (length >= Integer.BYTES) {
      hash =
          (long) Binary.intAt(array, at) << 32
              | Integer.toUnsignedLong(Binary.intAt(array, end - Integer.BYTES));
    } else {
      for (int i = at; i < end; i++) {
        hash = hash << Byte.SIZE | (array[i] & 0xFF);
      }
    }
    return hash * MIX;
  }
}
