package io.lake.table.internal.admin;

import io.lake.LakeException;
import io.lake.table.internal.basefile.BaseFileReader;
import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.journal.Checksum;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.JournalWriter;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TimelineChecks;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.owner.Commit;
import io.lake.table.internal.retention.HistoryManifest;
import io.lake.table.internal.retention.Inventory;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.timeline.HistoryFile;
import io.lake.table.internal.timeline.MetadataReader;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.tombstone.ErasedKeys;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.tombstone.TombstoneReader;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.internal.write.RetractionFormat;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.spi.table.FileGroupId;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.avro.Schema;

/** Reads all of a table and names what is wrong with it. It changes nothing and needs no lease. */
public final class Verifier {
  private static final int MOST_DOUBLED_KEYS = 20;

  private final Storage storage;
  private final long memoryBytes;
  private final List<String> problems = new ArrayList<>();

  private Verifier(Storage storage, long memoryBytes) {
    this.storage = storage;
    this.memoryBytes = memoryBytes;
  }

  /** One sentence for each problem; none for a sound table. */
  public static List<String> verify(Storage storage, long memoryBytes) throws IOException {
    TableProperties.require(storage);
    Verifier verifier = new Verifier(storage, memoryBytes);
    verifier.check(verifier::checkTable);
    return verifier.problems.stream().distinct().toList();
  }

  private void checkTable() throws IOException {
    problems.addAll(TimelineVerifier.find(storage));
    TimelineVerifier.unfinishedEntry(storage).ifPresent(problems::add);
    Set<String> altered = checkChecksums();
    Set<String> listed = Inventory.listDataFiles(storage);
    TableSnapshot snapshot = TableSnapshot.latestDespiteAlteredTimeline(storage);
    Optional<Journal> journal = Journal.read(storage);
    Set<DataFile> files = new LinkedHashSet<>();
    snapshot.slices().forEach(slice -> files.addAll(slice.files()));
    if (journal.isPresent()) {
      checkJournal(journal.get(), listed);
      files.addAll(journal.get().state().files());
    }
    for (TimelineInstant commit : snapshot.timeline().commits()) {
      checkWhileTracked(
          () -> checkCommit(commit, altered), state -> state.timeline().commits().contains(commit));
    }
    Set<DataFile> damaged = new HashSet<>();
    for (DataFile file : files) {
      if (!checkWhileTracked(() -> checkFile(file, snapshot), state -> tracks(state, file))) {
        damaged.add(file);
      }
    }
    List<FileSlice> sound =
        snapshot.slices().stream()
            .filter(slice -> Collections.disjoint(slice.files(), damaged))
            .toList();
    if (!snapshot.definition().keyFields().isEmpty()) {
      problems.addAll(DuplicateKeys.find(storage, snapshot, sound, memoryBytes, MOST_DOUBLED_KEYS));
    }
  }

  /** Returns the paths of the files that fail. */
  private Set<String> checkChecksums() throws IOException {
    Set<String> altered = new HashSet<>();
    // Another writer's commits make the journal out of date, and are reported as such.
    Optional<Journal> journal = Journal.read(storage).filter(found -> !found.foreignCommits());
    if (journal.isPresent()) {
      for (Map.Entry<String, Checksum> file : journal.get().state().checksums().entrySet()) {
        if (!check(() -> TimelineChecks.requireIntact(storage, file.getKey(), file.getValue()))) {
          altered.add(file.getKey());
        }
      }
    }
    return altered;
  }

  private void checkJournal(Journal journal, Set<String> listed) throws IOException {
    TableState state = journal.state();
    // What looks stray may be another writer's.
    if (!journal.foreignCommits()) {
      for (String stray : Inventory.strays(listed, state)) {
        // A commit or clean may have come between the listing and the journal.
        if (!journal.inTransit().contains(stray) && storage.exists(stray)) {
          problems.add(
              "The file "
                  + Text.quote(stray)
                  + " belongs to no commit, and Hudi may read it. `lake clean` deletes it.");
        }
      }
    }
    for (String partition :
        state.groups().keySet().stream().map(FileGroupId::partition).distinct().toList()) {
      if (!storage.exists(Commit.metafileOf(partition))) {
        problems.add(
            "The file "
                + Text.quote(Commit.metafileOf(partition))
                + " is missing, so Hudi skips the partition. Create it, empty.");
      }
    }
    for (TombstoneFile file : state.tombstones()) {
      checkWhileTracked(() -> readTombstones(file), now -> now.tombstones().contains(file));
    }
    checkWhileTracked(
        () -> ErasedKeys.read(storage, state.erasures()),
        now -> now.erasures().containsAll(state.erasures()));
    for (RetractionFile file : state.retractions()) {
      checkWhileTracked(
          () -> RetractionFormat.read(storage, file), now -> now.retractions().contains(file));
    }
    for (WrittenFile log : state.waitingLogs().logs()) {
      check(() -> readWaitingLog(log, state.schema().orElseThrow()));
    }
    check(this::checkHistory);
  }

  private void checkCommit(TimelineInstant commit, Set<String> altered) throws IOException {
    TableProperties properties = TableProperties.require(storage);
    String path = properties.timelineDirectory() + "/" + commit.fileName();
    if (properties.version() >= 8
        && !altered.contains(path)
        && storage.exists(path)
        && MetadataReader.read(storage, path).isMissingNode()) {
      throw new DamagedFileException(storage, path, "it is empty");
    }
  }

  private void checkHistory() throws IOException {
    for (HistoryFile file : HistoryManifest.read(storage).files()) {
      String path = HistoryManifest.DIRECTORY + "/" + file.name();
      try (InputFile input = storage.open(path)) {
        if (input.length() != file.length()) {
          throw new DamagedFileException(
              storage, path, "it has " + input.length() + " bytes, not " + file.length());
        }
      }
    }
  }

  private void checkFile(DataFile file, TableSnapshot snapshot) throws IOException {
    if (!file.isLog()) {
      BaseFileReader.verify(storage, file);
      return;
    }
    Schema schema = snapshot.definition().baseFileSchema();
    // An old log may hold another column under such a name.
    boolean old = snapshot.definition().isRewrittenAfter(file.instant());
    Schema known =
        Schemas.withFields(
            schema,
            schema.getFields().stream()
                .filter(column -> !old || !ColumnHistory.needsRewrite(column))
                .toList());
    readLogs(storage, FileSlice.of(file), known, snapshot.mergeRules());
  }

  private void readWaitingLog(WrittenFile log, Schema schema) throws IOException {
    HiddenLogs alone = new HiddenLogs(List.of(log));
    try {
      readLogs(
          alone.within(storage), alone.onTopOf(List.of()).get(0), schema, MergeRules.COMMIT_TIME);
    } catch (DamagedFileException e) {
      // A running job may have merged it.
      if (Journal.read(storage).orElseThrow().state().waitingLogs().logs().contains(log)) {
        throw new DamagedFileException(storage, log.stagedPath(), "it is missing or altered");
      }
    }
  }

  private void readLogs(Storage source, FileSlice slice, Schema schema, MergeRules rules)
      throws IOException {
    try (RowCursor rows = SliceReader.open(source, slice, schema, rules, memoryBytes)) {
      while (rows.next()) {
        // Reading is the check.
      }
    }
  }

  private void readTombstones(TombstoneFile file) throws IOException {
    try (TombstoneReader tombstones = TombstoneReader.open(storage, file)) {
      while (tombstones.next()) {
        // Reading is the check.
      }
    }
  }

  private static boolean tracks(TableState state, DataFile file) {
    return state.groups().getOrDefault(file.group(), List.of()).stream()
        .anyMatch(tracked -> tracked.file().equals(file));
  }

  /** A file that a running job has cleaned or folded away meanwhile fails, but is no problem. */
  private boolean checkWhileTracked(JournalWriter.Chore check, Predicate<TableState> tracked)
      throws IOException {
    if (check(check)) {
      return true;
    }
    if (Journal.read(storage)
        .filter(now -> !now.foreignCommits() && !tracked.test(now.state()))
        .isPresent()) {
      problems.remove(problems.size() - 1);
    }
    return false;
  }

  private boolean check(JournalWriter.Chore check) throws IOException {
    try {
      check.run();
      return true;
    } catch (LakeException e) {
      problems.add(String.valueOf(e.getMessage()));
    } catch (NoSuchFileException e) {
      problems.add(
          "The file "
              + Text.quote(String.valueOf(e.getFile()))
              + " is missing. Put it back from a backup.");
    }
    return false;
  }
}
