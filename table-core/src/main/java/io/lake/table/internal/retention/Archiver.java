package io.lake.table.internal.retention;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lake.table.internal.journal.Checksum;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TimelineChecks;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.owner.Retractions;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.HistoryFile;
import io.lake.table.internal.timeline.MetadataFiles;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Keeps the active timeline short by moving its oldest instants to Hudi's history. */
public final class Archiver {
  private static final int KEPT_COMMITS = 30;
  private static final int FEWEST_PER_RUN = 30;
  private static final int MOST_PER_RUN = 100;
  private static final int FILES_PER_LEVEL = 10;

  /** Files of this level are not merged, which bounds the work of one run. */
  private static final int TOP_LEVEL = 3;

  private final TableOwner owner;
  private final Storage storage;

  public Archiver(TableOwner owner) {
    this.owner = owner;
    this.storage = owner.storage();
  }

  /**
   * Archives if enough instants have gathered, and returns whether it did.
   *
   * @param planned a time to stop short of, such as that of a plan that is not on the timeline
   */
  public boolean archive(Optional<InstantTime> planned) throws IOException {
    List<TimelineInstant> instants = owner.exclusively(state -> archivable(state, planned));
    if (instants.size() < FEWEST_PER_RUN) {
      return false;
    }
    HistoryManifest before = HistoryManifest.read(storage);
    List<HistoryFile> files = new ArrayList<>(before.files());
    List<HistoryFile> merged = new ArrayList<>();
    int level = 0;
    while (level < TOP_LEVEL && takeFullLevel(files, level, merged)) {
      level++;
    }
    requireIntact(merged, instants);
    String staged = owner.staging().newPath();
    InstantTime first = merged.isEmpty() ? instants.get(0).time() : merged.get(0).first();
    InstantTime last = instants.get(instants.size() - 1).time();
    HistoryFile added = new HistoryFile(first, last, level, write(staged, merged, instants));
    files.add(added);
    publish(
        instants,
        before,
        new HistoryManifest(before.version() + 1, files),
        FileChange.move(staged, inHistory(added.name()))
            .withChecksum(Checksum.of(storage, staged)));
    return true;
  }

  /** The unbroken oldest run of completed instants, short of savepoints and the newest commits. */
  private static List<TimelineInstant> archivable(TableState state, Optional<InstantTime> planned) {
    Timeline timeline = state.timeline();
    List<TimelineInstant> commits = timeline.commits();
    List<InstantTime> obstacles = new ArrayList<>(planned.stream().toList());
    obstacles.add(commits.get(Math.max(0, commits.size() - KEPT_COMMITS)).time());
    // Replaced groups would come back to life, so their files must be gone first.
    state.replaced().values().forEach(end -> obstacles.add(end.time()));
    boolean cleaning = !state.pending(Action.CLEAN).isEmpty();
    for (TimelineInstant instant : timeline.instants()) {
      if (!instant.isCompleted()
          || instant.action() == Action.SAVEPOINT
          || (cleaning && instant.action() == Action.REPLACE_COMMIT)) {
        obstacles.add(instant.time());
      }
    }
    // Hudi takes whatever precedes the first active commit to be committed.
    InstantTime first = Collections.min(obstacles);
    InstantTime limit =
        commits.stream()
            .map(TimelineInstant::time)
            .filter(time -> !time.isAfter(first))
            .max(Comparator.naturalOrder())
            .orElse(InstantTime.ZERO);
    return timeline.instants().stream()
        .filter(instant -> instant.time().isBefore(limit))
        .limit(MOST_PER_RUN)
        .toList();
  }

  /** Moves a level's files to the front of {@code merged} if one more would fill the level. */
  private static boolean takeFullLevel(
      List<HistoryFile> files, int level, List<HistoryFile> merged) {
    List<HistoryFile> peers = files.stream().filter(file -> file.level() == level).toList();
    if (peers.size() < FILES_PER_LEVEL - 1) {
      return false;
    }
    files.removeAll(peers);
    merged.addAll(0, peers);
    return true;
  }

  /** An altered file would get a new checksum in the history, and pass for sound. */
  private void requireIntact(List<HistoryFile> merged, List<TimelineInstant> instants)
      throws IOException {
    List<String> paths = new ArrayList<>();
    merged.forEach(file -> paths.add(inHistory(file.name())));
    instants.forEach(instant -> paths.add(Staging.pathOf(instant)));
    Map<String, Checksum> recorded = owner.exclusively(state -> Map.copyOf(state.checksums()));
    for (String path : paths) {
      TimelineChecks.requireIntact(storage, path, recorded.get(path));
    }
  }

  private long write(String path, List<HistoryFile> merged, List<TimelineInstant> instants)
      throws IOException {
    Schema schema = MetadataFiles.historyRowSchema();
    try (OutputStream out = storage.create(path);
        ParquetWriter writer = new ParquetWriter(out, schema)) {
      for (HistoryFile file : merged) {
        try (InputFile input = storage.open(inHistory(file.name()));
            ParquetReader reader = ParquetReader.open(input)) {
          for (ParquetReader.Rows rows = reader.rows(schema); rows.next(); ) {
            writer.write(rows.row());
          }
        }
      }
      for (TimelineInstant instant : instants) {
        writer.write(rowOf(instant));
      }
      writer.finish(Map.of("parquet.avro.schema", schema.toString()));
    }
    try (InputFile written = storage.open(path)) {
      return written.length();
    }
  }

  private Bytes rowOf(TimelineInstant instant) throws IOException {
    boolean hasPlan =
        Set.of(Action.COMPACTION, Action.CLEAN, Action.REPLACE_COMMIT).contains(instant.action());
    DatumOutput row = new DatumOutput();
    for (String text :
        List.of(
            instant.time().text(),
            instant.completedAt().text(),
            instant.action().completesAs().word())) {
      writeNullable(row, text.getBytes(US_ASCII));
    }
    writeNullable(row, storage.read(Staging.pathOf(instant)));
    writeNullable(
        row, hasPlan ? storage.read(Staging.pathOf(InstantFiles.requested(instant))) : null);
    row.writeLong(1);
    return row.view(new Bytes());
  }

  private static void writeNullable(DatumOutput row, byte @Nullable [] value) {
    row.writeLong(value == null ? 0 : 1);
    if (value != null) {
      row.writeBytes(value, 0, value.length);
    }
  }

  private void publish(
      List<TimelineInstant> instants,
      HistoryManifest before,
      HistoryManifest after,
      FileChange newFile)
      throws IOException {
    Staging staging = owner.staging();
    byte[] manifest = after.manifest();
    // What the previous manifest names stays for one more run, for readers that are using it.
    List<FileChange> obsolete =
        storage.list(HistoryManifest.DIRECTORY).stream()
            .map(Storage.Child::name)
            .filter(name -> !before.names().contains(name) && !after.names().contains(name))
            .map(name -> FileChange.delete(inHistory(name)))
            .toList();
    InstantTime archived = instants.get(instants.size() - 1).time();
    Transaction transaction =
        new Transaction()
            .edit(new Edit.SetMark(Edit.Mark.ARCHIVED_THROUGH, archived))
            .then(newFile)
            .commitPoint(
                FileChange.move(staging.stage(manifest), inHistory(after.manifestName()))
                    .withChecksum(Checksum.of(manifest)))
            .then(
                FileChange.move(
                    staging.stage(Long.toString(after.version()).getBytes(US_ASCII)),
                    inHistory(HistoryManifest.VERSION_FILE)))
            .then(
                instants.stream()
                    .flatMap(
                        instant ->
                            Stream.of(
                                InstantFiles.requested(instant), InstantFiles.inflight(instant)))
                    .map(InstantFiles::delete)
                    .toList());
    // One at a time: a commit that left before an older one would look like a failed one.
    for (TimelineInstant instant : instants) {
      transaction
          .edit(new Edit.DropInstant(instant.time(), instant.action()))
          .then(InstantFiles.delete(instant));
    }
    owner.runExclusively(
        state ->
            owner.publish(
                transaction
                    .then(obsolete)
                    .then(Retractions.dropReplacedBy(archived, state, transaction))
                    .then(TombstoneCompactor.dropRetiredBy(archived, state, transaction))));
  }

  private static String inHistory(String name) {
    return HistoryManifest.DIRECTORY + "/" + name;
  }
}
