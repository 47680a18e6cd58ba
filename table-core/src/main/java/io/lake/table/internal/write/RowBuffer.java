package io.lake.table.internal.write;

import io.lake.table.spi.data.Bytes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The records of one file, in the order of their arrival. It starts tiny, since an instant may
 * touch any number of files, and can move what it holds to the local disk. The writer's thread
 * fills it, and then any one thread {@link #load loads} it.
 */
final class RowBuffer {
  /** What the heap spends on a file's buffer, its name and their entries in maps. */
  static final int FIXED_BYTES = 512;

  private static final int FIRST_BYTES = 128;

  /** About what an entry of {@link #spilled} takes. */
  private static final int BYTES_PER_SPILL = 32;

  /** Whole records in the spill file. */
  private record Spilled(long position, int length) {}

  private final WriteBuffers owner;
  private final List<Spilled> spilled = new ArrayList<>(0);

  /**
   * The chunks before the open one. Each holds whole records, and each record follows its length.
   */
  private final List<Bytes> full = new ArrayList<>(0);

  private byte[] open = Bytes.NONE.array();
  private int used;
  private long capacity;
  private long size;
  private int records;

  RowBuffer(WriteBuffers owner) {
    this.owner = owner;
  }

  /** Adds a record that is given in two parts. */
  void add(Bytes head, Bytes tail) {
    int length = head.length() + tail.length();
    if (Integer.BYTES + length > open.length - used) {
      makeRoom(Integer.BYTES + length);
    }
    Records.putLength(open, used, length);
    int at = used + Integer.BYTES;
    System.arraycopy(head.array(), head.offset(), open, at, head.length());
    System.arraycopy(tail.array(), tail.offset(), open, at + head.length(), tail.length());
    used = at + length;
    size += Integer.BYTES + length;
    records++;
  }

  /** The size of the records, in memory or not. */
  long size() {
    return size;
  }

  int records() {
    return records;
  }

  long memoryBytes() {
    return FIXED_BYTES + capacity + (long) spilled.size() * BYTES_PER_SPILL;
  }

  /** Whether {@link #spill} would free much of its memory. */
  boolean isWorthSpilling() {
    return capacity >= memoryBytes() / 4;
  }

  /** Moves the records that are in memory to the local disk. */
  void spill() throws IOException {
    if (spilled.isEmpty()) {
      owner.spills.retain();
    }
    closeChunk();
    for (Bytes chunk : full) {
      spilled.add(new Spilled(owner.spills.append(chunk), chunk.length()));
    }
    releaseChunks();
  }

  /** All records in memory, until the buffer is released. */
  Records load() throws IOException {
    List<Bytes> chunks = new ArrayList<>();
    for (Spilled part : spilled) {
      chunks.add(Bytes.of(owner.spills.read(part.position(), part.length())));
    }
    chunks.addAll(full);
    chunks.add(new Bytes().set(open, 0, used));
    return new Records(chunks, records);
  }

  /** For the writer's thread. The buffer must not be used again. */
  void release() {
    closeChunk();
    releaseChunks();
    if (!spilled.isEmpty()) {
      owner.spills.release();
    }
  }

  private void makeRoom(int bytes) {
    if (used + bytes < ChunkPool.CHUNK_BYTES / 2 && full.isEmpty()) {
      int grown = Math.max(FIRST_BYTES, Integer.highestOneBit(used + bytes) * 2);
      capacity += grown - open.length;
      open = Arrays.copyOf(open, grown);
    } else {
      closeChunk();
      open = bytes > ChunkPool.CHUNK_BYTES / 2 ? new byte[bytes] : owner.pool.take();
      capacity += open.length;
    }
  }

  private void closeChunk() {
    if (used > 0) {
      full.add(new Bytes().set(open, 0, used));
    }
    open = Bytes.NONE.array();
    used = 0;
  }

  private void releaseChunks() {
    full.forEach(chunk -> owner.pool.giveBack(chunk.array()));
    full.clear();
    capacity = 0;
  }
}
