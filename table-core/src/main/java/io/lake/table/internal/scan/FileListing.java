package io.lake.table.internal.scan;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Finds a table's data files, committed or not, by listing its directories. */
final class FileListing {
  private static final String PARTITION_MARKER = ".hoodie_partition_metadata";
  private static final int MAX_DEPTH = 64;

  private FileListing() {}

  static List<DataFile> list(Storage storage) throws IOException {
    List<DataFile> files = new ArrayList<>();
    visit(storage, "", 0, files);
    return files;
  }

  private static void visit(Storage storage, String directory, int depth, List<DataFile> files)
      throws IOException {
    if (depth > MAX_DEPTH) {
      throw new LakeException(
          "Table %s has directories more than %s deep. Remove any link that forms a loop."
              .formatted(storage.location(), MAX_DEPTH));
    }
    List<Storage.Child> children = storage.list(directory);
    boolean isPartition =
        directory.isEmpty()
            || children.stream().anyMatch(child -> child.name().startsWith(PARTITION_MARKER));
    for (Storage.Child child : children) {
      if (child.directory() && !child.name().equals(".hoodie")) {
        String path = directory.isEmpty() ? child.name() : directory + "/" + child.name();
        visit(storage, path, depth + 1, files);
      } else if (isPartition) {
        FileName.parse(child.name())
            .map(
                name ->
                    new DataFile(
                        directory, name, child.length(), DataFile.UNKNOWN, DataFile.UNKNOWN))
            .ifPresent(files::add);
      }
    }
  }
}
