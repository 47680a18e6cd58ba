package io.lake.table.internal.journal;

import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads the tail of a journal, to learn what its last owner was doing without taking over the
 * table.
 */
public final class JournalEnd {
  private final JournalFiles.Loaded loaded;

  private final List<Edit> unseen;

  private JournalEnd(JournalFiles.Loaded loaded, List<Edit> unseen) {
    this.loaded = loaded;
    this.unseen = unseen;
  }

  public static JournalEnd read(Storage storage) throws IOException {
    JournalFiles.Loaded loaded = new JournalFiles(storage).load();
    Entry open = loaded.open().orElse(null);
    JournalEnd end =
        new JournalEnd(loaded, open == null || open.isVisible(storage) ? List.of() : open.edits());
    if (open != null && !end.isFailedStatement()) {
      loaded.state().apply(open.edits());
    }
    return end;
  }

  /** Whether the next owner will give the last entry up. */
  public boolean isFailedStatement() {
    return state().owner().filter(last -> isFailedStatement(unseen, last.holder())).isPresent();
  }

  /**
   * Whether edits that no reader has seen are the one commit of a job with no checkpoints. That job
   * has failed, or will write its rows again, so finishing the commit would make a failed statement
   * take effect.
   */
  public static boolean isFailedStatement(List<Edit> unseen, Holder owner) {
    return owner.recovery() != Job.Recovery.CHECKPOINT
        && unseen.contains(new Edit.EndJob(owner.id()));
  }

  /** The state that the next owner will find, once it has dealt with the last entry. */
  public TableState state() {
    return loaded.state();
  }

  /** The staged files that the last entry may have yet to move. */
  public Set<String> stagedFiles() {
    return loaded.open().stream()
        .flatMap(entry -> entry.stages().stream())
        .flatMap(List::stream)
        .flatMap(change -> Stream.ofNullable(change.source()))
        .flatMap(path -> Stream.of(path, path + Entry.REVOKED))
        .collect(Collectors.toSet());
  }

  /** The edits of the last entry if no reader has seen it, and otherwise none. */
  public List<Edit> unseenEdits() {
    return unseen;
  }

  /** The commits that these edits make, newest first. */
  public static List<TimelineInstant> commitsIn(List<Edit> edits) {
    List<TimelineInstant> commits = new ArrayList<>();
    for (Edit edit : edits) {
      if (edit instanceof Edit.PutInstant put
          && put.instant().isCompleted()
          && put.instant().action().writesFiles()) {
        commits.add(0, put.instant());
      }
    }
    return commits;
  }

  /** The path of the last entry, if some of its changes have not been made. */
  public Optional<String> unfinishedEntry(Storage storage) throws IOException {
    Entry entry = loaded.open().orElse(null);
    if (entry == null || entry.stages().isEmpty()) {
      return Optional.empty();
    }
    boolean finished = unseen.isEmpty();
    // Stages run in order, so the last one speaks for all.
    for (FileChange change : entry.stages().get(entry.stages().size() - 1)) {
      finished =
          finished
              && (change.source() == null
                  ? change.isDone(storage)
                  : !change.isStillStaged(storage));
    }
    return finished ? Optional.empty() : Optional.of(JournalFiles.entryPath(entry.number()));
  }
}
