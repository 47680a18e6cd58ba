package io.lake.table.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;

/** A table on a POSIX file system. Files and renames are forced to disk before a call returns. */
public final class LocalStorage implements Storage {
  private static final int IO_CHUNK = 256 * 1024;

  private final String root;

  public LocalStorage(String absolutePath) {
    this.root = absolutePath;
  }

  @Override
  public boolean isCheapToPoll() {
    return true;
  }

  @Override
  public String location() {
    return root;
  }

  @Override
  public List<Child> list(String directory) throws IOException {
    List<Child> children = new ArrayList<>();
    try (DirectoryStream<Path> paths = Files.newDirectoryStream(resolve(directory))) {
      for (Path path : paths) {
        try {
          BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
          children.add(
              new Child(
                  nameOf(path),
                  file.isDirectory(),
                  file.size(),
                  file.lastModifiedTime().toMillis()));
        } catch (NoSuchFileException deletedMeanwhile) {
          // A listing need not show a file that is gone by its end.
        }
      }
    } catch (NoSuchFileException | NotDirectoryException e) {
      return List.of();
    }
    return children;
  }

  @Override
  public boolean exists(String path) throws IOException {
    try {
      Files.readAttributes(resolve(path), BasicFileAttributes.class);
      return true;
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  @Override
  public InputFile open(String path) throws IOException {
    FileChannel channel = FileChannel.open(resolve(path));
    return new InputFile() {
      @Override
      public long length() throws IOException {
        return channel.size();
      }

      @Override
      public void readFully(long position, byte[] target, int offset, int length)
          throws IOException {
        // In chunks, as the JDK keeps a direct buffer as large as a thread's largest read.
        for (int done = 0; done < length; ) {
          ByteBuffer chunk =
              ByteBuffer.wrap(target, offset + done, Math.min(IO_CHUNK, length - done));
          int read = channel.read(chunk, position + done);
          if (read < 0) {
            throw new EOFException(root + "/" + path + " ends at byte " + (position + done));
          }
          done += read;
        }
      }

      @Override
      public void close() throws IOException {
        channel.close();
      }
    };
  }

  @Override
  public OutputStream create(String path) throws IOException {
    Path file = resolve(path);
    createParent(file);
    FileChannel channel =
        FileChannel.open(
            file,
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE,
            StandardOpenOption.TRUNCATE_EXISTING);
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] source, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
          done +=
              channel.write(
                  ByteBuffer.wrap(source, offset + done, Math.min(IO_CHUNK, length - done)));
        }
      }

      @Override
      public void close() throws IOException {
        if (channel.isOpen()) {
          try (channel) {
            channel.force(false);
          }
          forceParent(file);
        }
      }
    };
  }

  @Override
  public OutputStream createUncached(String path) throws IOException {
    Path file = resolve(path);
    createParent(file);
    OutputStream direct = DirectIo.create(file, LocalStorage::forceParent);
    return direct != null ? direct : create(path);
  }

  @Override
  public InputFile openUncached(String path) throws IOException {
    InputFile direct = DirectIo.open(resolve(path));
    return direct != null ? direct : open(path);
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) throws IOException {
    Path temporary = writeBeside(path, content);
    try {
      // A hard link is the one POSIX call that publishes a whole file and refuses to overwrite.
      Files.createLink(resolve(path), temporary);
      forceParent(temporary);
      return true;
    } catch (FileAlreadyExistsException e) {
      return false;
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  @Override
  public void replace(String path, byte[] content) throws IOException {
    Path temporary = writeBeside(path, content);
    dropHadoopChecksum(path);
    Files.move(temporary, resolve(path), StandardCopyOption.ATOMIC_MOVE);
    forceParent(temporary);
  }

  @Override
  public boolean move(String source, String target) throws IOException {
    if (!exists(source)) {
      return false;
    }
    Path file = resolve(target);
    createParent(file);
    dropHadoopChecksum(target);
    try {
      Files.move(resolve(source), file, StandardCopyOption.ATOMIC_MOVE);
    } catch (NoSuchFileException movedMeanwhile) {
      return false;
    }
    forceParent(file);
    return true;
  }

  @Override
  public void delete(String path) throws IOException {
    Files.deleteIfExists(resolve(path));
  }

  @Override
  public void deleteTree(String directory) throws IOException {
    for (Child child : list(directory)) {
      String path = directory + "/" + child.name();
      if (child.directory() && !Files.isSymbolicLink(resolve(path))) {
        deleteTree(path);
      } else {
        delete(path);
      }
    }
    try {
      delete(directory);
    } catch (DirectoryNotEmptyException e) {
      // Someone added a file meanwhile. It was not there when this call began, so it may stay.
    }
  }

  /** Hadoop keeps one beside each local file, and would refuse the file's new content. */
  private void dropHadoopChecksum(String path) throws IOException {
    int name = path.lastIndexOf('/') + 1;
    Path checksum = resolve(path.substring(0, name) + "." + path.substring(name) + ".crc");
    if (Files.exists(checksum)) {
      Files.deleteIfExists(checksum);
    }
  }

  private Path writeBeside(String path, byte[] content) throws IOException {
    String temporary =
        path.substring(0, path.lastIndexOf('/') + 1) + ".lake-" + UUID.randomUUID() + ".tmp";
    try {
      write(temporary, content);
    } catch (IOException e) {
      Files.deleteIfExists(resolve(temporary));
      throw e;
    }
    return resolve(temporary);
  }

  private static void createParent(Path file) throws IOException {
    Path parent = requireNonNull(file.getParent());
    if (!Files.isDirectory(parent)) {
      createParent(parent);
      Files.createDirectories(parent);
      forceParent(parent);
    }
  }

  private static void forceParent(Path file) throws IOException {
    try (FileChannel directory = FileChannel.open(requireNonNull(file.getParent()))) {
      directory.force(true);
    }
  }

  // Names cross the JDK as URIs: its String paths follow the process's locale, and under the
  // POSIX locale cannot spell a non-ASCII partition value.
  private Path resolve(String path) {
    StringBuilder uri = new StringBuilder("file://");
    for (byte b : (root + "/" + path).getBytes(UTF_8)) {
      if (b == '/' || (b > 0 && Character.isLetterOrDigit(b))) {
        uri.append((char) b);
      } else {
        uri.append('%').append(HexFormat.of().toHexDigits(b));
      }
    }
    return Path.of(URI.create(uri.toString()));
  }

  private static String nameOf(Path path) {
    String name = path.getFileName().toString();
    if (name.chars().allMatch(c -> c < 0x80 && c != '?')) {
      return name;
    }
    String decoded = path.toUri().getPath().replaceFirst("/$", "");
    return decoded.substring(decoded.lastIndexOf('/') + 1);
  }
}
