package io.lake.table.internal.write;

import java.util.ArrayDeque;
import java.util.Deque;

/** A pool of small arrays of one size, so that buffering rows makes no garbage. */
final class ChunkPool {
  /** Small, because every file group that an instant touches takes at least one. */
  static final int CHUNK_BYTES = 8 << 10;

  private final Deque<byte[]> free = new ArrayDeque<>();
  private final long mostFree;

  ChunkPool(long retainedBytes) {
    mostFree = retainedBytes / CHUNK_BYTES;
  }

  byte[] take() {
    byte[] chunk = free.pollLast();
    return chunk != null ? chunk : new byte[CHUNK_BYTES];
  }

  void giveBack(byte[] chunk) {
    if (free.size() < mostFree) {
      free.addLast(chunk);
    }
  }

  void clear() {
    free.clear();
  }
}
