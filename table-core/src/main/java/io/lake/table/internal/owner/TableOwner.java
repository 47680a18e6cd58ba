package io.lake.table.internal.owner;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FencedException;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.JournalEnd;
import io.lake.table.internal.journal.JournalWriter;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.TableDefinition;
import java.io.Closeable;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The exclusive right to change a table for one epoch, the period between two takeovers. Threads do
 * slow work unlocked, staging what they write, and take the owner's lock only to read the state and
 * to publish.
 */
public final class TableOwner implements Closeable {

  private static final int IO_THREADS = 32;
  private static final int TAKEOVER_ATTEMPTS = 5;

  /** Work that needs the table to stand still. */
  public interface Exclusive<T> {
    T run(TableState state) throws IOException;
  }

  private final Storage storage;
  private final TableProperties properties;
  private final Clock clock;
  private final ExecutorService io;
  private final JournalWriter journal;
  private final long epoch;
  private final Holder holder;
  private final List<Edit> givenUp;
  private final Lease lease;
  private final Staging staging;
  private final TimeCounter times;
  private volatile @Nullable Throwable failure;

  private TableOwner(
      Storage storage,
      TableProperties properties,
      Clock clock,
      ExecutorService io,
      JournalWriter journal,
      long epoch,
      List<Edit> givenUp) {
    this.givenUp = givenUp;
    this.storage = storage;
    this.properties = properties;
    this.clock = clock;
    this.io = io;
    this.journal = journal;
    this.epoch = epoch;
    this.holder = journal.state().owner().orElseThrow().holder();
    this.staging = new Staging(storage, io, epoch);
    this.times = new TimeCounter(clock, journal.state().mark(Edit.Mark.LAST_TIME));
    this.lease = new Lease(storage, epoch, clock, times::settledBefore);
  }

  /**
   * Takes over an existing table: waits for its lease, finishes the last owner's entry and fences
   * it.
   */
  public static TableOwner takeOver(Storage storage, Holder holder, Clock clock)
      throws IOException {
    return takeOver(storage, holder, clock, edits -> false);
  }

  private static TableOwner takeOver(
      Storage storage, Holder holder, Clock clock, Predicate<List<Edit>> giveUp)
      throws IOException {
    WriteAccess.checkProperties(storage, TableProperties.require(storage));
    TableOwner owner = claim(storage, holder, clock, giveUp);
    try {
      // An adoption may have begun while this owner waited.
      WriteAccess.checkProperties(storage, owner.properties);
      List<FileChange> leftovers = WriteAccess.emptyRequests(storage, owner.journal.state());
      if (!leftovers.isEmpty()) {
        owner.publish(new Transaction().then(leftovers));
      }
      WriteAccess.checkTimeline(storage, owner.journal.state());
      return owner;
    } catch (IOException | RuntimeException e) {
      owner.close();
      throw e;
    }
  }

  private static TableOwner claim(
      Storage storage, Holder holder, Clock clock, Predicate<List<Edit>> giveUp)
      throws IOException {

    for (int attempt = 1; ; attempt++) {
      try {
        return tryTakeOver(storage, holder, clock, giveUp);
      } catch (FencedException lastOwnerWasStillPublishing) {
        if (attempt == TAKEOVER_ATTEMPTS) {
          throw lastOwnerWasStillPublishing;
        }
      }
    }
  }

  private static TableOwner tryTakeOver(
      Storage storage, Holder holder, Clock clock, Predicate<List<Edit>> giveUp)
      throws IOException {
    ExecutorService io = Threads.lane("lake-publish", IO_THREADS);
    TableOwner owner = null;
    try {
      JournalWriter journal = awaitVacancy(storage, holder, clock, io);
      long epoch = journal.owner().map(Edit.TakeOver::epoch).orElse(0L) + 1;
      Optional<Holder> other =
          journal.owner().map(Edit.TakeOver::holder).filter(last -> !last.isSameJob(holder));
      List<Edit> givenUp =
          journal.takeOver(
              new Edit.TakeOver(epoch, holder, clock.millis()),
              edits ->
                  giveUp.test(edits)
                      || other
                          .filter(last -> JournalEnd.isFailedStatement(edits, last))
                          .isPresent());
      owner =
          new TableOwner(
              storage, TableProperties.require(storage), clock, io, journal, epoch, givenUp);
      owner.lease.removePredecessors();
      return owner;
    } catch (IOException | RuntimeException e) {
      io.shutdownNow();
      if (owner != null) {
        owner.close();
      }
      throw e;
    }
  }

  /** Takes over a table for a command, which leaves a crashed job's checkpoint restorable. */
  public static TableOwner takeOverForCommand(Storage storage, Holder holder, Clock clock)
      throws IOException {
    return forCommand(takeOver(storage, holder, clock));
  }

  /** Like {@link #takeOverForCommand}, whatever another writer has done to the table. */
  public static TableOwner takeOverToAdopt(Storage storage, Holder holder, Clock clock)
      throws IOException {
    return forCommand(claim(storage, holder, clock, edits -> false));
  }

  /**
   * Like {@link #takeOverForCommand}, but gives up an unfinished commit that no reader has seen,
   * which is the newest.
   *
   * @param expected the only commit that may be given up; null for any
   */
  public static TableOwner takeOverToRollBack(
      Storage storage, Holder holder, Clock clock, @Nullable InstantTime expected)
      throws IOException {
    return forCommand(
        takeOver(
            storage,
            holder,
            clock,
            edits ->
                JournalEnd.commitsIn(edits).stream()
                    .anyMatch(commit -> expected == null || commit.time().equals(expected))));
  }

  private static TableOwner forCommand(TableOwner owner) throws IOException {
    try {
      OrphanedFiles.dropForCommand(owner);
      if (owner.staging.hasEarlierFiles()) {
        owner.times.stayBefore(owner.exclusively(state -> state.mark(Edit.Mark.RESERVED_FROM)));
      } else {
        owner.times.settleAll();
      }
      return owner;
    } catch (IOException | RuntimeException e) {
      owner.close();
      throw e;
    }
  }

  private static JournalWriter awaitVacancy(
      Storage storage, Holder holder, Clock clock, ExecutorService io) throws IOException {
    JournalWriter journal = new JournalWriter(storage, io);
    while (true) {
      Optional<Edit.TakeOver> owner = journal.owner();
      if (owner.isEmpty() || holder.succeeds(owner.get().holder())) {
        return journal;
      }
      Lease.awaitVacancy(storage, owner.get(), holder, clock);
      // The owner may have gone on writing while we waited, or another claimant may have got in.
      journal = new JournalWriter(storage, io);
      if (journal.owner().equals(owner)) {
        return journal;
      }
    }
  }

  public Storage storage() {
    return storage;
  }

  public Clock clock() {
    return clock;
  }

  public long epoch() {
    return epoch;
  }

  public Holder holder() {
    return holder;
  }

  /** The edits of the last owner's entry, if it was given up and so counts for nothing. */
  public List<Edit> givenUp() {
    return givenUp;
  }

  public Staging staging() {
    return staging;
  }

  public TimeCounter times() {
    return times;
  }

  /** A time for a command, which cannot wait for a checkpoint to make more available. */
  public InstantTime nextCommandTime() {
    return times.nextForService().orElseThrow(this::noTimeLeft);
  }

  /** Whether a stopped job has left staged files, which its checkpoint may yet commit. */
  public boolean hasEarlierWork() throws IOException {
    return staging.hasEarlierFiles();
  }

  public LakeException noTimeLeft() {
    return refusal(
        ": a stopped job left uncommitted work, and one more action would make its checkpoint unusable."
            + " Start that job again first. If it will never be restored, delete "
            + Staging.ROOT
            + ".");
  }

  /** An error about this table. The problem continues a sentence that starts by naming it. */
  public LakeException refusal(String problem) {
    return new LakeException("Table " + storage.location() + problem);
  }

  public TableProperties properties() {
    return properties;
  }

  public String tableId() {
    return requireNonNull(properties.tableId());
  }

  public synchronized TableDefinition definition() {
    return journal.state().schema().map(properties::definition).orElseGet(properties::definition);
  }

  /** Runs work while nothing else publishes. The state must not be kept beyond the call. */
  public synchronized <T> T exclusively(Exclusive<T> work) throws IOException {
    checkUsable();
    return work.run(journal.state());
  }

  /** The same, for work that has no result. */
  public synchronized void runExclusively(Threads.IoConsumer<TableState> work) throws IOException {
    checkUsable();
    work.accept(journal.state());
  }

  /**
   * Records the transaction and carries it out. If this throws, only a new owner knows the outcome.
   */
  public synchronized void publish(Transaction transaction) throws IOException {
    checkUsable();
    try {
      journal.append(
          transaction.edit(new Edit.SetMark(Edit.Mark.RESERVED_FROM, times.reservedFrom())));
    } catch (IOException | RuntimeException | Error e) {
      failure = e;
      throw e;
    }
  }

  /**
   * Deletes files that no snapshot has, a few at a time so that a commit never queues behind them.
   */
  public void delete(List<String> paths) throws IOException {
    for (int from = 0; from < paths.size(); from += IO_THREADS / 2) {
      Threads.forEach(
          paths.subList(from, Math.min(paths.size(), from + IO_THREADS / 2)), io, storage::delete);
    }
  }

  /** Keeps the journal short. */
  public void summarizeJournal() throws IOException {
    Optional<JournalWriter.Chore> chore = exclusively(state -> journal.summarizeIfDue());
    if (chore.isPresent()) {
      chore.get().run();
    }
  }

  /**
   * Gives up the lease. It does not wait for a publication in progress, which the next owner
   * finishes.
   */
  @Override
  public void close() {
    if (failure == null) {
      failure = new IOException("The table has been released.");
    }
    io.shutdown();
    lease.close();
  }

  /** Asks storage whether another owner has taken over, which an idle one would not notice. */
  public void checkNotFenced() throws IOException {
    checkUsable();
    if (!journal.isNewest() && !exclusively(state -> journal.isNewest())) {
      FencedException fenced = new FencedException(storage);
      failure = fenced;
      throw fenced;
    }
  }

  public boolean isUsable() {
    return failure == null;
  }

  /** Throws if this owner has been closed, or is in doubt after a failed publication. */
  public void checkUsable() throws IOException {
    Throwable cause = failure;
    if (cause instanceof LakeException refusal) {
      throw refusal;
    }
    if (cause != null) {
      throw new IOException(
          "Table " + storage.location() + " must be taken over again after: " + cause.getMessage(),
          cause);
    }
  }

  /**
   * Whether the table has exactly the rows that were read. One that had no commit yet must still
   * have no rows.
   */
  public boolean isAsRead(Intent.Basis basis) throws IOException {
    return basis.complete()
        && exclusively(
            state ->
                basis.dataVersion().equals(InstantTime.ZERO)
                    ? state.groups().isEmpty() && state.waitingSince().isEmpty()
                    : basis.tableId().equals(tableId())
                        && basis.dataVersion().equals(state.mark(Edit.Mark.DATA_VERSION)));
  }
}
