package io.lake.ingest.input;

import com.github.luben.zstd.ZstdInputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.tukaani.xz.XZInputStream;

/** Whole files that are packed with gzip, Zstandard, bzip2 or xz. */
public final class Compression {
  /** A regular expression for the ends of their names. */
  public static final String SUFFIX = "\\.(?:gz|zst|bz2|xz)";

  private static final int BUFFER = 1 << 16;

  /** The highest preset of xz needs 65 MiB. */
  private static final int XZ_MEMORY_KIB = 256 << 10;

  private Compression() {}

  /** What the file holds, or the same stream, still at its start, if it is not packed. */
  static InputStream unpack(BufferedInputStream file) throws IOException {
    file.mark(10);
    String start = HexFormat.of().formatHex(file.readNBytes(10));
    file.reset();
    InputStream content;
    if (start.startsWith("1f8b")) {
      content = new GZIPInputStream(file, BUFFER);
    } else if (start.matches("(28b52ffd|5.2a4d18).*")) {
      content = new ZstdInputStream(file);
    } else if (start.matches("425a683.(314159265359|177245385090)")) {
      content = new BZip2CompressorInputStream(file, true);
    } else if (start.startsWith("fd377a585a00")) {
      content = new XZInputStream(file, XZ_MEMORY_KIB);
    } else {
      return file;
    }
    return new BufferedInputStream(content, BUFFER);
  }
}
