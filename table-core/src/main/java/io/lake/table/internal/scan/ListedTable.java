package io.lake.table.internal.scan;

import io.lake.table.internal.journal.TrackedFile;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.scan.TableView.FileGroup;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A table as Hudi's readers see it by listing files, ignoring Lake's journal. */
public final class ListedTable {
  private final TableView view;
  private final TableSnapshot snapshot;

  private ListedTable(TableView view) throws IOException {
    this.view = view;
    this.snapshot = TableSnapshot.latestOf(view);
  }

  public static ListedTable of(Storage storage) throws IOException {
    return new ListedTable(TableView.listed(storage));
  }

  public TableProperties properties() {
    return view.properties();
  }

  public TableSnapshot snapshot() {
    return snapshot;
  }

  /** The committed files, also any that are missing, as if published at the given moment. */
  public List<TrackedFile> files(long publishedAt) throws IOException {
    List<TrackedFile> files = new ArrayList<>();
    for (DataFile file : view.files().toList()) {
      files.add(new TrackedFile(file, view.completions().of(file), publishedAt));
    }
    return files;
  }

  /** The file groups that have ended and still have files, each with the instant of its end. */
  public Map<FileGroupId, InstantTime> replaced() {
    Map<FileGroupId, InstantTime> replaced = new TreeMap<>();
    for (FileGroup group : view.groups()) {
      if (group.replacedAt() != null) {
        replaced.put(group.id(), group.replacedAt());
      }
    }
    return replaced;
  }

  /** The data files of writes that failed or have not finished. */
  public List<DataFile> uncommitted() throws IOException {
    return FileListing.list(view.storage()).stream()
        .filter(file -> !view.commits().isCommitted(file.instant()))
        .toList();
  }

  /** What Lake's writer could not do as the table's other writers did; null if nothing. */
  public @Nullable String writeObstacle() {
    return view.features().hasPlainKeys()
        ? view.features().mergeObstacle(snapshot.definition())
        : "a custom or timestamp-based key generator";
  }
}
