package io.lake.table.internal.layout;

import io.lake.table.spi.table.FileGroupId;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The files that hold a file group's rows at one moment.
 *
 * @param logs in the order in which they apply on top of the base file
 */
public record FileSlice(FileGroupId group, @Nullable DataFile base, List<DataFile> logs)
    implements Serializable {

  public FileSlice {
    logs =
        logs.stream().sorted(Comparator.comparing(DataFile::name, FileName.MERGE_ORDER)).toList();
  }

  /** The base file, if there is one, and then the logs. */
  public List<DataFile> files() {
    return Stream.concat(Stream.ofNullable(base), logs.stream()).toList();
  }

  public long baseBytes() {
    return base == null ? 0 : base.length();
  }

  public long logBytes() {
    return logs.stream().mapToLong(DataFile::length).sum();
  }
}
