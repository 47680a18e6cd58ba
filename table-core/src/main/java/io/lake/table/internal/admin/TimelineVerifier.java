package io.lake.table.internal.admin;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.JournalEnd;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Lease;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.retention.Partitions;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.time.Clock;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares the timeline that a table's storage holds with the one that its journal records. */
final class TimelineVerifier {
  private TimelineVerifier() {}

  /** One sentence for each difference that a running job does not explain. */
  static List<String> find(Storage storage) throws IOException {
    Set<String> faults = look(storage);
    if (!faults.isEmpty()) {
      // What a job published during the first look is in the journal by the second.
      faults.retainAll(look(storage));
    }
    return List.copyOf(faults);
  }

  /**
   * Names the journal's last entry if it is unfinished and its owner is no longer at work on it.
   */
  static Optional<String> unfinishedEntry(Storage storage) throws IOException {
    JournalEnd end = JournalEnd.read(storage);
    Optional<Edit.TakeOver> owner = end.state().owner();
    if (owner.isEmpty() || Lease.isHeld(storage, owner.get(), Clock.systemUTC())) {
      return Optional.empty();
    }

    String outcome =
        end.isFailedStatement()
            ? "That job has failed, and the next job or command, such as `lake clean`, drops its rows."
            : "The next job or command, such as `lake clean`, finishes it."
                + JournalEnd.commitsIn(end.unseenEdits()).stream()
                    .findFirst()
                    .map(
                        commit ->
                            " If that fails, give its commit up with `lake rollback --instant "
                                + commit.time()
                                + "`.")
                    .orElse("");
    return end.unfinishedEntry(storage)
        .map(
            path ->
                "The journal entry %s is unfinished: %s stopped while carrying it out. %s"
                    .formatted(path, owner.get().holder().name(), outcome));
  }

  private static Set<String> look(Storage storage) throws IOException {
    Set<String> faults = new LinkedHashSet<>();
    Optional<Journal> journal = Journal.read(storage);
    if (journal.isEmpty()) {
      return faults;
    }
    Set<TimelineInstant> recorded =
        new LinkedHashSet<>(journal.get().state().timeline().instants());
    Set<TimelineInstant> listed =
        new LinkedHashSet<>(Timeline.load(storage, TableProperties.TIMELINE).instants());
    Set<InstantTime> explained = timesInTransit(journal.get());
    for (TimelineInstant instant : recorded) {
      if (!listed.contains(instant) && explained.add(instant.time())) {
        LakeException missing =
            new DamagedFileException(
                storage, Staging.pathOf(instant), DamagedFileException.OFF_TIMELINE);
        faults.add(String.valueOf(missing.getMessage()));
      }
    }
    for (TimelineInstant instant : listed) {
      if (!recorded.contains(instant) && explained.add(instant.time())) {
        faults.add(
            "The timeline file "
                + Staging.pathOf(instant)
                + " was not written by Lake, so Lake will not write. Undo that change, or "
                + WriteAccess.ADOPT);
      }
    }
    return faults;
  }

  private static Set<InstantTime> timesInTransit(Journal journal) {
    return journal.inTransit().stream()
        .flatMap(path -> TimelineInstant.parse(Partitions.fileNameOf(path)).stream())
        .map(TimelineInstant::time)
        .collect(Collectors.toCollection(HashSet::new));
  }
}
