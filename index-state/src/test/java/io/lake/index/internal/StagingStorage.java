package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Holds in memory what a writer stages, so that thousands of small files cost no disk syncs. */
final class StagingStorage implements Storage {
  private final Map<String, byte[]> files = new ConcurrentHashMap<>();

  @Override
  public String location() {
    return "memory";
  }

  @Override
  public InputFile open(String path) throws IOException {
    byte[] content = files.get(path);
    if (content == null) {
      throw new NoSuchFileException(path);
    }
    return new InputFile() {
      @Override
      public long length() {
        return content.length;
      }

      @Override
      public void readFully(long position, byte[] target, int offset, int length) {
        System.arraycopy(content, (int) position, target, offset, length);
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public OutputStream create(String path) {
    return new ByteArrayOutputStream() {
      @Override
      public void close() {
        files.put(path, toByteArray());
      }
    };
  }

  @Override
  public boolean move(String source, String target) {
    assertThat(files.put(target, files.remove(source))).as("an earlier %s", target).isNull();
    return true;
  }

  @Override
  public List<Child> list(String directory) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean exists(String path) {
    return files.containsKey(path);
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) {
    return files.putIfAbsent(path, content) == null;
  }

  @Override
  public void replace(String path, byte[] content) {
    files.put(path, content);
  }

  @Override
  public void delete(String path) {
    files.remove(path);
  }

  @Override
  public void deleteTree(String directory) {
    files.keySet().removeIf(path -> path.startsWith(directory + "/"));
  }
}
