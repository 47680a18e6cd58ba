package io.lake.table.spi.common;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/**
 * A temporary file on a local disk, for what does not fit in memory. It is made by the first write,
 * and deleted when it is closed or the process ends. One thread writes, and any may read.
 */
public final class SpillFile implements Closeable {
  /** The JDK keeps a direct buffer as large as a thread's largest transfer. */
  private static final int BYTES_AT_ONCE = 256 << 10;

  private final Path directory;
  private final String purpose;
  private volatile @Nullable FileChannel channel;
  private boolean mapped;

  /**
   * @param purpose what it holds, for messages
   */
  public SpillFile(Path directory, String purpose) {
    this.directory = directory;
    this.purpose = purpose;
  }

  /** The JVM's temporary directory. */
  public static Path defaultDirectory() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }

  public void write(long position, byte[] source, int offset, int length) throws IOException {
    try {
      FileChannel file = channel != null ? channel : create();
      for (int done = 0; done < length; ) {
        int part = Math.min(BYTES_AT_ONCE, length - done);
        done += file.write(ByteBuffer.wrap(source, offset + done, part), position + done);
      }
    } catch (ClosedByInterruptException e) {
      throw e;
    } catch (IOException e) {
      throw new IOException(
          "Cannot spill the %s to %s: %s. Free space there, or give Flink's io.tmp.dirs a larger disk."
              .formatted(purpose, directory, e),
          e);
    }
  }

  public void read(long position, byte[] target, int offset, int length) throws IOException {
    FileChannel file = requireNonNull(channel);
    for (int done = 0; done < length; ) {
      int part = Math.min(BYTES_AT_ONCE, length - done);
      int read = file.read(ByteBuffer.wrap(target, offset + done, part), position + done);
      if (read < 0) {
        throw new EOFException("The spilled " + purpose + " in " + directory + " ends early.");
      }
      done += read;
    }
  }

  /** Zeroed memory that is off the heap, and which nobody may touch once the file is closed. */
  public ByteBuffer map(long position, int length) throws IOException {
    // Written out, as a full disk would otherwise show as a fault at some later access.
    byte[] zeros = new byte[Math.min(length, BYTES_AT_ONCE)];
    for (int done = 0; done < length; done += zeros.length) {
      write(position + done, zeros, 0, Math.min(zeros.length, length - done));
    }
    mapped = true;
    return requireNonNull(channel)
        .map(FileChannel.MapMode.READ_WRITE, position, length)
        .order(ByteOrder.nativeOrder());
  }

  /** Deletes the file. A later write makes a new one. */
  @Override
  public void close() {
    FileChannel file = channel;
    channel = null;
    try {
      if (file != null) {
        freeMappedSpace(file);
        file.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private FileChannel create() throws IOException {
    FileChannel file =
        FileChannel.open(
            Files.createTempFile(directory, "lake-", ".spill"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    channel = file;
    return file;
  }

  /** A mapping keeps its file's space until it is collected. */
  private void freeMappedSpace(FileChannel file) {
    try {
      if (mapped) {
        file.truncate(0);
      }
    } catch (IOException stillMapped) {
      // Windows refuses, and then frees the space later.
    }
    mapped = false;
  }
}
