package io.lake.table.internal.journal;

import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Moves a staged file into place, or deletes a file. Either may be repeated at any later time and
 * change nothing, even by a fenced owner: a staged file moves only once, and names are not reused.
 *
 * @param source the staged file; null to delete the target
 * @param checksum what the journal is to remember of the target; it is recorded as an edit
 */
public record FileChange(@Nullable String source, String target, @Nullable Checksum checksum) {

  public static FileChange move(String source, String target) {
    return new FileChange(source, target, null);
  }

  public static FileChange delete(String target) {
    return new FileChange(null, target, null);
  }

  public FileChange withChecksum(Checksum content) {
    return new FileChange(source, target, content);
  }

  void perform(Storage storage, boolean mayBeLost) throws IOException {
    if (source == null) {
      storage.delete(target);
    } else if (!storage.move(source, target) && !mayBeLost && !storage.exists(target)) {
      throw new LostFileException(source);
    }
  }

  /**
   * Whether this is a move that has not begun. It asks nothing about a target, which the store may
   * refuse.
   */
  boolean isStillStaged(Storage storage) throws IOException {
    return source != null && storage.exists(source);
  }

  boolean isDone(Storage storage) throws IOException {
    return storage.exists(target) == (source != null);
  }

  /** A staged file is neither where it was staged nor where it belongs. */
  static final class LostFileException extends IOException {
    private static final long serialVersionUID = 1L;

    LostFileException(String source) {
      super("The staged file " + source + " is gone.");
    }
  }
}
