package io.lake.table.internal.write;

import java.util.ArrayDeque;
import java.util.Deque;

/** A pool of small arrays of one size, so that buffering rows makes no garbage. */
final class ChunkPool {
  static final int CHUNK_BYTES = 32 << 10;

  private final Deque<byte[]> free = new ArrayDeque<>();

  byte[] take() {
    byte[] chunk = free.pollLast();
    return chunk != null ? chunk : new byte[CHUNK_BYTES];
  }

  /** Keeps the array if it is of the pool's size. */
  void giveBack(byte[] chunk) {
    if (chunk.length == CHUNK_BYTES) {
      free.addLast(chunk);
    }
  }

  /** Lets go of the arrays beyond so many bytes. */
  void trimTo(long bytes) {
    while (!free.isEmpty() && (long) free.size() * CHUNK_BYTES > bytes) {
      free.removeLast();
    }
  }
}
