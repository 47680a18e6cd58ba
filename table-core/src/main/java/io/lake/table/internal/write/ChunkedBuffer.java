package io.lake.table.internal.write;

import static io.lake.table.internal.write.ChunkPool.CHUNK_BYTES;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** Bytes appended to chunks from a pool. */
final class ChunkedBuffer extends OutputStream {
  private static final byte[] NO_CHUNK = new byte[0];

  private final ChunkPool pool;
  private final List<byte[]> chunks = new ArrayList<>();
  private byte[] last = NO_CHUNK;
  private int usedOfLast;
  private int size;

  ChunkedBuffer(ChunkPool pool) {
    this.pool = pool;
  }

  int size() {
    return size;
  }

  /** The memory held. */
  long capacity() {
    return (long) chunks.size() * CHUNK_BYTES;
  }

  @Override
  public void write(int value) {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] source, int offset, int length) {
    size = Math.addExact(size, length);
    for (int done = 0; done < length; ) {
      if (usedOfLast == last.length) {
        last = pool.take();
        chunks.add(last);
        usedOfLast = 0;
      }
      int part = Math.min(length - done, last.length - usedOfLast);
      System.arraycopy(source, offset + done, last, usedOfLast, part);
      usedOfLast += part;
      done += part;
    }
  }

  void copyTo(OutputStream out, int from, int to) throws IOException {
    for (int at = from; at < to; ) {
      int part = Math.min(to - at, CHUNK_BYTES - at % CHUNK_BYTES);
      out.write(chunks.get(at / CHUNK_BYTES), at % CHUNK_BYTES, part);
      at += part;
    }
  }

  /** Returns the chunks to the pool; the buffer must not be used again. */
  void release() {
    chunks.forEach(pool::giveBack);
    chunks.clear();
  }
}
