package io.lake.table.spi.storage;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.NoSuchFileException;
import java.util.List;

/**
 * The files of one table. Paths are relative to the table, separated by {@code /}; the empty path
 * is the table itself. Directories appear as needed. A missing file is a {@link
 * NoSuchFileException}. Implementations are thread-safe.
 */
public interface Storage {

  /**
   * A child of a directory.
   *
   * @param modified when a file was last written, in epoch milliseconds
   */
  record Child(String name, boolean directory, long length, long modified) {}

  /** The table's absolute location, with no trailing slash and no secret. */
  String location();

  /** The children of a directory in no particular order; none if it does not exist. */
  List<Child> list(String directory) throws IOException;

  boolean exists(String path) throws IOException;

  InputFile open(String path) throws IOException;

  /**
   * Writes a file, durably once the stream is closed. Others may see it half-written, so this is
   * for staged files only.
   */
  OutputStream create(String path) throws IOException;

  /**
   * All or nothing. Exactly one of the rivals who call at once succeeds, and the others get false.
   * A remote store may have to tell rivals apart by their content, so that should differ.
   */
  boolean createIfAbsent(String path, byte[] content) throws IOException;

  /** Creates or replaces a file. Readers see the old content or the new, never a mix. */
  void replace(String path, byte[] content) throws IOException;

  /**
   * Makes a file appear whole at the target, replacing what is there, and removes the source.
   * Returns false, changing nothing, if the source does not exist. Where a client repeats requests,
   * that may be this call's own doing, so look for the target before calling a file lost.
   */
  boolean move(String source, String target) throws IOException;

  /** Deletes a file if it exists. */
  void delete(String path) throws IOException;

  /**
   * Deletes a directory with all that it holds. Some stores list emptied directories for a while.
   */
  void deleteTree(String directory) throws IOException;

  /** Whether a listing costs so little that a job may look for news many times a second. */
  default boolean isCheapToPoll() {
    return false;
  }

  /** Like {@link #create}, for a large file that is not worth a place in any cache. */
  default OutputStream createUncached(String path) throws IOException {
    return create(path);
  }

  /** Like {@link #open}, for such a file. */
  default InputFile openUncached(String path) throws IOException {
    return open(path);
  }

  /** Reads a whole file, which must be small enough to hold in memory. */
  default byte[] read(String path) throws IOException {
    try (InputFile file = open(path)) {
      byte[] content = new byte[Math.toIntExact(file.length())];
      file.readFully(0, content, 0, content.length);
      return content;
    }
  }

  /** Writes a small staged file in one call. */
  default void write(String path, byte[] content) throws IOException {
    try (OutputStream out = create(path)) {
      out.write(content);
    }
  }

  /** An open file, read by position from one thread at a time. */
  interface InputFile extends Closeable {

    long length() throws IOException;

    /** Reads exactly {@code length} bytes, or throws {@link EOFException}. */
    void readFully(long position, byte[] target, int offset, int length) throws IOException;
  }
}
