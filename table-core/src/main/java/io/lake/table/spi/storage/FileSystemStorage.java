package io.lake.table.spi.storage;

import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * Storage over the calls that Hadoop's and Flink's file systems have in common. It assumes little
 * about them, and a subclass that knows its store overrides what that store does better.
 *
 * <p>There are two kinds of store. In an object store a file appears when it is closed, and so is
 * written in place. Elsewhere it is visible while it is written, and so is renamed into place.
 */
public abstract class FileSystemStorage implements Storage {
  private static final int COMPARED_BYTES = 1 << 20;

  /** An open file, and the way to a position in it. */
  public record Input(InputStream stream, Seek seek, long length) {}

  /** Moves a stream to a position. */
  public interface Seek {
    void to(long position) throws IOException;
  }

  private final String root;
  private volatile @Nullable Boolean appearsOnClose;

  protected FileSystemStorage(String root) {
    this.root = root;
  }

  /** Throws {@link FileNotFoundException} if there is no such file. */
  protected abstract Input openInput(String path) throws IOException;

  /** Like {@link #create}, but fails, now or on closing, if the store sees that the file exists. */
  protected abstract OutputStream createNew(String path) throws IOException;

  /** Returns false if the store refuses, which it may do without saying why. */
  protected abstract boolean rename(String source, String target) throws IOException;

  protected abstract void makeDirectories(String path) throws IOException;

  /** Returns false if nothing was deleted, for whatever reason. */
  protected abstract boolean remove(String path, boolean recursive) throws IOException;

  @Override
  public final String location() {
    return root;
  }

  /** Whether the store itself lets exactly one of several rivals create a file. */
  protected boolean settlesRaces() throws IOException {
    return false;
  }

  @Override
  public final InputFile open(String path) throws IOException {
    Input input = input(path);
    return new InputFile() {
      @Override
      public long length() {
        return input.length();
      }

      @Override
      public void readFully(long position, byte[] target, int offset, int length)
          throws IOException {
        if (position + length > input.length()) {
          throw new EOFException(absolute(path) + " ends at byte " + input.length());
        }
        if (length == 0) {
          return;
        }
        try {
          input.seek().to(position);
          if (input.stream().readNBytes(target, offset, length) < length) {
            throw new EOFException();
          }
        } catch (EOFException e) {
          // The bytes exist, so this is a broken connection and not a short file.
          throw new IOException("The download of " + absolute(path) + " stopped early.", e);
        }
      }

      @Override
      public void close() throws IOException {
        input.stream().close();
      }
    };
  }

  @Override
  public final byte[] read(String path) throws IOException {
    while (true) {
      Input input = input(path);
      try (InputStream stream = input.stream()) {
        byte[] content = stream.readAllBytes();
        if (content.length == input.length()) {
          return content;
        }
      }
      // Either the file was replaced after its length was read, or the download broke off.
      Input again = input(path);
      again.stream().close();
      if (again.length() == input.length()) {
        throw new IOException("The download of " + absolute(path) + " has the wrong length.");
      }
    }
  }

  @Override
  public boolean createIfAbsent(String path, byte[] content) throws IOException {
    if (exists(path)) {
      return false;
    }
    if (!settlesRaces()) {
      return Ballots.createIfAbsent(this, path, content);
    }
    if (appearsOnClose(path)) {
      // The loser of a race gets an exception that a lost reply could give as well. The retry
      // finds out which it was.
      upload(() -> createNew(path), content);
      return true;
    }
    String temporary = writeBeside(path, content);
    if (rename(temporary, path)) {
      return true;
    }
    delete(temporary);
    throw new IOException("Renaming a file to " + absolute(path) + " was refused.");
  }

  @Override
  public void replace(String path, byte[] content) throws IOException {
    if (appearsOnClose(path)) {
      upload(() -> create(path), content);
    } else if (!move(writeBeside(path, content), path)) {
      throw new IOException("The new content of " + absolute(path) + " is gone.");
    }
  }

  @Override
  public boolean move(String source, String target) throws IOException {
    if (rename(source, target)) {
      return true;
    }
    // The target first: were it looked for second, a rival's move in between would be taken for
    // a file to replace.
    boolean occupied = exists(target);
    if (!exists(source)) {
      return false;
    }
    if (occupied) {
      try {
        return moveOnto(source, target);
      } catch (NoSuchFileException e) {
        throw new IOException("Someone else is moving " + absolute(source) + ".", e);
      }
    }
    makeDirectories(directoryOf(target));
    if (!rename(source, target)) {
      throw new IOException("Renaming " + absolute(source) + " was refused.");
    }
    return true;
  }

  /** Moves a file that exists onto another that does. */
  protected boolean moveOnto(String source, String target) throws IOException {
    // Where a rename is a copy and a delete, one that was cut short leaves two equal files.
    if (!haveSameContent(source, target)) {
      if (appearsOnClose(target)) {
        overwriteFrom(source, target);
      } else {
        delete(target);
        if (!rename(source, target)) {
          throw new IOException("Renaming " + absolute(source) + " was refused.");
        }
      }
    }
    delete(source);
    return true;
  }

  /** Does what {@link #rename} does in an object store, by uploading the content again. */
  protected final boolean moveByUpload(String source, String target) throws IOException {
    if (exists(target)) {
      return false;
    }
    Input input = openInput(source);
    try (InputStream content = input.stream()) {
      upload(() -> create(target), content, input.length());
    }
    delete(source);
    return true;
  }

  /** Starts an upload that, if the store is able, fails should the file change from now on. */
  protected OutputStream createUnlessChanged(String path) throws IOException {
    return create(path);
  }

  @Override
  public final void delete(String path) throws IOException {
    delete(path, false);
  }

  @Override
  public final void deleteTree(String directory) throws IOException {
    delete(directory, true);
  }

  /** Whether this is an object store. Finds out by writing a file beside the given one. */
  protected boolean appearsOnClose(String path) throws IOException {
    Boolean known = appearsOnClose;
    if (known == null) {
      String probe = temporaryBeside(path);
      try (OutputStream out = create(probe)) {
        out.write(0);
        known = !exists(probe);
      } finally {
        delete(probe);
      }
      appearsOnClose = known;
    }
    return known;
  }

  protected final String absolute(String path) {
    return root + "/" + path;
  }

  protected static String directoryOf(String path) {
    return path.substring(0, path.lastIndexOf('/') + 1);
  }

  private void overwriteFrom(String source, String target) throws IOException {
    byte[] content = read(source);
    upload(
        () -> {
          OutputStream out = createUnlessChanged(target);
          // A fenced owner may be repeating a move that is long done. While the source exists the
          // move is not, and whatever changes the target after this look fails the upload.
          if (!exists(source)) {
            throw new NoSuchFileException(absolute(source));
          }
          return out;
        },
        content);
  }

  private static void upload(Threads.IoSupplier<OutputStream> start, byte[] content)
      throws IOException {
    upload(start, new ByteArrayInputStream(content), content.length);
  }

  /**
   * Closing an upload publishes whatever it has received, so one that fails is left open. An
   * interrupt closes Google's, so the work is done on a thread that nobody interrupts.
   */
  private static void upload(
      Threads.IoSupplier<OutputStream> start, InputStream content, long length) throws IOException {
    FutureTask<Long> task =
        new FutureTask<>(
            () -> {
              OutputStream out = start.get();
              if (content.transferTo(out) != length) {
                throw new IOException("The download of a file that is being moved stopped early.");
              }
              out.close();
              return length;
            });
    Threads.start("lake-upload", task);
    Threads.await(task);
  }

  private Input input(String path) throws IOException {
    try {
      return openInput(path);
    } catch (FileNotFoundException e) {
      throw (IOException) new NoSuchFileException(absolute(path)).initCause(e);
    }
  }

  private void delete(String path, boolean recursive) throws IOException {
    if (!remove(path, recursive) && exists(path)) {
      throw new IOException("Deleting " + absolute(path) + " was refused.");
    }
  }

  private String writeBeside(String path, byte[] content) throws IOException {
    String temporary = temporaryBeside(path);
    write(temporary, content);
    return temporary;
  }

  private static String temporaryBeside(String path) {
    return directoryOf(path) + ".lake-" + UUID.randomUUID() + ".tmp";
  }

  private boolean haveSameContent(String first, String second) throws IOException {
    try (InputFile one = open(first);
        InputFile other = open(second)) {
      if (one.length() != other.length()) {
        return false;
      }
      byte[] ones = new byte[(int) Math.min(COMPARED_BYTES, one.length())];
      byte[] others = new byte[ones.length];
      for (long position = 0; position < one.length(); position += ones.length) {
        int length = (int) Math.min(ones.length, one.length() - position);
        one.readFully(position, ones, 0, length);
        other.readFully(position, others, 0, length);
        if (!Arrays.equals(ones, 0, length, others, 0, length)) {
          return false;
        }
      }
      return true;
    }
  }
}
