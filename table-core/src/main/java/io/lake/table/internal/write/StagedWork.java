package io.lake.table.internal.write;

import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;
import java.util.List;

/**
 * What one writer staged for one instant. All of it lies flat in one staging directory, the files
 * of tombstones, bad rows and retractions under their own names.
 */
public record StagedWork(
    InstantTime instant,
    List<WrittenFile> files,
    List<TombstoneFile> tombstones,
    List<BadRowFile> badRows,
    List<RetractionFile> retractions)
    implements Serializable {

  public StagedWork {
    files = List.copyOf(files);
    tombstones = List.copyOf(tombstones);
    badRows = List.copyOf(badRows);
    retractions = List.copyOf(retractions);
  }

  /** Work that consists of data files alone. */
  public static StagedWork of(InstantTime instant, List<WrittenFile> files) {
    return new StagedWork(instant, files, List.of(), List.of(), List.of());
  }

  public boolean isEmpty() {
    return files.isEmpty() && tombstones.isEmpty() && badRows.isEmpty() && retractions.isEmpty();
  }
}
