package io.lake.table.internal.parquet;

import com.github.luben.zstd.Zstd;
import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.format.CompressionCodec;
import org.brotli.dec.BrotliInputStream;

/**
 * Expands compressed pages.
 *
 * <p>Zstandard is native. JNI binds by class name, so {@code com.github.luben} must not be
 * relocated. Each class loader unpacks its own copy of the library, and only calls that all recent
 * versions have are used, in case another version comes first on the class path.
 */
final class Codecs {
  private static final boolean HAS_BROTLI =
      Codecs.class.getResource("/org/brotli/dec/BrotliInputStream.class") != null;

  private Codecs() {}

  /** Points the view at {@code size} uncompressed bytes, which may live in the buffer. */
  static Bytes decompress(CompressionCodec codec, Bytes view, int size, DatumOutput buffer) {
    if (size < 0 || size > (long) view.length() * greatestRatio(codec)) {
      throw new MalformedDataException(view.length() + " bytes cannot hold a page of " + size);
    }
    Limits.checkBytes("page", size);
    if (codec == CompressionCodec.UNCOMPRESSED || size == 0) {
      return view.set(view.array(), view.offset(), size);
    }
    buffer.clear();
    buffer.reserve(size);
    long actual;
    try {
      actual = expand(codec, view, buffer.array(), size);
    } catch (IOException | RuntimeException e) {
      throw new MalformedDataException("a page is not valid " + codec + ": " + e.getMessage());
    }
    if (actual != size) {
      throw new MalformedDataException("a page does not expand to its " + size + " bytes");
    }
    return buffer.view(view);
  }

  /** The most that a codec's format can expand a byte to. */
  private static int greatestRatio(CompressionCodec codec) {
    return switch (codec) {
      case UNCOMPRESSED -> 1;
      case SNAPPY -> 32;
      case LZ4, LZ4_RAW -> 256;
      case GZIP -> 1040;
      case ZSTD -> 1 << 15;
      case BROTLI -> {
        if (!HAS_BROTLI) {
          throw unsupported(codec);
        }
        yield Integer.MAX_VALUE;
      }
      default -> throw unsupported(codec);
    };
  }

  private static LakeException unsupported(CompressionCodec codec) {
    return new LakeException(
        "Parquet's "
            + codec
            + " compression is not supported. Write the file with zstd, snappy, gzip or lz4.");
  }

  private static long expand(CompressionCodec codec, Bytes in, byte[] target, int size)
      throws IOException {
    if (codec == CompressionCodec.ZSTD) {
      return Zstd.decompressByteArray(target, 0, size, in.array(), in.offset(), in.length());
    }
    if (codec == CompressionCodec.GZIP || codec == CompressionCodec.BROTLI) {
      InputStream packed = new ByteArrayInputStream(in.array(), in.offset(), in.length());
      try (InputStream plain =
          codec == CompressionCodec.GZIP
              ? new GZIPInputStream(packed, 8192)
              : Brotli.open(packed)) {
        int read = plain.readNBytes(target, 0, size);
        return plain.read() < 0 ? read : -1;
      }
    }
    if (codec == CompressionCodec.LZ4 && hasHadoopFrames(in, size)) {
      return expandHadoopFrames(in, target, size);
    }
    Decompressor decompressor =
        codec == CompressionCodec.SNAPPY ? new SnappyDecompressor() : new Lz4Decompressor();
    return decompressor.decompress(in.array(), in.offset(), in.length(), target, 0, size);
  }

  /**
   * Some writers mean a bare block by {@code LZ4}. That starts with a count of literals in its top
   * four bits, which as a frame's length is 256 MiB or more.
   */
  private static boolean hasHadoopFrames(Bytes in, int size) {
    return in.length() >= 2 * Integer.BYTES
        && Integer.compareUnsigned(ByteBuffer.wrap(in.array()).getInt(in.offset()), size) <= 0;
  }

  /**
   * A frame is its expanded length and then blocks, each after its own length. aircompressor's
   * stream for this format allocates whatever a damaged length asks for.
   */
  private static int expandHadoopFrames(Bytes in, byte[] target, int size) {
    ByteBuffer frames = ByteBuffer.wrap(in.array(), in.offset(), in.length());
    Decompressor blocks = new Lz4Decompressor();
    int written = 0;
    while (frames.hasRemaining()) {
      int end = Math.addExact(written, frames.getInt());
      while (written < end) {
        int length = frames.getInt();
        int start = frames.position();
        frames.position(start + length);
        written += blocks.decompress(in.array(), start, length, target, written, size - written);
      }
      if (written != end) {
        return -1;
      }
    }
    return written;
  }

  /** A class of its own, so that the other codecs load without the optional library. */
  private static final class Brotli {
    private Brotli() {}

    static InputStream open(InputStream packed) throws IOException {
      return new BrotliInputStream(packed);
    }
  }
}
