package io.lake.flink.driver;

import io.lake.flink.driver.Faults.Operation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** Shows each call to {@link Faults} before it makes it. */
record FaultyStorage(Storage local, Faults faults) implements Storage {
  @Override
  public boolean isCheapToPoll() {
    return true;
  }

  @Override
  public String location() {
    return faults.path();
  }

  @Override
  public List<Child> list(String directory) throws IOException {
    faults.before(Operation.LIST, directory);
    return local.list(directory);
  }

  @Override
  public boolean exists(String path) throws IOException {
    faults.before(Operation.EXISTS, path);
    return local.exists(path);
  }

  @Override
  public InputFile open(String path) throws IOException {
    faults.before(Operation.OPEN, path);
    InputFile file = local.open(path);
    return new InputFile() {
      @Override
      public long length() throws IOException {
        return file.length();
      }

      @Override
      public void readFully(long position, byte[] target, int offset, int length)
          throws IOException {
        faults.bytesRead.addAndGet(length);
        file.readFully(position, target, offset, length);
      }

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }

  @Override
  public OutputStream create(String path) throws IOException {
    faults.before(Operation.CREATE, path);
    return new FilterOutputStream(local.create(path)) {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        faults.before(Operation.WRITE, path);
        out.write(bytes, offset, length);
      }

      @Override
      public void close() throws IOException {
        out.close();
        faults.before(Operation.CLOSE, path);
      }
    };
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) throws IOException {
    faults.before(Operation.CREATE_IF_ABSENT, path);
    return local.createIfAbsent(path, content);
  }

  @Override
  public void replace(String path, byte[] content) throws IOException {
    faults.before(Operation.REPLACE, path);
    local.replace(path, content);
  }

  @Override
  public boolean move(String source, String target) throws IOException {
    faults.before(Operation.MOVE, target);
    return local.move(source, target);
  }

  @Override
  public void delete(String path) throws IOException {
    faults.before(Operation.DELETE, path);
    local.delete(path);
  }

  @Override
  public void deleteTree(String directory) throws IOException {
    faults.before(Operation.DELETE, directory);
    local.deleteTree(directory);
  }
}
