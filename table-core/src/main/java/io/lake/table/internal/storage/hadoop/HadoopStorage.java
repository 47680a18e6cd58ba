package io.lake.table.internal.storage.hadoop;

import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.FileSystemStorage;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** A table on any Hadoop file system. */
class HadoopStorage extends FileSystemStorage {
  final FileSystem client;

  HadoopStorage(FileSystem client, String root) {
    super(root);
    this.client = client;
  }

  @Override
  public List<Child> list(String directory) throws IOException {
    Path parent = path(directory);
    try {
      return Stream.of(client.listStatus(parent))
          // Hadoop lists a file as its own child.
          .filter(child -> child.getPath().depth() > parent.depth())
          .map(
              child ->
                  new Child(
                      child.getPath().getName(),
                      child.isDirectory(),
                      child.getLen(),
                      child.getModificationTime()))
          .toList();
    } catch (FileNotFoundException e) {
      return List.of();
    }
  }

  @Override
  public boolean exists(String path) throws IOException {
    return client.exists(path(path));
  }

  @Override
  protected Input openInput(String path) throws IOException {
    FileStatus file = client.getFileStatus(path(path));
    // Given the status, a client asks for it no second time, and reads that very version.
    FSDataInputStream stream =
        Threads.await(client.openFile(file.getPath()).withFileStatus(file).build());
    return new Input(stream, stream::seek, file.getLen());
  }

  @Override
  public OutputStream create(String path) throws IOException {
    return client.create(path(path), true);
  }

  @Override
  protected OutputStream createNew(String path) throws IOException {
    return client.create(path(path), false);
  }

  @Override
  protected boolean rename(String source, String target) throws IOException {
    try {
      return client.rename(path(source), path(target));
    } catch (FileNotFoundException | FileAlreadyExistsException e) {
      return false;
    }
  }

  @Override
  protected void makeDirectories(String path) throws IOException {
    client.mkdirs(path(path));
  }

  @Override
  protected boolean remove(String path, boolean recursive) throws IOException {
    return client.delete(path(path), recursive);
  }

  /** From one string, as joining paths would take a colon in a name for a scheme. */
  final Path path(String path) {
    return new Path(absolute(path));
  }
}
