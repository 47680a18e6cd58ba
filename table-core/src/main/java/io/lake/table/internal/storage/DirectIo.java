package io.lake.table.internal.storage;

import static java.util.Objects.requireNonNull;

import com.sun.nio.file.ExtendedOpenOption;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Local files that bypass the page cache. Filling the cache costs the kernel several times as much
 * as the write itself, and evicts what is read more often than a log. The profile is in
 * docs/performance.md.
 */
final class DirectIo {
  /** A multiple of every common block size. */
  private static final int ALIGNMENT = 4096;

  private static final int BUFFER_BYTES = 512 << 10;

  /** Buffers are kept for good, since the JVM frees direct memory only when it collects garbage. */
  private static final Queue<ByteBuffer> FREE = new ConcurrentLinkedQueue<>();

  private static final Semaphore BUFFERS = new Semaphore(32);

  private DirectIo() {}

  /** Null if the file system has no direct I/O, or too many files are using it. */
  static @Nullable OutputStream create(Path file, Threads.IoConsumer<Path> afterClose) {
    Channel channel =
        Channel.open(
            file,
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE,
            StandardOpenOption.TRUNCATE_EXISTING);
    return channel == null ? null : new Output(channel, file, afterClose);
  }

  /** Null likewise, and if the file cannot be opened. */
  static @Nullable InputFile open(Path file) {
    Channel channel = Channel.open(file, StandardOpenOption.READ);
    return channel == null ? null : new Input(channel, file);
  }

  private static int roundUp(long bytes) {
    return (int) Math.min(BUFFER_BYTES, (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
  }

  /** An open file, and the buffer that it has borrowed. */
  private static final class Channel implements Closeable {
    final FileChannel file;
    final ByteBuffer buffer;
    boolean closed;

    private Channel(FileChannel file, ByteBuffer buffer) {
      this.file = file;
      this.buffer = buffer.clear();
    }

    static @Nullable Channel open(Path path, OpenOption... options) {
      if (!BUFFERS.tryAcquire()) {
        return null;
      }
      ByteBuffer buffer = FREE.poll();
      try {
        if (ALIGNMENT % Files.getFileStore(requireNonNull(path.getParent())).getBlockSize() == 0) {
          buffer =
              buffer != null
                  ? buffer
                  : ByteBuffer.allocateDirect(BUFFER_BYTES + ALIGNMENT)
                      .alignedSlice(ALIGNMENT)
                      .limit(BUFFER_BYTES)
                      .slice();
          Set<OpenOption> direct = new HashSet<>(List.of(options));
          direct.add(ExtendedOpenOption.DIRECT);
          return new Channel(FileChannel.open(path, direct), buffer);
        }
      } catch (IOException | UnsupportedOperationException | OutOfMemoryError e) {
        // The caller tries the usual way, which reports any real fault.
      }
      giveBack(buffer);
      return null;
    }

    private static void giveBack(@Nullable ByteBuffer buffer) {
      if (buffer != null) {
        FREE.add(buffer);
      }
      BUFFERS.release();
    }

    void requireOpen() throws IOException {
      if (closed) {
        throw new ClosedChannelException();
      }
    }

    @Override
    public void close() throws IOException {
      if (!closed) {
        closed = true;
        try {
          file.close();
        } finally {
          giveBack(buffer);
        }
      }
    }
  }

  private static final class Output extends OutputStream {
    private final Channel channel;
    private final Path path;
    private final Threads.IoConsumer<Path> afterClose;
    private long size;

    Output(Channel channel, Path path, Threads.IoConsumer<Path> afterClose) {
      this.channel = channel;
      this.path = path;
      this.afterClose = afterClose;
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] source, int offset, int length) throws IOException {
      channel.requireOpen();
      ByteBuffer buffer = channel.buffer;
      for (int done = 0; done < length; ) {
        int part = Math.min(length - done, buffer.remaining());
        buffer.put(source, offset + done, part);
        done += part;
        if (!buffer.hasRemaining()) {
          drain();
        }
      }
      size += length;
    }

    @Override
    public void close() throws IOException {
      if (channel.closed) {
        return;
      }
      try (channel) {
        // Only whole blocks can be written, so the last is padded and then cut.
        channel.buffer.put(
            new byte[roundUp(channel.buffer.position()) - channel.buffer.position()]);
        drain();
        channel.file.truncate(size).force(true);
      }
      afterClose.accept(path);
    }

    private void drain() throws IOException {
      for (ByteBuffer buffer = channel.buffer.flip(); buffer.hasRemaining(); ) {
        channel.file.write(buffer);
      }
      channel.buffer.clear();
    }
  }

  private record Input(Channel channel, Path path) implements InputFile {
    @Override
    public long length() throws IOException {
      return channel.file.size();
    }

    @Override
    public void readFully(long position, byte[] target, int offset, int length) throws IOException {
      channel.requireOpen();
      for (int done = 0; done < length; ) {
        int skipped = (int) ((position + done) % ALIGNMENT);
        ByteBuffer buffer = channel.buffer.clear().limit(roundUp((long) skipped + length - done));
        int part =
            Math.min(length - done, channel.file.read(buffer, position + done - skipped) - skipped);
        if (part <= 0) {
          throw new EOFException(path + " ends before byte " + (position + length));
        }
        buffer.get(skipped, target, offset + done, part);
        done += part;
      }
    }

    @Override
    public void close() throws IOException {
      channel.close();
    }
  }
}
