package io.lake.table.internal.journal;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.tombstone.ErasedKeys;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The state that results from replaying a journal. Not thread-safe; the collections that it returns
 * are views.
 */
public final class TableState {
  /** How many writing epochs back a checkpoint may be and still learn what became of its work. */
  private static final int REMEMBERED_EPOCHS = 4096;

  /** How many jobs may end between a job's commit and the failover that runs it again. */
  private static final int REMEMBERED_JOBS = 4096;

  private static final int REMEMBERED_OWNERS = 256;

  private record InstantKey(InstantTime time, Action action) {}

  private final Map<Edit.Mark, InstantTime> marks = new EnumMap<>(Edit.Mark.class);
  private final NavigableMap<InstantKey, Edit.PutInstant> instants =
      new TreeMap<>(Comparator.comparing(InstantKey::time).thenComparing(InstantKey::action));
  private final NavigableMap<FileGroupId, List<TrackedFile>> groups = new TreeMap<>();
  private final Map<FileGroupId, Edit.ReplaceGroup> replaced = new TreeMap<>();
  private final Map<String, Edit.AddWaitingLog> waiting = new LinkedHashMap<>();
  private final Map<String, TombstoneFile> tombstones = new LinkedHashMap<>();
  private final NavigableMap<Long, InstantTime> publishedByEpoch = new TreeMap<>();
  private final Positions positions = new Positions();
  private final StreamCommits streamCommits = new StreamCommits();
  private final NavigableMap<InstantTime, Edit.RetireTombstones> retiredTombstones =
      new TreeMap<>();
  private final NavigableMap<Long, Edit.TakeOver> owners = new TreeMap<>();
  private final Set<String> endedJobs = new LinkedHashSet<>();
  private final Map<String, Checksum> checksums = new TreeMap<>();
  private final NavigableMap<InstantTime, Edit.HoldRetractions> retractions = new TreeMap<>();
  private @Nullable Schema schema;

  /** The last takeover; empty in a new table. */
  public Optional<Edit.TakeOver> owner() {
    return Optional.ofNullable(owners.lastEntry()).map(Map.Entry::getValue);
  }

  /** The latest takeovers, by epoch. */
  public NavigableMap<Long, Edit.TakeOver> owners() {
    return Collections.unmodifiableNavigableMap(owners);
  }

  /** A job's takeovers since anyone else's, newest first. */
  public List<Edit.TakeOver> takeOversOf(Holder job) {
    return owners.descendingMap().values().stream()
        .takeWhile(earlier -> earlier.holder().isSameJob(job))
        .toList();
  }

  /** Whether a job has committed all of its input, even if that has been undone since. */
  public boolean hasEnded(Holder job) {
    return hasEnded(job.id());
  }

  /** The same by the id of a job or of a request. */
  public boolean hasEnded(String id) {
    return endedJobs.contains(id);
  }

  /** Whether no owner but this job has changed the table's rows after a time. */
  public boolean isChangedOnlyBy(Holder job, InstantTime after) {
    return publishedByEpoch.entrySet().stream()
        .filter(last -> last.getValue().isAfter(after))
        .map(last -> owners.get(last.getKey()))
        .allMatch(owner -> owner != null && owner.holder().isSameJob(job));
  }

  /**
   * By path, for the completed instants and the history that were written with version 2 of the
   * journal or later.
   */
  public Map<String, Checksum> checksums() {
    return Collections.unmodifiableMap(checksums);
  }

  /** The retractions that writers held when the last commit's instant ended. */
  public List<RetractionFile> retractions() {
    return retractions.isEmpty() ? List.of() : retractions.lastEntry().getValue().files();
  }

  /** The same for every instant that changed them and that a rollback could return to. */
  public NavigableMap<InstantTime, Edit.HoldRetractions> retractionHistory() {
    return Collections.unmodifiableNavigableMap(retractions);
  }

  /** The newest schema; empty until the first commit. */
  public Optional<Schema> schema() {
    return Optional.ofNullable(schema);
  }

  /** {@link InstantTime#ZERO} if the mark was never set. */
  public InstantTime mark(Edit.Mark mark) {
    return marks.getOrDefault(mark, InstantTime.ZERO);
  }

  /** The active timeline, oldest first. */
  public Collection<Edit.PutInstant> instants() {
    return Collections.unmodifiableCollection(instants.values());
  }

  public Timeline timeline() {
    return new Timeline(instants.values().stream().map(Edit.PutInstant::instant).toList());
  }

  /** The actions of one kind that are on the active timeline and have not completed. */
  public List<Edit.PutInstant> pending(Action action) {
    return instants.values().stream()
        .filter(put -> put.instant().action() == action && !put.instant().isCompleted())
        .toList();
  }

  /** The time of the newest commit, which every table has once an owner has started. */
  public InstantTime newestCommit() {
    List<TimelineInstant> commits = timeline().commits();
    return commits.get(commits.size() - 1).time();
  }

  /**
   * A time as of which readers see all that they see now, and after which every further row
   * appears.
   */
  public InstantTime visibleThrough() {
    // A merge of waiting logs may have taken its time already.
    return waiting.isEmpty() ? mark(Edit.Mark.LAST_TIME) : newestCommit();
  }

  /** The commits that have a savepoint. */
  public List<InstantTime> savepoints() {
    return instants.keySet().stream()
        .filter(key -> key.action() == Action.SAVEPOINT)
        .map(InstantKey::time)
        .toList();
  }

  /** Every committed file that has not been cleaned, by file group. */
  public NavigableMap<FileGroupId, List<TrackedFile>> groups() {
    return Collections.unmodifiableNavigableMap(groups);
  }

  /** The same files, in the order of their groups. */
  public List<DataFile> files() {
    return groups.values().stream().flatMap(List::stream).map(TrackedFile::file).toList();
  }

  public boolean hasPartition(String partition) {
    FileGroupId next = groups.ceilingKey(new FileGroupId(partition, ""));
    return next != null && next.partition().equals(partition);
  }

  /** The file groups that have ended and still have files. */
  public Map<FileGroupId, Edit.ReplaceGroup> replaced() {
    return Collections.unmodifiableMap(replaced);
  }

  /** The logs of completed checkpoints that a copy-on-write table has yet to merge. */
  public HiddenLogs waitingLogs() {
    return new HiddenLogs(waiting.values().stream().map(Edit.AddWaitingLog::log).toList());
  }

  /** When the oldest of them was committed. */
  public OptionalLong waitingSince() {
    return waiting.values().stream().mapToLong(Edit.AddWaitingLog::committedAt).min();
  }

  /** The committed tombstone files. */
  public List<TombstoneFile> tombstones() {
    return tombstones.values().stream().filter(file -> !file.holdsErasures()).toList();
  }

  /** The files of {@link ErasedKeys}, oldest first. */
  public List<TombstoneFile> erasures() {
    return tombstones.values().stream().filter(TombstoneFile::holdsErasures).toList();
  }

  /** The tombstones that overwrites ended, by the time of the overwrite. */
  public NavigableMap<InstantTime, Edit.RetireTombstones> retiredTombstones() {
    return Collections.unmodifiableNavigableMap(retiredTombstones);
  }

  public StreamCommits streamCommits() {
    return streamCommits;
  }

  public Positions positions() {
    return positions;
  }

  /** The newest slice of every file group. */
  public List<FileSlice> slices() {
    return slicesAsOf(mark(Edit.Mark.LAST_TIME));
  }

  /** Whether a slice has to be rewritten before the pending change of columns can show. */
  public boolean hasOldColumns(FileSlice slice) {
    InstantTime last = mark(Edit.Mark.OLD_COLUMNS);
    return slice.files().stream().anyMatch(file -> !file.instant().isAfter(last));
  }

  /** The newest slices of which that is so. */
  public List<FileSlice> slicesWithOldColumns() {
    return mark(Edit.Mark.OLD_COLUMNS).equals(InstantTime.ZERO)
        ? List.of()
        : slices().stream().filter(this::hasOldColumns).toList();
  }

  /** The slices at a time, which must be a savepoint's or not before {@code EARLIEST_RETAINED}. */
  public List<FileSlice> slicesAsOf(InstantTime time) {
    return groups.keySet().stream()
        .map(group -> sliceAsOf(group, time))
        .filter(slice -> slice.base() != null || !slice.logs().isEmpty())
        .toList();
  }

  public FileSlice sliceAsOf(FileGroupId group, InstantTime time) {
    Edit.ReplaceGroup end = replaced.get(group);
    return FileSlice.select(
        group,
        groups.getOrDefault(group, List.of()),
        end == null ? null : end.time(),
        time,
        TrackedFile::file,
        TrackedFile::completion);
  }

  /** Whether an instant staged in the given epoch has been published, even if undone since. */
  public boolean wasPublished(long epoch, InstantTime time) {
    return !time.isAfter(publishedByEpoch.getOrDefault(epoch, InstantTime.ZERO));
  }

  /** The newest epoch whose work changed the table's rows. */
  public long lastWritingEpoch() {
    return publishedByEpoch.isEmpty() ? 0 : publishedByEpoch.lastKey();
  }

  void apply(List<Edit> edits) {
    edits.forEach(this::apply);
  }

  private void apply(Edit edit) {
    if (edit instanceof Edit.TakeOver takeOver) {
      owners.put(takeOver.epoch(), takeOver);
      if (owners.size() > REMEMBERED_OWNERS) {
        owners.pollFirstEntry();
      }
    } else if (edit instanceof Edit.EndJob end) {
      endedJobs.add(end.holderId());
      if (endedJobs.size() > REMEMBERED_JOBS) {
        endedJobs.remove(endedJobs.iterator().next());
      }
    } else if (edit instanceof Edit.AddChecksum add) {
      checksums.put(add.path(), add.checksum());
    } else if (edit instanceof Edit.DropChecksum drop) {
      checksums.remove(drop.path());
    } else if (edit instanceof Edit.HoldRetractions hold) {
      retractions.put(hold.time(), hold);
    } else if (edit instanceof Edit.DropRetractions drop) {
      retractions.remove(drop.time());
    } else if (edit instanceof Edit.SetMark set) {
      marks.put(set.mark(), set.time());
      if (set.mark() == Edit.Mark.ARCHIVED_THROUGH) {
        positions.foldThrough(set.time());
        streamCommits.foldThrough(set.time());
      }
    } else if (edit instanceof Edit.RetireTombstones retire) {
      retire.files().forEach(file -> tombstones.remove(file.name()));
      retiredTombstones.put(retire.time(), retire);
    } else if (edit instanceof Edit.DropRetiredTombstones drop) {
      retiredTombstones.remove(drop.time());
    } else if (edit instanceof Edit.AddStreamCommit add) {
      streamCommits.add(add);
    } else if (edit instanceof Edit.DropStreamCommits drop) {
      streamCommits.dropAfter(drop.after());
    } else if (edit instanceof Edit.MovePositions move) {
      positions.apply(move);
    } else if (edit instanceof Edit.DropPositions drop) {
      positions.dropAfter(drop.after());
    } else if (edit instanceof Edit.SetSchema set) {
      schema = set.schema();
    } else if (edit instanceof Edit.PutInstant put) {
      TimelineInstant instant = put.instant();
      instants.put(new InstantKey(instant.time(), instant.action()), put);
      marks.merge(
          Edit.Mark.LAST_TIME,
          instant.isCompleted() ? instant.completedAt() : instant.time(),
          InstantTime::max);
    } else if (edit instanceof Edit.DropInstant drop) {
      instants.remove(new InstantKey(drop.time(), drop.action()));
      if (drop.action() == Action.REPLACE_COMMIT) {
        // It is archived only once its groups are gone, so any that are left come back to life.
        replaced.values().removeIf(end -> end.time().equals(drop.time()));
      }
    } else if (edit instanceof Edit.ReplaceGroup end) {
      replaced.put(end.group(), end);
    } else if (edit instanceof Edit.AddWaitingLog add) {
      waiting.put(add.log().stagedPath(), add);
    } else if (edit instanceof Edit.DropWaitingLog drop) {
      waiting.remove(drop.path());
    } else if (edit instanceof Edit.AddFile add) {
      groups
          .computeIfAbsent(add.tracked().file().group(), group -> new ArrayList<>())
          .add(add.tracked());
    } else if (edit instanceof Edit.DropFile drop) {
      groups.computeIfPresent(
          new FileGroupId(drop.partition(), drop.name().fileId()),
          (group, files) -> {
            files.removeIf(tracked -> tracked.file().name().equals(drop.name()));
            if (!files.isEmpty()) {
              return files;
            }
            replaced.remove(group);
            return null;
          });
    } else if (edit instanceof Edit.AddTombstones add) {
      tombstones.put(add.file().name(), add.file());
    } else if (edit instanceof Edit.DropTombstones drop) {
      tombstones.remove(drop.name());
    } else {
      Edit.Published published = (Edit.Published) edit;
      publishedByEpoch.put(published.epoch(), published.time());
      if (publishedByEpoch.size() > REMEMBERED_EPOCHS) {
        publishedByEpoch.pollFirstEntry();
      }
    }
  }

  /** The edits that rebuild this state from nothing. */
  List<Edit> asEdits() {
    List<Edit> edits = new ArrayList<>(instants.values());
    edits.addAll(replaced.values());
    edits.addAll(waiting.values());
    edits.addAll(positions.asEdits());
    edits.addAll(owners.values());
    edits.addAll(retractions.values());
    edits.addAll(retiredTombstones.values());
    edits.addAll(streamCommits.asEdits());
    endedJobs.forEach(job -> edits.add(new Edit.EndJob(job)));
    checksums.forEach((path, checksum) -> edits.add(new Edit.AddChecksum(path, checksum)));
    schema().map(Edit.SetSchema::new).ifPresent(edits::add);
    marks.forEach((mark, time) -> edits.add(new Edit.SetMark(mark, time)));
    groups.values().forEach(files -> files.forEach(file -> edits.add(new Edit.AddFile(file))));
    tombstones.values().forEach(file -> edits.add(new Edit.AddTombstones(file)));
    publishedByEpoch.forEach((epoch, time) -> edits.add(new Edit.Published(epoch, time)));
    return edits;
  }
}
