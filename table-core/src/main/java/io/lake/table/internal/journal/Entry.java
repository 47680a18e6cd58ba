package io.lake.table.internal.journal;

import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One record of the journal: edits to the table's state, and the file changes that apply them.
 *
 * @param nonce random, so that no two entries are alike
 * @param voidsPrevious whether the entry before this one could not be carried out, and counts for
 *     nothing
 * @param stages what to do to the files, in order; the changes of one stage run in parallel
 * @param commitPoint the move that makes the commit visible; null if none does
 */
record Entry(
    long number,
    long nonce,
    boolean voidsPrevious,
    List<Edit> edits,
    List<List<FileChange>> stages,
    @Nullable FileChange commitPoint) {
  /** Ends the name of a commit point's file that must not be moved into place any more. */
  static final String REVOKED = ".revoked";

  /**
   * Takes away the staged file with which the entry's owner, should it be alive, could still make
   * it visible. Returns false if it is too late for that.
   */
  boolean revoke(Storage storage) throws IOException {
    if (commitPoint == null || commitPoint.source() == null) {
      return false;
    }
    // Renamed and not deleted, so that it cannot be taken for a lost commit.
    storage.move(commitPoint.source(), commitPoint.source() + REVOKED);
    return !commitPoint.isDone(storage);
  }

  boolean isVisible(Storage storage) throws IOException {
    return commitPoint == null || commitPoint.isDone(storage) || isLost(storage);
  }

  /**
   * Whether the file of a commit point is neither staged nor in place, though the files before it
   * are. Someone has deleted it, and that is damage to report: taking the entry for one that never
   * happened would drop committed rows.
   */
  boolean isLost(Storage storage) throws IOException {
    if (commitPoint == null
        || commitPoint.source() == null
        || edits.stream().noneMatch(Edit.AddFile.class::isInstance)) {
      return false;
    }
    int stage = stages.indexOf(List.of(commitPoint));
    if (stage < 1
        || storage.exists(commitPoint.source())
        || commitPoint.isDone(storage)
        || storage.exists(commitPoint.source() + REVOKED)) {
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
