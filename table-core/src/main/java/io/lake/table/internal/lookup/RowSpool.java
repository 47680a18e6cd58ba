package io.lake.table.internal.lookup;

import io.lake.table.spi.data.Bytes;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A local spill file of keys and rows, deleted when it is closed or the process ends. */
public final class RowSpool implements Closeable {
  private static final int HEADER = 2 * Integer.BYTES;
  private static final int DELETED = -1;
  private static final byte[] ZEROS = new byte[1 << 16];

  /** A key's row, which is null if the key is deleted. */
  record Entry(@Nullable Bytes row) {}

  private final FileChannel file;
  private final DataOutputStream out;
  private long size;

  public RowSpool() throws IOException {
    file =
        FileChannel.open(
            Files.createTempFile("lake-lookup-", ".rows"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file), 1 << 16));
  }

  /** Also the position of the next entry. */
  public long size() {
    return size;
  }

  void append(Bytes key, @Nullable Bytes row) throws IOException {
    out.writeInt(key.length());
    out.writeInt(row == null ? DELETED : row.length());
    out.write(key.array(), key.offset(), key.length());
    size += HEADER + key.length();
    if (row != null) {
      out.write(row.array(), row.offset(), row.length());
      size += row.length();
    }
  }

  /** Adds zeroed memory that is off the heap, and which nobody may touch after {@link #close}. */
  ByteBuffer allocate(int bytes) throws IOException {
    // Written out, as a full disk would otherwise show as a fault at some later access.
    for (int left = bytes; left > 0; left -= ZEROS.length) {
      out.write(ZEROS, 0, Math.min(left, ZEROS.length));
    }
    out.flush();
    size += bytes;
    return file.map(FileChannel.MapMode.READ_WRITE, size - bytes, bytes)
        .order(ByteOrder.nativeOrder());
  }

  /** Null if the entry at the position is another key's. */
  @Nullable Entry read(long position, Bytes key) throws IOException {
    out.flush();
    ByteBuffer header = read(position, HEADER);
    int keyLength = header.getInt(0);
    int rowLength = header.getInt(Integer.BYTES);
    byte[] content = read(position + HEADER, keyLength + Math.max(rowLength, 0)).array();
    if (!Arrays.equals(content, 0, keyLength, key.array(), key.offset(), key.end())) {
      return null;
    }
    return new Entry(rowLength == DELETED ? null : new Bytes().set(content, keyLength, rowLength));
  }

  @Override
  public void close() throws IOException {
    try (file) {
      // A mapping keeps its file's space until it is collected.
      file.truncate(0);
    } catch (IOException mapped) {
      // Windows refuses, and then frees the space later.
    }
  }

  private ByteBuffer read(long position, int length) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    while (buffer.hasRemaining()) {
      if (file.read(buffer, position + buffer.position()) < 0) {
        throw new EOFException("The lookup join's temporary file ends early.");
      }
    }
    return buffer;
  }
}
