package io.lake.table.internal.owner;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.journal.Checksum;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;

/** The directory where files stay, invisible to readers, until a journal entry publishes them. */
public final class Staging {
  public static final String ROOT = ".hoodie/.lake/staging";

  /** Starts the names of the files that an owner stages itself. No checkpoint ever names one. */
  static final String OWNERS_FILE = "owner-";

  private final Storage storage;
  private final ExecutorService io;
  private final long epoch;
  private final AtomicLong names = new AtomicLong();

  Staging(Storage storage, ExecutorService io, long epoch) {
    this.storage = storage;
    this.io = io;
    this.epoch = epoch;
  }

  public static String directoryOf(long epoch) {
    return ROOT + "/" + epoch;
  }

  public String directory() {
    return directoryOf(epoch);
  }

  /** A name that nothing else in the table's life has. */
  public String newName() {
    return OWNERS_FILE + epoch + "-" + names.incrementAndGet();
  }

  /** A path in the staging directory that nothing else has. */
  public String newPath() {
    return directory() + "/" + newName();
  }

  /** Stages a small file and returns its path. */
  public String stage(byte[] content) throws IOException {
    String path = newPath();
    storage.write(path, content);
    return path;
  }

  /** Stages small files in parallel, given by their final paths, and returns their moves. */
  List<FileChange> stageAll(Map<String, byte[]> contents) throws IOException {
    List<FileChange> moves =
        contents.keySet().stream().map(target -> FileChange.move(newPath(), target)).toList();
    Threads.forEach(
        moves,
        io,
        move ->
            storage.write(
                requireNonNull(move.source()), requireNonNull(contents.get(move.target()))));
    return moves;
  }

  /** Stages an instant's file and returns the move that publishes it. */
  public FileChange stage(TimelineInstant instant, byte[] content) throws IOException {
    FileChange move = FileChange.move(stage(content), pathOf(instant));
    // A plan decides no row, and Lake goes by the one in the journal.
    return instant.isCompleted() ? move.withChecksum(Checksum.of(content)) : move;
  }

  public static String pathOf(TimelineInstant instant) {
    return TableProperties.TIMELINE + "/" + instant.fileName();
  }

  /** Whether an earlier epoch left files, which a checkpoint may still need. */
  boolean hasEarlierFiles() throws IOException {
    for (long earlier : earlierEpochs()) {
      if (hasWork(storage, earlier)) {
        return true;
      }
    }
    return false;
  }

  /** Whether an epoch has staged files that a checkpoint could name. */
  static boolean hasWork(Storage storage, long epoch) throws IOException {
    return storage.list(directoryOf(epoch)).stream()
        .anyMatch(child -> !child.name().startsWith(OWNERS_FILE));
  }

  /**
   * Deletes what earlier epochs left. Later ones are spared, as this owner may have been fenced.
   */
  public void dropEarlierEpochs() throws IOException {
    dropEarlierEpochs(earlier -> true);
  }

  void dropEarlierEpochs(LongPredicate chosen) throws IOException {
    for (long earlier : earlierEpochs()) {
      if (chosen.test(earlier)) {
        storage.deleteTree(directoryOf(earlier));
      }
    }
  }

  private List<Long> earlierEpochs() throws IOException {
    return epochsIn(storage).stream().filter(other -> other < epoch).toList();
  }

  /** The epochs that have a staging directory. */
  static List<Long> epochsIn(Storage storage) throws IOException {
    return storage.list(ROOT).stream()
        .map(Storage.Child::name)
        .filter(name -> name.matches("\\d{1,18}"))
        .map(Long::parseLong)
        .toList();
  }
}
