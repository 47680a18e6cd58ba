package io.lake.table.internal.parquet;

import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdOutputStream;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Compresses pages with Zstandard, under the same rules for its library as {@link Codecs}. */
final class Compressor {
  /** Faster levels save little time for many more bytes; see docs/performance.md. */
  private static final int LEVEL = 1;

  /** A larger page is streamed, so that no second copy of it is made. */
  private static final int LARGEST_BUFFERED = 4 << 20;

  /** Native memory, made at the first page. Making one for each costs a tenth of compressing it. */
  private @Nullable ZstdCompressCtx context;

  private final DatumOutput compressed = new DatumOutput();

  /** Returns one frame, in new arrays, of the head followed by the tail. It may add to the head. */
  List<Bytes> compress(DatumOutput head, Bytes tail) {
    if (tail.length() > LARGEST_BUFFERED) {
      return stream(head, tail);
    }
    head.writeRaw(tail);
    int bound = head.size() + (head.size() >>> 8) + 128;
    compressed.clear();
    compressed.reserve(bound);
    if (context == null) {
      context = new ZstdCompressCtx().setLevel(LEVEL);
    }
    compressed.truncate(
        context.compressByteArray(compressed.array(), 0, bound, head.array(), 0, head.size()));
    return List.of(Bytes.of(compressed.toByteArray()));
  }

  void close() {
    if (context != null) {
      context.close();
      context = null;
    }
  }

  private static List<Bytes> stream(DatumOutput head, Bytes tail) {
    List<Bytes> parts = new ArrayList<>();
    OutputStream collector =
        new OutputStream() {
          @Override
          public void write(int value) {
            parts.add(Bytes.of(new byte[] {(byte) value}));
          }

          @Override
          public void write(byte[] source, int offset, int length) {
            parts.add(Bytes.of(Arrays.copyOfRange(source, offset, offset + length)));
          }
        };
    try (OutputStream out = new ZstdOutputStream(collector, LEVEL)) {
      out.write(head.array(), 0, head.size());
      out.write(tail.array(), tail.offset(), tail.length());
    } catch (IOException e) {
      throw new IllegalStateException("Zstandard failed", e);
    }
    return parts;
  }
}
