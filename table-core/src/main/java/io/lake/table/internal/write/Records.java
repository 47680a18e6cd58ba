package io.lake.table.internal.write;

import io.lake.table.spi.data.Bytes;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.List;

/**
 * The records of a {@link RowBuffer}, numbered in the order of their arrival. They are far larger
 * than the processor's cache, so every way to read them loads many at once, and their misses
 * overlap.
 */
final class Records {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int CACHE_LINE = 64;
  private static final int PREFETCHED_LINES = 4;

  private final List<Bytes> content;
  private final byte[][] chunks;

  /** For each record, the number of its chunk in the high half and its offset in the low. */
  private final long[] addresses;

  private int locatedChunks;
  private int located;

  @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping the loads that prefetch.
  private int prefetched;

  Records(List<Bytes> content, int count) {
    this.content = content;
    this.chunks = content.stream().map(Bytes::array).toArray(byte[][]::new);
    this.addresses = new long[count];
  }

  static void putLength(byte[] chunk, int at, int length) {
    INT.set(chunk, at, length);
  }

  int count() {
    return addresses.length;
  }

  /** Finds the records of the next chunk, and returns how many are now known in all. */
  int locateMore() {
    byte[] chunk = chunks[locatedChunks];
    int end = content.get(locatedChunks).length();
    int sum = 0;
    for (int at = 0; at < Math.min(end, ChunkPool.CHUNK_BYTES); at += CACHE_LINE) {
      sum += chunk[at];
    }
    prefetched = sum;
    for (int at = 0; at < end; at += Integer.BYTES + (int) INT.get(chunk, at)) {
      addresses[located++] = (long) locatedChunks << Integer.SIZE | at;
    }
    locatedChunks++;
    return located;
  }

  /** Points the view at a record that has been located. */
  Bytes get(int record, Bytes view) {
    byte[] chunk = chunks[(int) (addresses[record] >>> Integer.SIZE)];
    int at = (int) addresses[record];
    return view.set(chunk, at + Integer.BYTES, (int) INT.get(chunk, at));
  }

  /** Loads the starts of some of the listed records, which are about to be read. */
  void prefetch(int[] records, int from, int to) {
    long addressSum = 0;
    for (int i = from; i < to; i++) {
      addressSum += addresses[records[i]];
    }
    int sum = (int) addressSum;
    for (int i = from; i < to; i++) {
      byte[] chunk = chunks[(int) (addresses[records[i]] >>> Integer.SIZE)];
      int at = (int) addresses[records[i]];
      for (int line = 0; line < PREFETCHED_LINES; line++) {
        sum += chunk[Math.min(at + line * CACHE_LINE, chunk.length - 1)];
      }
    }
    prefetched = sum;
  }
}
