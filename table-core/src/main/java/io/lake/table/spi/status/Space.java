package io.lake.table.spi.status;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a table's bytes are. Data files are taken from the journal, so no partition is listed. */
final class Space {
  /** The size of the file that marks a directory as a partition. */
  private static final int PARTITION_MARK_BYTES = 46;

  private final Storage storage;
  private final List<FileSlice> slices;
  private final Set<DataFile> current;

  Space(Storage storage, List<FileSlice> slices) {
    this.storage = storage;
    this.slices = slices;
    this.current =
        slices.stream().flatMap(slice -> slice.files().stream()).collect(Collectors.toSet());
  }

  static long bytesOf(Collection<DataFile> files) {
    return files.stream().mapToLong(DataFile::length).sum();
  }

  long liveBytes() {
    return slices.stream().mapToLong(FileSlice::baseBytes).sum();
  }

  /** Those of some files that the present rows do not need. */
  Set<DataFile> outdated(Stream<DataFile> files) {
    return files.filter(file -> !current.contains(file)).collect(Collectors.toSet());
  }

  /** Adds the facts about bytes, given all data files that are not cleaned. */
  void note(Map<String, @Nullable Object> facts, List<DataFile> files, long waitingBytes)
      throws IOException {
    Map<String, Long> bytes =
        Map.of(
            "live_bytes", liveBytes(),
            "log_bytes", slices.stream().mapToLong(FileSlice::logBytes).sum() + waitingBytes,
            "history_bytes", bytesOf(outdated(files.stream())),
            "staged_bytes", sizeOf(Staging.ROOT),
            "metadata_bytes",
                sizeOf(".hoodie")
                    + PARTITION_MARK_BYTES
                        * files.stream().map(DataFile::partition).distinct().count());
    facts.putAll(bytes);
    facts.put("total_bytes", bytes.values().stream().mapToLong(Long::longValue).sum());
  }

  List<TableStatus.Partition> partitions() {
    return slices.stream()
        .collect(
            Collectors.groupingBy(
                slice -> slice.group().partition(), TreeMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .map(
            partition ->
                new TableStatus.Partition(
                    partition.getKey(),
                    partition.getValue().stream().mapToLong(FileSlice::baseBytes).sum(),
                    partition.getValue().stream().mapToLong(FileSlice::logBytes).sum(),
                    partition.getValue().stream().mapToLong(slice -> slice.files().size()).sum()))
        .toList();
  }

  /** A directory's files, less those below it that are counted apart. */
  private long sizeOf(String directory) throws IOException {
    long bytes = 0;
    for (Storage.Child child : storage.list(directory)) {
      String path = directory + "/" + child.name();
      if (!path.equals(Staging.ROOT) && !path.equals(HiddenLogs.DIRECTORY)) {
        bytes += child.directory() ? sizeOf(path) : child.length();
      }
    }
    return bytes;
  }
}
