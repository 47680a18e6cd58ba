package io.lake.table.internal.owner;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.JournalEnd;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.time.Clock;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets a job or command start on a disk that is too full even to record the takeover. Cleaning
 * normally runs after the takeover, so the files that fill the disk would otherwise never be
 * deleted.
 */
public final class FullDisk {
  /**
   * Takes up room on a local disk, which is given back when the disk is full, so that cleaning can
   * record what it deletes.
   */
  static final String RESERVE = ".hoodie/.lake/reserve";

  private static final Logger LOG = LoggerFactory.getLogger(FullDisk.class);
  private static final int RESERVE_BYTES = 256 << 10;
  private static final Pattern NO_ROOM =
      Pattern.compile("(?i)no space left|not enough space|disk ?(space )?quota");

  private FullDisk() {}

  /**
   * Runs the start of a job, and once more if it finds the disk full.
   *
   * @param pending the work of the job's checkpoint
   */
  public static <T> T startJob(
      Storage storage, Holder job, List<PendingWork> pending, Threads.IoSupplier<T> start)
      throws IOException {
    return run(
        storage, earlier -> OrphanedFiles.isUselessToJob(job, earlier), pending, false, start);
  }

  /**
   * Runs a command that may be repeated, and once more if it finds the disk full.
   *
   * @param freesRoom whether it deletes files. Only such a command gets the reserve, which any
   *     other would use up.
   */
  public static <T> T runCommand(Storage storage, boolean freesRoom, Threads.IoSupplier<T> command)
      throws IOException {
    return run(storage, OrphanedFiles::isInNoCheckpoint, List.of(), freesRoom, command);
  }

  private static <T> T run(
      Storage storage,
      Predicate<@Nullable Holder> useless,
      List<PendingWork> pending,
      boolean usesReserve,
      Threads.IoSupplier<T> work)
      throws IOException {
    T result;
    try {
      result = work.get();
    } catch (IOException e) {
      if (!NO_ROOM.matcher(String.valueOf(e.getMessage()).replace(storage.location(), "")).find()) {
        throw e;
      }
      LOG.warn(
          "There is no room at table {}. Deleting staged files that nobody will commit.",
          storage.location(),
          e);
      if (usesReserve) {
        storage.delete(RESERVE);
      }
      makeRoom(storage, useless, pending);
      result = work.get();
    }
    keepReserve(storage);
    return result;
  }

  private static void makeRoom(
      Storage storage, Predicate<@Nullable Holder> useless, List<PendingWork> pending)
      throws IOException {

    JournalEnd end = JournalEnd.read(storage);
    Set<String> needed = new HashSet<>(end.stagedFiles());
    pending.forEach(work -> needed.addAll(work.stagedFiles().keySet()));
    // The work got as far as writing, so the owner before it had gone. One who came since is
    // spared.
    Edit.TakeOver last = end.state().owner().orElse(null);
    long newest = last == null ? 0 : last.epoch();
    boolean newestIsGone = last == null || !Lease.isHeld(storage, last, Clock.systemUTC());
    for (long epoch : Staging.epochsIn(storage)) {
      if (epoch < newest || (epoch == newest && newestIsGone)) {
        boolean all = useless.test(OrphanedFiles.holderOf(epoch, end.state().owners()));
        for (Storage.Child file : storage.list(Staging.directoryOf(epoch))) {
          String path = Staging.directoryOf(epoch) + "/" + file.name();
          if ((all || file.name().startsWith(Staging.OWNERS_FILE)) && !needed.contains(path)) {
            storage.delete(path);
          }
        }
      }
    }
  }

  private static void keepReserve(Storage storage) {
    try {
      if (storage instanceof LocalStorage && !storage.exists(RESERVE)) {
        // Random, as a file system may compress.
        byte[] content = new byte[RESERVE_BYTES];
        ThreadLocalRandom.current().nextBytes(content);
        storage.replace(RESERVE, content);
      }
    } catch (IOException e) {
      LOG.info(
          "Table {} has no reserve of disk space for now: {}", storage.location(), e.toString());
    }
  }
}
