package io.lake.table.internal.journal;

import io.lake.table.internal.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The end of a journal, for those who must know what its last owner was doing and cannot take the
 * table.
 */
public final class JournalEnd {
  private final JournalFiles.Loaded loaded;

  private JournalEnd(JournalFiles.Loaded loaded) {
    this.loaded = loaded;
    loaded.open().ifPresent(entry -> loaded.state().apply(entry.edits()));
  }

  public static JournalEnd read(Storage storage) throws IOException {
    return new JournalEnd(new JournalFiles(storage).load());
  }

  /** The state that the next owner will find, once it has finished the last entry. */
  public TableState state() {
    return loaded.state();
  }

  /** The staged files that the last entry may have yet to move. */
  public Set<String> stagedFiles() {
    return loaded.open().stream()
        .flatMap(entry -> entry.stages().stream())
        .flatMap(List::stream)
        .flatMap(change -> Stream.ofNullable(change.source()))
        .collect(Collectors.toSet());
  }

  /** The path of the last entry, if some of its changes have not been made. */
  public Optional<String> unfinishedEntry(Storage storage) throws IOException {
    Entry entry = loaded.open().orElse(null);
    if (entry == null || entry.stages().isEmpty()) {
      return Optional.empty();
    }
    boolean finished = entry.isVisible(storage);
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
