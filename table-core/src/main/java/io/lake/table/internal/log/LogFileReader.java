package io.lake.table.internal.log;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the blocks of one log file after another through one buffer. A file with a known checksum
 * is read whole and checked first; any other is read a block at a time.
 */
final class LogFileReader implements Closeable {
  static final int MAX_BUFFER = 1 << 30;
  private static final int CACHED_BLOCK = 2 << 20;

  private final Storage storage;
  private final Bytes content = new Bytes();
  private byte[] buffer = new byte[0];
  private byte[] hot = new byte[0];
  private @Nullable InputFile unbuffered;

  LogFileReader(Storage storage) {
    this.storage = storage;
  }

  /** Moves on to a file and returns its blocks in order. */
  List<LogBlock> open(DataFile log) throws IOException {
    close();
    boolean checked = log.checksum() != DataFile.UNKNOWN;
    InputFile file =
        checked && log.length() >= DataFile.LARGE_LOG_BYTES
            ? storage.openUncached(log.path())
            : storage.open(log.path());
    unbuffered = file;
    // Other writers may append to a log after it was listed.
    if (checked ? file.length() != log.length() : file.length() < log.length()) {
      throw new MalformedDataException(
          "it has " + file.length() + " bytes instead of " + log.length());
    }
    if (!checked) {
      return new BlockScanner(file, log.length()).scan();
    }
    int length = fill(file, 0, log.length());
    close();
    if (Bytes.crc32c(buffer, length) != log.checksum()) {
      throw new MalformedDataException("its checksum differs from the one that was committed");
    }
    BlockScanner scanner = new BlockScanner(new BufferedFile(buffer, 0, length), length);
    List<LogBlock> blocks = scanner.scan();
    if (scanner.skippedBytes()) {
      throw new MalformedDataException("it holds an incomplete block");
    }
    return blocks;
  }

  /** The content of one of the open file's blocks, valid until the next call. */
  Bytes content(LogBlock block) throws IOException {
    if (unbuffered == null) {
      int length = (int) block.contentLength();
      if (length > CACHED_BLOCK) {
        return content.set(buffer, (int) block.contentOffset(), length);
      }
      // One streaming copy brings the block into the processor's cache. Hopping from record to
      // record would miss it each time.
      if (length > hot.length) {
        hot = new byte[Math.min(CACHED_BLOCK, 2 * length)];
      }
      System.arraycopy(buffer, (int) block.contentOffset(), hot, 0, length);
      return content.set(hot, 0, length);
    }
    int length = fill(unbuffered, block.contentOffset(), block.contentLength());
    return content.set(buffer, 0, length);
  }

  @Override
  public void close() throws IOException {
    InputFile file = unbuffered;
    unbuffered = null;
    if (file != null) {
      file.close();
    }
  }

  private int fill(InputFile file, long position, long length) throws IOException {
    if (length > MAX_BUFFER) {
      throw new UnsupportedLogException("a log block of more than 1 GiB");
    }
    if (length > buffer.length) {
      // Some room to spare, as the logs of a slice differ a little in size.
      buffer = new byte[(int) (length + length / 8)];
    }
    file.readFully(position, buffer, 0, (int) length);
    return (int) length;
  }
}
