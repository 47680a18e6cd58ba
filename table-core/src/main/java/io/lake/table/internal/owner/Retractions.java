package io.lake.table.internal.owner;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.spi.table.InstantTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Stores with each commit the retractions (the before-images of updates) that its writers still
 * held. They are in the table rather than in Flink's state, so that no restart loses one, and are
 * kept while a rollback could return to their commit.
 */
public final class Retractions {
  private Retractions() {}

  /** Adds to a transaction, ahead of its commits, what the writers of each instant held. */
  public static void record(List<PendingWork> work, TableState state, Transaction transaction) {
    Map<InstantTime, List<RetractionFile>> byInstant = new TreeMap<>();
    List<FileChange> moves = new ArrayList<>();
    for (PendingWork part : work) {
      List<RetractionFile> files = part.work().retractions();
      byInstant.computeIfAbsent(part.instant(), time -> new ArrayList<>()).addAll(files);
      files.forEach(file -> moves.add(FileChange.move(part.stagedPath(file.name()), file.path())));
    }
    if (!moves.isEmpty() || !state.retractions().isEmpty()) {
      byInstant.forEach((time, files) -> transaction.edit(new Edit.HoldRetractions(time, files)));
      transaction.then(moves);
    }
  }

  /** Forgets what undone instants held. Returns the deletes, which must follow the commit point. */
  public static List<FileChange> dropAfter(
      InstantTime kept, TableState state, Transaction transaction) {
    return drop(state.retractionHistory().tailMap(kept, false).values(), transaction);
  }

  /** The same for what had been replaced by a time, behind which no rollback can go any more. */
  public static List<FileChange> dropReplacedBy(
      InstantTime time, TableState state, Transaction transaction) {
    InstantTime current = state.retractionHistory().floorKey(time);
    return current == null
        ? List.of()
        : drop(state.retractionHistory().headMap(current).values(), transaction);
  }

  private static List<FileChange> drop(
      Collection<Edit.HoldRetractions> held, Transaction transaction) {
    held.forEach(hold -> transaction.edit(new Edit.DropRetractions(hold.time())));
    return held.stream()
        .flatMap(hold -> hold.files().stream())
        .map(file -> FileChange.delete(file.path()))
        .toList();
  }
}
