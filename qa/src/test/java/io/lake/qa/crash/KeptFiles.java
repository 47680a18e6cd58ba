package io.lake.qa.crash;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.retention.Inventory;
import io.lake.table.internal.retention.Pins;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.avro.Schema;

/**
 * Hard links to every data file that a table ever published. A pin lets the cleaner delete only
 * what has been linked, so the job cleans while it is being killed and the test misses nothing.
 */
final class KeptFiles {
  private final Path table;
  private final Path links;
  private final List<DataFile> files = new ArrayList<>();

  KeptFiles(Path table, Path links) throws IOException {
    this.table = table;
    this.links = links;
    pin(InstantTime.ZERO);
  }

  /** Links the new files. The table must exist. */
  void catchUp() throws IOException {
    InstantTime listed = TableSnapshot.latest(storageAt(table)).settledUpTo();
    for (String path : Inventory.listDataFiles(storageAt(table))) {
      Path link = links.resolve(path);
      if (!Files.exists(link)) {
        Files.createDirectories(link.getParent());
        Files.createLink(link, table.resolve(path));
        files.add(
            new DataFile(
                links.relativize(link.getParent()).toString(),
                FileName.parse(link.getFileName().toString()).orElseThrow(),
                Files.size(link),
                DataFile.UNKNOWN,
                DataFile.UNKNOWN));
      }
    }
    pin(listed);
  }

  /** The files that each instant wrote, oldest first. */
  Collection<List<DataFile>> byInstant() {
    return files.stream()
        .collect(Collectors.groupingBy(DataFile::instant, TreeMap::new, Collectors.toList()))
        .values();
  }

  long cleaned() {
    return files.stream().filter(file -> !Files.exists(table.resolve(file.path()))).count();
  }

  Storage storage() throws IOException {
    return storageAt(links);
  }

  Schema schema() throws IOException {
    return TableSnapshot.latest(storageAt(table)).definition().schema();
  }

  private void pin(InstantTime instant) throws IOException {
    Pins.put(
        storageAt(table),
        "crash-test",
        instant,
        System.currentTimeMillis() + Duration.ofDays(1).toMillis());
  }

  private static Storage storageAt(Path directory) throws IOException {
    return TableLocation.of(directory.toString()).open();
  }
}
