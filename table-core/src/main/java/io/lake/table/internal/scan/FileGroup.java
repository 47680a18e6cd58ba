package io.lake.table.internal.scan;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The committed files of a file group, from all its slices that are not cleaned yet.
 *
 * <p>A pending compaction changes nothing here. Hudi starts a slice for it, but then reads that
 * slice together with the one before.
 *
 * @param replacedAt the replace commit that ended the group, if one did
 */
record FileGroup(FileGroupId id, List<DataFile> files, @Nullable InstantTime replacedAt) {

  /** When the commit that wrote a log completed. */
  @FunctionalInterface
  interface Completions {
    InstantTime of(InstantTime commit) throws IOException;
  }

  /** The slice as of a time, or the newest if it is null. It has no files if the group has none. */
  FileSlice slice(@Nullable InstantTime last, Completions completions) throws IOException {
    if (replacedAt != null && (last == null || !replacedAt.isAfter(last))) {
      return new FileSlice(id, null, List.of());
    }
    List<DataFile> visible =
        files.stream().filter(file -> last == null || !file.instant().isAfter(last)).toList();
    DataFile base =
        visible.stream()
            .filter(file -> !file.isLog())
            .max(Comparator.comparing(DataFile::name, FileName.MERGE_ORDER))
            .orElse(null);
    List<DataFile> logs = new ArrayList<>();
    for (DataFile file : visible) {
      if (file.isLog()
          && (base == null
              || !file.instant().isBefore(base.instant())
              || !completions.of(file.instant()).isBefore(base.instant()))) {
        logs.add(file);
      }
    }
    return new FileSlice(id, base, logs);
  }
}
