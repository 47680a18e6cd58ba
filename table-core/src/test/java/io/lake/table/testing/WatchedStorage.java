package io.lake.table.testing;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Set;

/** Shows each call to a watcher, which may count it, fail it or hold it up. */
public final class WatchedStorage implements Storage {

  /** A call, whose path is the target if it has two. */
  public record Call(String operation, String path) {
    public boolean changesFiles() {
      return !Set.of("list", "exists", "open", "read").contains(operation);
    }
  }

  /** Called on the caller's thread. */
  public interface Watcher {
    void before(Call call) throws IOException;

    default void after(Call call) throws IOException {}
  }

  private interface Effect<T> {
    T run() throws IOException;
  }

  private interface Action {
    void run() throws IOException;
  }

  private final Storage storage;
  private volatile Watcher watcher = call -> {};

  public WatchedStorage(Storage storage) {
    this.storage = storage;
  }

  public void watch(Watcher next) {
    watcher = next;
  }

  @Override
  public String location() {
    return storage.location();
  }

  @Override
  public List<Child> list(String directory) throws IOException {
    return ask("list", directory, () -> storage.list(directory));
  }

  @Override
  public boolean exists(String path) throws IOException {
    return ask("exists", path, () -> storage.exists(path));
  }

  @Override
  public InputFile open(String path) throws IOException {
    InputFile file = ask("open", path, () -> storage.open(path));
    return new InputFile() {
      @Override
      public long length() throws IOException {
        return file.length();
      }

      @Override
      public void readFully(long position, byte[] target, int offset, int length)
          throws IOException {
        act("read", path, () -> file.readFully(position, target, offset, length));
      }

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }

  @Override
  public OutputStream create(String path) throws IOException {
    OutputStream file = ask("create", path, () -> storage.create(path));
    return new OutputStream() {
      private boolean closed;

      @Override
      public void write(int value) throws IOException {
        file.write(value);
      }

      @Override
      public void write(byte[] source, int offset, int length) throws IOException {
        file.write(source, offset, length);
      }

      @Override
      public void close() throws IOException {
        if (!closed) {
          closed = true;
          act("close", path, file::close);
        }
      }
    };
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) throws IOException {
    return ask("createIfAbsent", path, () -> storage.createIfAbsent(path, content));
  }

  @Override
  public void replace(String path, byte[] content) throws IOException {
    act("replace", path, () -> storage.replace(path, content));
  }

  @Override
  public boolean move(String source, String target) throws IOException {
    return ask("move", target, () -> storage.move(source, target));
  }

  @Override
  public void delete(String path) throws IOException {
    act("delete", path, () -> storage.delete(path));
  }

  @Override
  public void deleteTree(String directory) throws IOException {
    act("deleteTree", directory, () -> storage.deleteTree(directory));
  }

  private void act(String operation, String path, Action action) throws IOException {
    ask(
        operation,
        path,
        () -> {
          action.run();
          return path;
        });
  }

  private <T> T ask(String operation, String path, Effect<T> effect) throws IOException {
    Watcher current = watcher;
    Call call = new Call(operation, path);
    current.before(call);
    T result = effect.run();
    current.after(call);
    return result;
  }
}
