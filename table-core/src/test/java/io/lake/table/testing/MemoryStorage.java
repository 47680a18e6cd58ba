package io.lake.table.testing;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Storage on the heap, for tests that run an operation thousands of times. */
public final class MemoryStorage implements Storage {
  private final NavigableMap<String, byte[]> files = new TreeMap<>();

  public synchronized MemoryStorage copy() {
    MemoryStorage copy = new MemoryStorage();
    copy.files.putAll(files);
    return copy;
  }

  /** Every file at or below a path. */
  public synchronized Map<String, byte[]> under(String directory) {
    return new TreeMap<>(tree(directory));
  }

  public void copyTo(Path directory) throws IOException {
    for (Map.Entry<String, byte[]> file : under("").entrySet()) {
      Path target = directory.resolve(file.getKey());
      Files.createDirectories(target.getParent());
      Files.write(target, file.getValue());
    }
  }

  @Override
  public String location() {
    return "memory://table";
  }

  @Override
  public synchronized List<Child> list(String directory) {
    int start = directory.isEmpty() ? 0 : directory.length() + 1;
    NavigableMap<String, byte[]> tree = tree(directory);
    List<Child> children = new ArrayList<>();
    for (Map.Entry<String, byte[]> file = tree.firstEntry(); file != null; ) {
      String path = file.getKey();
      int slash = path.indexOf('/', start);
      if (slash < 0) {
        children.add(new Child(path.substring(start), false, file.getValue().length, 0));
        file = tree.higherEntry(path);
      } else {
        children.add(new Child(path.substring(start, slash), true, 0, 0));
        file = tree.ceilingEntry(pastChildren(path.substring(0, slash)));
      }
    }
    return children;
  }

  @Override
  public synchronized boolean exists(String path) {
    return files.containsKey(path);
  }

  @Override
  public synchronized InputFile open(String path) throws IOException {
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
      public void readFully(long position, byte[] target, int offset, int length)
          throws EOFException {
        if (position + length > content.length) {
          throw new EOFException(path);
        }
        System.arraycopy(content, (int) position, target, offset, length);
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public OutputStream create(String path) {
    // As on a disk, a file that is never closed is left behind unfinished.
    replace(path, new byte[0]);
    return new ByteArrayOutputStream() {
      @Override
      public void close() {
        replace(path, toByteArray());
      }
    };
  }

  @Override
  public synchronized boolean createIfAbsent(String path, byte[] content) {
    return files.putIfAbsent(path, content.clone()) == null;
  }

  @Override
  public synchronized void replace(String path, byte[] content) {
    files.put(path, content.clone());
  }

  @Override
  public synchronized boolean move(String source, String target) {
    byte[] content = files.remove(source);
    if (content != null) {
      files.put(target, content);
    }
    return content != null;
  }

  @Override
  public synchronized void delete(String path) {
    files.remove(path);
  }

  @Override
  public synchronized void deleteTree(String directory) {
    tree(directory).clear();
  }

  private NavigableMap<String, byte[]> tree(String directory) {
    return directory.isEmpty()
        ? files
        : files.subMap(directory + "/", true, pastChildren(directory), false);
  }

  private static String pastChildren(String directory) {
    return directory + (char) ('/' + 1);
  }
}
