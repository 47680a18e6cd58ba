package io.lake.table.internal.complete;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows by the hash of their key. It only grows, and is dropped whole. Not thread-safe.
 *
 * <p>A slot of a hash table is 16 bytes of hash and an address: the number of a page, counted from
 * 1, and an offset in it. There a row has its capacity, its length and its bytes.
 */
final class RowCache implements AutoCloseable {
  /** Each table grows by itself, so no step is large. */
  private static final int TABLES = 256;

  private static final int FIRST_SLOTS = 8;
  private static final int SLOT_BYTES = 24;
  private static final int ADDRESS = 16;
  private static final int ROW_HEADER = 8;
  private static final int PAGE_BYTES = 256 << 10;

  private final CacheMemory memory;
  private final @Nullable ByteBuffer[] tables = new ByteBuffer[TABLES];
  private final int[] sizes = new int[TABLES];
  private final List<ByteBuffer> pages = new ArrayList<>();
  private final DatumOutput found = new DatumOutput();
  private final Bytes view = new Bytes();

  RowCache(CacheMemory memory) {
    this.memory = memory;
  }

  boolean has(long high, long low) {
    return addressOf(high, low) != 0;
  }

  /** Valid until the next call. */
  @Nullable Bytes get(long high, long low) {
    long address = addressOf(high, low);
    if (address == 0) {
      return null;
    }
    ByteBuffer page = pageOf(address);
    int length = page.getInt((int) address + Integer.BYTES);
    found.clear();
    found.reserve(length);
    page.get((int) address + ROW_HEADER, found.array(), 0, length);
    return found.view(view);
  }

  void put(long high, long low, Bytes row) throws IOException {
    int number = tableOf(high);
    ByteBuffer table = tables[number];
    if (table == null || sizes[number] >= table.capacity() / SLOT_BYTES / 4 * 3) {
      table = grow(number);
    }
    int slot = slotOf(table, high, low);
    long address = table.getLong(slot + ADDRESS);
    if (address == 0 || pageOf(address).getInt((int) address) < row.length()) {
      sizes[number] += address == 0 ? 1 : 0;
      // A row that has grown gets room to grow on, which bounds the space that is left behind.
      address = reserve(row.length() + row.length() / (address == 0 ? 16 : 4) + 2);
      table.putLong(slot, high).putLong(slot + Long.BYTES, low).putLong(slot + ADDRESS, address);
    }
    pageOf(address)
        .putInt((int) address + Integer.BYTES, row.length())
        .put((int) address + ROW_HEADER, row.array(), row.offset(), row.length());
  }

  @Override
  public void close() {
    Arrays.fill(tables, null);
    pages.clear();
    memory.close();
  }

  private long addressOf(long high, long low) {
    ByteBuffer table = tables[tableOf(high)];
    return table == null ? 0 : table.getLong(slotOf(table, high, low) + ADDRESS);
  }

  private ByteBuffer pageOf(long address) {
    return pages.get((int) (address >>> Integer.SIZE) - 1);
  }

  private long reserve(int capacity) throws IOException {
    int bytes = ROW_HEADER + capacity;
    if (pages.isEmpty() || pages.get(pages.size() - 1).remaining() < bytes) {
      pages.add(memory.allocate(Math.max(bytes, PAGE_BYTES)));
    }
    ByteBuffer page = pages.get(pages.size() - 1);
    int offset = page.position();
    page.putInt(offset, capacity).position(offset + bytes);
    return (long) pages.size() << Integer.SIZE | offset;
  }

  private ByteBuffer grow(int number) throws IOException {
    ByteBuffer old = tables[number];
    ByteBuffer table =
        memory.allocate(
            old == null ? FIRST_SLOTS * SLOT_BYTES : Math.multiplyExact(2, old.capacity()));
    if (old != null) {
      for (int slot = 0; slot < old.capacity(); slot += SLOT_BYTES) {
        if (old.getLong(slot + ADDRESS) != 0) {
          table.put(
              slotOf(table, old.getLong(slot), old.getLong(slot + Long.BYTES)),
              old,
              slot,
              SLOT_BYTES);
        }
      }
      memory.free(old);
    }
    tables[number] = table;
    return table;
  }

  /** By the low bits, since the high ones are the shard's and so much alike in one writer. */
  private static int tableOf(long high) {
    return (int) high & (TABLES - 1);
  }

  /** The offset of the key's slot, or of the free one that it would take. */
  private static int slotOf(ByteBuffer table, long high, long low) {
    int slot = ((int) low & (table.capacity() / SLOT_BYTES - 1)) * SLOT_BYTES;
    while (table.getLong(slot + ADDRESS) != 0
        && (table.getLong(slot + Long.BYTES) != low || table.getLong(slot) != high)) {
      slot = slot + SLOT_BYTES == table.capacity() ? 0 : slot + SLOT_BYTES;
    }
    return slot;
  }
}
