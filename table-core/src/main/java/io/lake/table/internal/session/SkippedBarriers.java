package io.lake.table.internal.session;

import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.spi.table.InstantTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps the retractions of a writer that missed the barrier of an aborted checkpoint. That writer
 * ends the next checkpoint in an earlier instant than those that saw the barrier, whose commit
 * would otherwise replace its retractions.
 */
final class SkippedBarriers {
  private SkippedBarriers() {}

  /** A checkpoint's work, with each writer's last retraction file in the last instant. */
  static List<PendingWork> carryRetractions(List<PendingWork> work) {
    InstantTime last =
        work.stream().map(PendingWork::instant).reduce(InstantTime.ZERO, InstantTime::max);
    Map<String, InstantTime> lastOfWriter = new HashMap<>();
    for (PendingWork part : work) {
      for (RetractionFile file : part.work().retractions()) {
        lastOfWriter.merge(InstantWriter.writerOf(file), part.instant(), InstantTime::max);
      }
    }
    List<PendingWork> carried = new ArrayList<>();
    for (PendingWork part : work) {
      StagedWork staged = part.work();
      if (part.instant().equals(last)
          || staged.retractions().stream()
              .noneMatch(
                  file -> part.instant().equals(lastOfWriter.get(InstantWriter.writerOf(file))))) {
        carried.add(part);
        continue;
      }
      StagedWork rest =
          new StagedWork(part.instant(), staged.files(), staged.tombstones(), staged.badRows());
      if (!rest.isEmpty()) {
        carried.add(new PendingWork(part.epoch(), rest));
      }
      carried.add(
          new PendingWork(
              part.epoch(),
              new StagedWork(last, List.of(), List.of(), List.of(), staged.retractions())));
    }
    return List.copyOf(carried);
  }
}
