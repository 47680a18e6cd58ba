package io.lake.table.internal.adopt;

import io.lake.table.internal.journal.Checksum;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TrackedFile;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.retention.HistoryManifest;
import io.lake.table.internal.retention.InstantFiles;
import io.lake.table.internal.retention.Inventory;
import io.lake.table.internal.scan.ListedTable;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.MetadataReader;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Builds the journal entry that brings the journal in line with a listing of the table's files. */
final class JournalImport {
  /** A reader holds a log that has a checksum in memory, whole. */
  private static final long LARGEST_CHECKED_LOG = 64 << 20;

  private final TableOwner owner;
  private final Storage storage;
  private final ListedTable listed;
  private final TableState state;
  private final long now;
  private final Transaction transaction = new Transaction();

  JournalImport(TableOwner owner, ListedTable listed, TableState state) {
    this.owner = owner;
    this.storage = owner.storage();
    this.listed = listed;
    this.state = state;
    this.now = owner.clock().millis();
  }

  static InstantTime lastTime(Timeline timeline) {
    return timeline.instants().stream()
        .map(
            instant ->
                instant.isCompleted()
                    ? InstantTime.max(instant.time(), instant.completedAt())
                    : instant.time())
        .reduce(InstantTime.ZERO, InstantTime::max);
  }

  /**
   * @param rekeyed whether an index that was built before is wrong even if no row has changed
   */
  Transaction build(boolean rekeyed) throws IOException {
    TableSnapshot snapshot = listed.snapshot();
    Set<String> present = Inventory.listDataFiles(storage);
    recordInstants(snapshot.timeline());
    recordChecksums(snapshot.timeline());
    recordFiles(present);
    transaction.edit(new Edit.SetSchema(snapshot.definition().schema()));
    InstantTime last =
        InstantTime.max(lastTime(snapshot.timeline()), state.mark(Edit.Mark.LAST_TIME));
    boolean otherCommits = !state.timeline().commits().equals(snapshot.timeline().commits());
    if (rekeyed || otherCommits) {
      // Any checkpoint's index is now out of date, and so is the work that it placed.
      last = last.plusMillis(1);
      transaction
          .edit(new Edit.SetMark(Edit.Mark.DATA_VERSION, last))
          .edit(new Edit.Published(owner.epoch(), last));
    }
    if (!state.retractions().isEmpty() && otherCommits) {
      // They would delete rows that the other writer has written since.
      transaction.edit(new Edit.HoldRetractions(last, List.of()));
    }
    transaction.edit(new Edit.SetMark(Edit.Mark.LAST_TIME, last));
    // Files go before their instants, without which they could count as archived.
    transaction.then(
        listed.uncommitted().stream()
            .map(DataFile::path)
            .filter(present::contains)
            .map(FileChange::delete)
            .toList());
    for (TimelineInstant instant : snapshot.timeline().instants()) {
      if (!instant.isCompleted()) {
        transaction
            .then(InstantFiles.delete(InstantFiles.inflight(instant)))
            .then(InstantFiles.delete(InstantFiles.requested(instant)));
      }
    }
    return transaction;
  }

  private void recordInstants(Timeline timeline) {
    Set<TimelineInstant> recorded = new LinkedHashSet<>(state.timeline().instants());
    Set<TimelineInstant> completed =
        timeline.instants().stream()
            .filter(TimelineInstant::isCompleted)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    recorded.stream()
        .filter(instant -> !completed.contains(instant))
        .forEach(
            instant -> transaction.edit(new Edit.DropInstant(instant.time(), instant.action())));
    completed.stream()
        .filter(instant -> !recorded.contains(instant))
        .forEach(instant -> transaction.edit(new Edit.PutInstant(instant, now, List.of())));
  }

  /** The timeline is taken as it is. The other writer may have rewritten its history. */
  private void recordChecksums(Timeline timeline) throws IOException {
    state.checksums().keySet().forEach(path -> transaction.edit(new Edit.DropChecksum(path)));
    for (TimelineInstant instant : timeline.instants()) {
      if (instant.isCompleted()) {
        String path = Staging.pathOf(instant);
        if (state.checksums().containsKey(path)
            && MetadataReader.read(storage, path).isMissingNode()) {
          throw AdoptionSurvey.refusal(
              storage,
              "the timeline file " + path + " has been emptied. Put it back from a backup.");
        }
        transaction.edit(new Edit.AddChecksum(path, Checksum.of(storage, path)));
      }
    }
    for (Storage.Child file : storage.list(HistoryManifest.DIRECTORY)) {
      if (file.name().endsWith(".parquet")) {
        String path = HistoryManifest.DIRECTORY + "/" + file.name();
        transaction.edit(new Edit.AddChecksum(path, Checksum.of(storage, path)));
      }
    }
  }

  private void recordFiles(Set<String> present) throws IOException {
    Map<String, DataFile> gone = new LinkedHashMap<>();
    state.files().forEach(file -> gone.put(file.path(), file));
    InstantTime earliest = listed.snapshot().earliestRetained();
    for (TrackedFile tracked : listed.files(now)) {
      DataFile file = tracked.file();
      if (!present.contains(file.path())) {
        // The survey has read the newest snapshot, so only older ones lack the file.
        earliest = Adoption.lastCommit(listed.snapshot().timeline());
      } else if (gone.remove(file.path()) == null) {
        transaction.edit(
            new Edit.AddFile(new TrackedFile(withChecksum(file), tracked.completion(), now)));
      }
    }
    gone.values()
        .forEach(file -> transaction.edit(new Edit.DropFile(file.partition(), file.name())));
    for (Map.Entry<FileGroupId, InstantTime> end : listed.replaced().entrySet()) {
      if (!state.replaced().containsKey(end.getKey())) {
        transaction.edit(new Edit.ReplaceGroup(end.getKey(), end.getValue(), now));
      }
    }
    transaction.edit(new Edit.SetMark(Edit.Mark.EARLIEST_RETAINED, earliest));
  }

  /** A base file's checksum stands for those in its footer, which only Lake's writer puts there. */
  private DataFile withChecksum(DataFile file) throws IOException {
    if (!file.isLog() || file.length() > LARGEST_CHECKED_LOG) {
      return file;
    }
    long checksum = Checksum.of(storage.read(file.path())).crc();
    return new DataFile(file.partition(), file.name(), file.length(), checksum, file.records());
  }
}
