package io.lake.table.internal.journal;

import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One step in a table's life.
 *
 * @param nonce random, so that no two entries are alike
 * @param voidsPrevious whether the entry before this one could not be carried out, and counts for
 *     nothing
 * @param stages what to do to the files, in order; the changes of one stage run in parallel
 * @param decisive the change that shows the edits to Hudi's readers; null if none does
 */
record Entry(
    long number,
    long nonce,
    boolean voidsPrevious,
    List<Edit> edits,
    List<List<FileChange>> stages,
    @Nullable FileChange decisive) {
  /** Ends the name of a decisive file that must not be moved into place any more. */
  static final String REVOKED = ".revoked";

  /**
   * Takes away the staged file with which the entry's owner, should it be alive, could still make
   * it visible. Returns false if it is too late for that.
   */
  boolean revoke(Storage storage) throws IOException {
    if (decisive == null || decisive.source() == null) {
      return false;
    }
    // Renamed and not deleted, so that it cannot be taken for a lost commit.
    storage.move(decisive.source(), decisive.source() + REVOKED);
    return !decisive.isDone(storage);
  }

  boolean isVisible(Storage storage) throws IOException {
    return decisive == null || decisive.isDone(storage) || isLost(storage);
  }

  /**
   * Whether the decisive file of a commit is neither staged nor in place, though the files before
   * it are. Someone has deleted it, and that is damage to report: taking the entry for one that
   * never happened would drop committed rows.
   */
  boolean isLost(Storage storage) throws IOException {
    if (decisive == null
        || decisive.source() == null
        || edits.stream().noneMatch(Edit.AddFile.class::isInstance)) {
      return false;
    }
    int stage = stages.indexOf(List.of(decisive));
    if (stage < 1
        || storage.exists(decisive.source())
        || decisive.isDone(storage)
        || storage.exists(decisive.source() + REVOKED)) {
      return false;
    }
    for (FileChange earlier : stages.get(stage - 1)) {
      if (earlier.isStillStaged(storage) || !earlier.isDone(storage)) {
        return false;
      }
    }
    return true;
  }
}
