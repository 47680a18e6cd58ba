package io.lake.table.internal.log;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the blocks of a log file. Like Hudi, it skips an incomplete block and resumes at the next
 * magic marker.
 */
final class BlockScanner {
  private static final byte[] MAGIC = LogFormat.MAGIC.getBytes(US_ASCII);
  private static final int PREFIX = MAGIC.length + Long.BYTES;
  private static final int SMALLEST_BODY = 4 * Integer.BYTES + 2 * Long.BYTES;
  private static final int MAX_HEADER_ENTRIES = 64;
  private static final int MAX_HEADER_TEXT = 16 << 20;
  private static final int WINDOW = 16 << 10;

  private final InputFile file;
  private final long length;
  private final ByteBuffer window = ByteBuffer.allocate(WINDOW).limit(0);
  private long windowStart;
  private long position;
  private boolean skipped;

  BlockScanner(InputFile file, long length) {
    this.file = file;
    this.length = length;
  }

  List<LogBlock> scan() throws IOException {
    if (length >= MAGIC.length && !isMagic(0)) {
      throw new MalformedDataException("it does not start like a log file");
    }
    List<LogBlock> blocks = new ArrayList<>();
    for (long start = 0; start < length; ) {
      long end = endOfBlock(start);
      if (end < 0) {
        skipped = true;
        start = nextMagic(start + 1);
      } else {
        blocks.add(parse(start, end));
        start = end;
      }
    }
    return blocks;
  }

  /** Whether the scan met bytes that belong to no whole block. */
  boolean skippedBytes() {
    return skipped;
  }

  /** Returns -1 if no whole block starts here. */
  private long endOfBlock(long start) throws IOException {
    if (length - start < PREFIX + SMALLEST_BODY) {
      return -1;
    }
    long body = view(start + MAGIC.length, Long.BYTES).getLong();
    if (body < SMALLEST_BODY || body > length - start - PREFIX) {
      return -1;
    }
    long end = start + PREFIX + body;
    boolean whole = view(end - Long.BYTES, Long.BYTES).getLong() == body + MAGIC.length;
    return whole && (length - end < MAGIC.length || isMagic(end)) ? end : -1;
  }

  private long nextMagic(long from) throws IOException {
    for (long at = from; at + MAGIC.length <= length; at++) {
      if (isMagic(at)) {
        return at;
      }
    }
    return length;
  }

  private boolean isMagic(long at) throws IOException {
    int offset = view(at, MAGIC.length).position();
    return Arrays.equals(window.array(), offset, offset + MAGIC.length, MAGIC, 0, MAGIC.length);
  }

  private LogBlock parse(long start, long blockEnd) throws IOException {
    long end = blockEnd - Long.BYTES;
    position = start + PREFIX;
    int version = readInt(end);
    if (version != LogFormat.VERSION) {
      throw new UnsupportedLogException("log format version " + version);
    }
    int type = readInt(end);
    Map<Integer, String> header = readHeader(end);
    long contentLength = view(advance(Long.BYTES, end), Long.BYTES).getLong();
    return new LogBlock(type, header, advance(contentLength, end), contentLength);
  }

  private Map<Integer, String> readHeader(long end) throws IOException {
    int entries = readInt(end);
    if (entries < 0 || entries > MAX_HEADER_ENTRIES) {
      throw new MalformedDataException("a block's header has " + entries + " entries");
    }
    Map<Integer, String> header = new HashMap<>();
    for (int i = 0; i < entries; i++) {
      int key = readInt(end);
      int size = readInt(end);
      long at = advance(size, end);
      // The other entries, such as row positions, may be large and are of no use to a merge by key.
      if (key <= LogFormat.HEADER_COMPACTED_INSTANTS || key == LogFormat.HEADER_PARTIAL) {
        if (size > MAX_HEADER_TEXT) {
          throw new MalformedDataException("a block's header has an entry of " + size + " bytes");
        }
        byte[] text = new byte[size];
        file.readFully(at, text, 0, size);
        header.put(key, new String(text, UTF_8));
      }
    }
    return header;
  }

  private int readInt(long end) throws IOException {
    return view(advance(Integer.BYTES, end), Integer.BYTES).getInt();
  }

  /** Steps over part of the block that ends at {@code end}, and returns where that part starts. */
  private long advance(long size, long end) {
    if (size < 0 || size > end - position) {
      throw new MalformedDataException(
          size + " bytes at offset " + position + " do not fit in their block");
    }
    position += size;
    return position - size;
  }

  /** The window, positioned at {@code size} bytes that are known to be in the file. */
  private ByteBuffer view(long at, int size) throws IOException {
    if (at < windowStart || at + size > windowStart + window.limit()) {
      int filled = (int) Math.min(WINDOW, length - at);
      file.readFully(at, window.array(), 0, filled);
      window.limit(filled);
      windowStart = at;
    }
    return window.position((int) (at - windowStart));
  }
}
