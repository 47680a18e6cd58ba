package io.lake.table.internal.storage;

import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Retries failed calls. A failed call may have taken effect and lost only its reply, so a retry
 * checks the store's state before it answers.
 */
public final class RetryingStorage implements Storage {
  /** A staged file up to this size is kept until it is closed, so that it can be sent again. */
  private static final int HELD_BYTES = 4 << 20;

  private interface Action {
    void run() throws IOException;
  }

  private final Storage storage;
  private final Retries retries;

  public RetryingStorage(Storage storage) {
    this(storage, Retries.DEFAULT);
  }

  RetryingStorage(Storage storage, Retries retries) {
    this.storage = storage;
    this.retries = retries;
  }

  @Override
  public String location() {
    return storage.location();
  }

  @Override
  public List<Child> list(String directory) throws IOException {
    return ask("list", directory, repeated -> storage.list(directory));
  }

  @Override
  public boolean exists(String path) throws IOException {
    return ask("look for", path, repeated -> storage.exists(path));
  }

  @Override
  public byte[] read(String path) throws IOException {
    return ask("read", path, repeated -> storage.read(path));
  }

  @Override
  public InputFile open(String path) throws IOException {
    return new ReopeningFile(path, ask("open", path, repeated -> storage.open(path)));
  }

  @Override
  public OutputStream create(String path) {
    return new HeldOutput(path);
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) throws IOException {
    return ask(
        "create",
        path,
        repeated -> storage.createIfAbsent(path, content) || (repeated && holds(path, content)));
  }

  @Override
  public void replace(String path, byte[] content) throws IOException {
    act("write", path, () -> storage.replace(path, content));
  }

  @Override
  public boolean move(String source, String target) throws IOException {
    return ask(
        "move a file to",
        target,
        repeated -> storage.move(source, target) || (repeated && storage.exists(target)));
  }

  @Override
  public void delete(String path) throws IOException {
    act("delete", path, () -> storage.delete(path));
  }

  @Override
  public void deleteTree(String directory) throws IOException {
    act("delete", directory, () -> storage.deleteTree(directory));
  }

  private boolean holds(String path, byte[] content) throws IOException {
    try {
      return Arrays.equals(storage.read(path), content);
    } catch (NoSuchFileException deletedMeanwhile) {
      return false;
    }
  }

  private <T> T ask(String verb, String path, Retries.Attempt<T> attempt) throws IOException {
    return Threads.withLoader(
        storage.getClass().getClassLoader(),
        () -> retries.call(verb + " " + location() + "/" + path, attempt));
  }

  /** For a call that cannot be repeated. */
  private void once(Action action) throws IOException {
    Threads.withLoader(
        storage.getClass().getClassLoader(),
        () -> {
          action.run();
          return action;
        });
  }

  private void act(String verb, String path, Action action) throws IOException {
    ask(
        verb,
        path,
        repeated -> {
          action.run();
          return path;
        });
  }

  private final class ReopeningFile implements InputFile {
    private final String path;
    private final long length;
    private InputFile file;

    ReopeningFile(String path, InputFile file) throws IOException {
      this.path = path;
      this.file = file;
      this.length = file.length();
    }

    @Override
    public long length() {
      return length;
    }

    @Override
    public void readFully(long position, byte[] target, int offset, int count) throws IOException {
      ask(
          "read",
          path,
          repeated -> {
            if (repeated) {
              reopen();
            }
            file.readFully(position, target, offset, count);
            return count;
          });
    }

    private void reopen() throws IOException {
      try {
        file.close();
      } catch (IOException alreadyBroken) {
        // The read has reported it.
      }
      file = storage.open(path);
      if (file.length() != length) {
        throw new NoSuchFileException(location() + "/" + path, null, "replaced while it was read");
      }
    }

    @Override
    public void close() throws IOException {
      once(file::close);
    }
  }

  /** A file too large to hold goes straight to the client, which repeats each part on its own. */
  private final class HeldOutput extends OutputStream {
    private final String path;
    private ByteArrayOutputStream held = new ByteArrayOutputStream();
    private @Nullable OutputStream direct;
    private boolean closed;

    HeldOutput(String path) {
      this.path = path;
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] source, int offset, int length) throws IOException {
      if (direct == null && length > HELD_BYTES - held.size()) {
        OutputStream opened = ask("create", path, repeated -> storage.create(path));
        direct = opened;
        once(() -> held.writeTo(opened));
        held = new ByteArrayOutputStream();
      }
      OutputStream out = direct == null ? held : direct;
      once(() -> out.write(source, offset, length));
    }

    @Override
    public void close() throws IOException {
      if (closed) {
        return;
      }
      closed = true;
      if (direct != null) {
        once(direct::close);
      } else {
        byte[] content = held.toByteArray();
        act("write", path, () -> storage.write(path, content));
      }
    }
  }
}
