package io.lake.table.internal.journal;

import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A reader's view of the journal, Lake's write-ahead log. A change appears here at the same moment
 * as on Hudi's timeline, so {@code state.slices()} are the slices that Hudi would find by listing.
 *
 * @param foreignCommits whether the timeline's commits differ from the journal's because another
 *     kind of writer has been at the table. If so, the state is out of date but for its checksums.
 * @param inTransit the paths that the newest entry creates or deletes, which it may not have yet
 */
public record Journal(TableState state, boolean foreignCommits, Set<String> inTransit) {

  /** Empty if Lake has never committed to the table. */
  public static Optional<Journal> read(Storage storage) throws IOException {
    JournalFiles.Loaded loaded = new JournalFiles(storage).load();
    if (loaded.last() == null) {
      return Optional.empty();
    }
    TableState state = loaded.state();
    Timeline listed = Timeline.load(storage, TableProperties.TIMELINE);
    boolean foreign = !hasCommitsOf(state, listed);
    Optional<Entry> open = loaded.open();
    if (open.isPresent() && open.get().isVisible(storage)) {
      state.apply(open.get().edits());
      // The listing may be from just before the change or just after it.
      foreign =
          !hasCommitsOf(state, without(open.get(), listed))
              && (foreign || open.get().isLost(storage));
    }
    // A later entry means that the listing ran ahead of us, and that an owner vouches for the
    // table.
    foreign = foreign && !storage.exists(JournalFiles.entryPath(loaded.lastNumber() + 1));
    Set<String> inTransit =
        open.stream()
            .flatMap(entry -> entry.stages().stream())
            .flatMap(List::stream)
            .map(FileChange::target)
            .collect(Collectors.toSet());
    return state.schema().isEmpty()
        ? Optional.empty()
        : Optional.of(new Journal(state, foreign, inTransit));
  }

  /** The listing less the instants that the entry is in the course of removing. */
  private static Timeline without(Entry entry, Timeline listed) {
    Set<InstantTime> dropped =
        entry.edits().stream()
            .filter(Edit.DropInstant.class::isInstance)
            .map(Edit.DropInstant.class::cast)
            .filter(drop -> drop.action().writesFiles())
            .map(Edit.DropInstant::time)
            .collect(Collectors.toSet());
    return new Timeline(
        listed.instants().stream().filter(instant -> !dropped.contains(instant.time())).toList());
  }

  private static boolean hasCommitsOf(TableState state, Timeline listed) {
    InstantTime archived = state.mark(Edit.Mark.ARCHIVED_THROUGH);
    return commitsAfter(archived, state.timeline()).equals(commitsAfter(archived, listed));
  }

  private static List<String> commitsAfter(InstantTime time, Timeline timeline) {
    return timeline.commits().stream()
        .filter(commit -> commit.time().isAfter(time))
        .map(TimelineInstant::fileName)
        .toList();
  }
}
