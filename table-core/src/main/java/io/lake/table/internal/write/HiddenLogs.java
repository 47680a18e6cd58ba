package io.lake.table.internal.write;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.storage.RedirectedStorage;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Logs that readers never see, because their rows are published only once merged into base files.
 */
public record HiddenLogs(List<WrittenFile> logs) implements Serializable {
  /** Where a copy-on-write table keeps the logs of completed checkpoints until they are merged. */
  public static final String DIRECTORY = ".hoodie/.lake/waiting";

  public static final HiddenLogs NONE = new HiddenLogs(List.of());

  public HiddenLogs {
    logs = List.copyOf(logs);
  }

  public Map<FileGroupId, HiddenLogs> byGroup() {
    return logs.stream()
        .collect(
            Collectors.groupingBy(
                log -> log.file().group(),
                TreeMap::new,
                Collectors.collectingAndThen(Collectors.toList(), HiddenLogs::new)));
  }

  /** The slices with these logs on top, and a new slice for each group that only the logs have. */
  public List<FileSlice> onTopOf(List<FileSlice> slices) {
    Map<FileGroupId, FileSlice> all = new TreeMap<>();
    slices.forEach(slice -> all.put(slice.group(), slice));
    byGroup()
        .forEach(
            (group, hidden) -> {
              FileSlice below = all.getOrDefault(group, new FileSlice(group, null, List.of()));
              List<DataFile> files = new ArrayList<>(below.logs());
              hidden.logs.forEach(log -> files.add(log.file()));
              all.put(group, new FileSlice(group, below.base(), List.copyOf(files)));
            });
    return List.copyOf(all.values());
  }

  /** Storage in which such slices can be read. */
  public Storage within(Storage storage) {
    return new RedirectedStorage(
        storage,
        logs.stream().collect(Collectors.toMap(log -> log.file().path(), WrittenFile::stagedPath)));
  }

  public long bytes() {
    return logs.stream().mapToLong(log -> log.file().length()).sum();
  }
}
