package io.lake.table.internal.storage;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;

/** A view of storage in which some staged files can be read under their final paths. */
public final class RedirectedStorage implements Storage {
  private final Storage storage;
  private final Map<String, String> actualPaths;

  public RedirectedStorage(Storage storage, Map<String, String> actualPaths) {
    this.storage = storage;
    this.actualPaths = actualPaths;
  }

  @Override
  public InputFile open(String path) throws IOException {
    return storage.open(actualPaths.getOrDefault(path, path));
  }

  @Override
  public InputFile openUncached(String path) throws IOException {
    return storage.openUncached(actualPaths.getOrDefault(path, path));
  }

  @Override
  public boolean exists(String path) throws IOException {
    return storage.exists(actualPaths.getOrDefault(path, path));
  }

  @Override
  public String location() {
    return storage.location();
  }

  @Override
  public List<Child> list(String directory) throws IOException {
    return storage.list(directory);
  }

  @Override
  public OutputStream create(String path) throws IOException {
    return storage.create(path);
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) throws IOException {
    return storage.createIfAbsent(path, content);
  }

  @Override
  public void replace(String path, byte[] content) throws IOException {
    storage.replace(path, content);
  }

  @Override
  public boolean move(String source, String target) throws IOException {
    return storage.move(source, target);
  }

  @Override
  public void delete(String path) throws IOException {
    storage.delete(path);
  }

  @Override
  public void deleteTree(String directory) throws IOException {
    storage.deleteTree(directory);
  }
}
