package io.lake.table.internal.scan;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TrackedFile;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.scan.TableView.FileGroup;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The files that the journal and the active commits record as written. A listing cannot detect a
 * missing file, so a reader that relied on it alone would silently omit rows.
 */
final class KnownFiles {
  private KnownFiles() {}

  /** Those that the listing lacks and that no clean explains. Reading one is an error. */
  static List<DataFile> missing(TableView listed, TableState journal) throws IOException {
    Map<FileGroupId, List<DataFile>> groups = new HashMap<>();
    listed.groups().forEach(group -> groups.put(group.id(), new ArrayList<>(group.files())));
    Set<String> paths =
        listed.files().map(DataFile::path).collect(Collectors.toCollection(HashSet::new));
    List<DataFile> absent = new ArrayList<>();
    for (DataFile file : written(listed, journal)) {
      if (paths.add(file.path())) {
        absent.add(file);
        groups.computeIfAbsent(file.group(), id -> new ArrayList<>()).add(file);
      }
    }
    if (absent.isEmpty()) {
      return absent;
    }
    Map<FileGroupId, InstantTime> replaced = listed.timelineFiles().replacedGroups();
    List<DataFile> missing = new ArrayList<>();
    for (DataFile file : absent) {
      FileGroup group =
          new FileGroup(
              file.group(), requireNonNull(groups.get(file.group())), replaced.get(file.group()));
      // A file that is older than the cleaned part and is needed later is needed at its edge too.
      InstantTime firstUse = InstantTime.max(file.instant(), listed.earliestRetained());
      if (listed.slice(group, firstUse).files().contains(file)) {
        missing.add(file);
      }
    }
    return missing;
  }

  private static List<DataFile> written(TableView listed, TableState journal) throws IOException {
    List<DataFile> files = new ArrayList<>();
    List<TimelineInstant> recorded = journal.timeline().commits();
    // Once another writer has archived past the journal, what it did to those files is out of
    // sight.
    if (!recorded.isEmpty()
        && !listed.commits().mayBeArchived(recorded.get(recorded.size() - 1).time())) {
      TableView.filesOf(journal)
          .map(TrackedFile::file)
          .filter(
              file ->
                  listed.commits().isCommitted(file.instant())
                      && !journal.replaced().containsKey(file.group()))
          .forEach(files::add);
    }
    for (TimelineInstant commit : listed.timeline().commits()) {
      // A savepointed commit may have been left behind, with what replaced its files archived.
      if (!recorded.contains(commit) && !listed.commits().mayBeArchived(commit.time())) {
        files.addAll(listed.timelineFiles().filesOf(commit));
      }
    }
    return files;
  }
}
