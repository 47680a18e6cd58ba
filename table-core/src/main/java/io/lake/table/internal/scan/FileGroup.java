package io.lake.table.internal.scan;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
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
    return FileSlice.select(
        id, files, replacedAt, last, file -> file, log -> completions.of(log.instant()));
  }
}
