package io.lake.table.internal.journal;

import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.tombstone.TombstoneFile;
import io.lake.table.internal.write.BadRowFile;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.RetractionFile;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Appends to a journal, from one thread at a time. An entry is created only after the previous one
 * has been applied, and only if its number is unused, which fences out former owners. After any
 * exception the outcome is unknown and the writer must be discarded.
 */
public final class JournalWriter {
  private static final int FEWEST_ENTRIES_PER_SUMMARY = 32;
  private static final int MOST_ENTRIES_PER_SUMMARY = 256;

  private final Storage storage;
  private final JournalFiles files;
  private final ExecutorService io;
  private final TableState state;
  private volatile @Nullable Entry last;
  private @Nullable Entry unfinished;
  private long summarized;
  private long summaryEdits;
  private long editsSinceSummary;

  /** Reads the journal and changes nothing. */
  public JournalWriter(Storage storage, ExecutorService io) throws IOException {
    this.storage = storage;
    this.files = new JournalFiles(storage);
    this.io = io;
    JournalFiles.Loaded loaded = files.load();
    state = loaded.state();
    last = loaded.last();
    summarized = loaded.summarized();
    unfinished = loaded.open().orElse(null);
  }

  /** The state, which includes the last owner's final entry only after {@link #takeOver}. */
  public TableState state() {
    return state;
  }

  /** The newest takeover in the journal. */
  public Optional<Edit.TakeOver> owner() {
    return Stream.ofNullable(unfinished)
        .flatMap(entry -> entry.edits().stream())
        .filter(Edit.TakeOver.class::isInstance)
        .map(Edit.TakeOver.class::cast)
        .findFirst()
        .or(state::owner);
  }

  /**
   * Finishes what the last owner recorded, and then fences it.
   *
   * @param giveUp tests the edits of an entry that no reader has seen. If it passes, the entry is
   *     undone and not finished.
   * @return the edits of the entry that was given up; none if none was
   */
  public List<Edit> takeOver(Edit.TakeOver takeOver, Predicate<List<Edit>> giveUp)
      throws IOException {
    Transaction transaction = new Transaction().edit(takeOver);
    Entry entry = unfinished;
    List<Edit> givenUp = List.of();
    boolean abandoned = false;
    if (entry != null) {
      boolean visible = entry.isVisible(storage);
      if (!visible && giveUp.test(entry.edits()) && entry.revoke(storage)) {
        givenUp = entry.edits();
      }
      abandoned = !givenUp.isEmpty() || !finish(entry, visible);
      if (abandoned) {
        undoMoves(entry, transaction);
      }
    }
    unfinished = null;
    append(transaction, abandoned);
    return givenUp;
  }

  /** Returns false if the entry can never become visible, because its staged files were lost. */
  private boolean finish(Entry entry, boolean visible) throws IOException {
    try {
      // A file missing from a visible entry is damage for `verify` to name, never a reason to undo
      // it.
      carryOut(entry, visible);
    } catch (FileChange.LostFileException e) {
      return false;
    }
    state.apply(entry.edits());
    return true;
  }

  private void carryOut(Entry entry, boolean filesMayBeLost) throws IOException {
    try {
      for (List<FileChange> stage : entry.stages()) {
        Threads.forEach(stage, io, change -> change.perform(storage, filesMayBeLost));
      }
    } catch (FileChange.LostFileException | InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      throw new IOException(
          "Table "
              + storage.location()
              + ": entry "
              + entry.number()
              + " of its journal is unfinished, because of "
              + e
              + ". Remove the cause and try again. `lake verify` says what becomes of the entry.",
          e);
    }
  }

  public void append(Transaction transaction) throws IOException {
    append(transaction, false);
  }

  private void append(Transaction transaction, boolean voidsPrevious) throws IOException {
    Entry entry = transaction.toEntry(last == null ? 1 : last.number() + 1, voidsPrevious);
    String path = JournalFiles.entryPath(entry.number());
    if (!storage.createIfAbsent(path, EntryCodec.encode(entry))) {
      throw new FencedException(storage);
    }
    if (!followsOwnEntry()) {
      // If the table was replaced meanwhile, its next owner would carry the entry out.
      storage.delete(path);
      throw new FencedException(storage);
    }
    last = entry;
    carryOut(entry, false);
    state.apply(entry.edits());
    editsSinceSummary += entry.edits().size();
  }

  /** Whether no other owner has appended. From another thread, only the answer true is sure. */
  public boolean isNewest() throws IOException {
    Entry own = last;
    return own != null
        && !storage.exists(JournalFiles.entryPath(own.number() + 1))
        && followsOwnEntry();
  }

  /** Work on storage that needs no lock. */
  public interface Chore {
    void run() throws IOException;
  }

  /**
   * Captures the state if enough entries have gathered, and returns the chore of writing it and
   * pruning what it replaces. A large table is summarised less often, to keep the cost per entry
   * level.
   */
  public Optional<Chore> summarizeIfDue() {
    long number = last == null ? 0 : last.number();
    long entries = number - summarized;
    if (entries < FEWEST_ENTRIES_PER_SUMMARY
        || (entries < MOST_ENTRIES_PER_SUMMARY && editsSinceSummary < summaryEdits / 8)) {
      return Optional.empty();
    }
    Entry summary = new Entry(number, 0, false, state.asEdits(), List.of(), null);
    // Readers may still be on their way from the previous summary.
    long keepFrom = summarized;
    summarized = number;
    summaryEdits = summary.edits().size();
    editsSinceSummary = 0;
    return Optional.of(
        () -> {
          storage.replace(new JournalFiles.Name(number, true).path(), EntryCodec.encode(summary));
          for (JournalFiles.Name name : files.list()) {
            if (name.number() < keepFrom) {
              storage.delete(name.path());
            }
          }
        });
  }

  // Pruning frees old numbers, so a long-frozen owner can succeed in creating its next entry.
  // Pruning goes oldest first, so that owner then finds its previous entry gone.
  private boolean followsOwnEntry() throws IOException {
    if (last == null) {
      return files.list().stream().noneMatch(JournalFiles.Name::summary);
    }
    try {
      return files.read(new JournalFiles.Name(last.number(), false)).nonce() == last.nonce();
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  private void undoMoves(Entry entry, Transaction transaction) throws IOException {
    for (int i = entry.stages().size() - 1; i >= 0; i--) {
      List<FileChange> deletes = new ArrayList<>();
      for (FileChange change : entry.stages().get(i)) {
        // A target that the store refused to create, it may refuse to delete as well.
        if (change.source() != null
            && isUndoable(change.target())
            && (!change.isStillStaged(storage) || wasCopied(change))) {
          deletes.add(FileChange.delete(change.target()));
        }
      }
      transaction.then(deletes);
    }
  }

  /** Where a move is a copy and a delete, one that was cut short leaves both files. */
  private boolean wasCopied(FileChange move) {
    try {
      return move.isDone(storage);
    } catch (IOException refusedPath) {
      return false;
    }
  }

  // Partition metafiles and history files may have been in use before the entry, and do no harm.
  private static boolean isUndoable(String path) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    return FileName.parse(name).isPresent()
        || TimelineInstant.parse(name).isPresent()
        || path.startsWith(TombstoneFile.DIRECTORY)
        || path.startsWith(BadRowFile.DIRECTORY)
        || path.startsWith(RetractionFile.DIRECTORY)
        || path.startsWith(HiddenLogs.DIRECTORY);
  }
}
