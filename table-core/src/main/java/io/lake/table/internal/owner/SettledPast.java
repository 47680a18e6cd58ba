package io.lake.table.internal.owner;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.Holder;
import io.lake.table.internal.journal.JournalEnd;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Gives a snapshot as of a time only once no commit can still land at or before that time. A
 * commit's instant is when it began to collect rows, so it lies in the past when it appears.
 */
public final class SettledPast {
  /** Enough for a checkpoint at the usual intervals, and for the lease to tell of it. */
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private static final Duration POLL = Duration.ofMillis(500);

  /** A time further ahead than this, such as 9999-12-31, stands for no end. */
  private static final Duration HORIZON = Duration.ofDays(366);

  /**
   * Why a time is not settled.
   *
   * @param passes whether that should end by itself soon
   */
  private record Obstacle(String reason, boolean passes) {}

  private final Storage storage;
  private final Clock clock;
  private final InstantTime time;

  private SettledPast(Storage storage, Clock clock, InstantTime time) {
    this.storage = storage;
    this.clock = clock;
    this.time = time;
  }

  /** Takes a point as a user wrote it. Waits for a job's next checkpoint if it has to. */
  public static TableSnapshot asOf(Storage storage, String point) throws IOException {
    return asOf(storage, point, Clock.systemUTC(), PATIENCE);
  }

  /**
   * The end of a range of changes that was given none; null for the last commit. Whoever starts a
   * range at a time of the clock will start the next at the present, so that has to be settled.
   */
  public static @Nullable String endOfRange(Storage storage, String from) throws IOException {
    TableSnapshot latest = TableSnapshot.latest(storage);
    InstantTime now =
        InstantTime.max(
            InstantTime.ofEpochMilli(System.currentTimeMillis() - 1), latest.settledUpTo());
    return from.matches("\\d+") || !latest.hasUtcTimeline() || latest.parseTime(from).isAfter(now)
        ? null
        : now.text();
  }

  static TableSnapshot asOf(Storage storage, String point, Clock clock, Duration patience)
      throws IOException {
    TableSnapshot latest = TableSnapshot.latest(storage);
    InstantTime time = latest.parseTime(point);
    if (time.epochMilli() - clock.millis() < HORIZON.toMillis()) {
      latest = new SettledPast(storage, clock, time).await(latest, patience);
    }
    latest.requireNotUndone(time);
    return latest.asOf(time);
  }

  private TableSnapshot await(TableSnapshot first, Duration patience) throws IOException {
    long start = System.nanoTime();
    TableSnapshot latest = first;
    while (time.isAfter(latest.settledUpTo())) {
      Obstacle obstacle = obstacle(latest, patience);
      if (obstacle == null) {
        // The last commits before the time may have come while we looked.
        return TableSnapshot.latest(storage);
      }
      if (!obstacle.passes() || System.nanoTime() - start >= patience.toNanos()) {
        throw new LakeException(
            "Table "
                + storage.location()
                + ": its rows as of "
                + time
                + " can still change, as "
                + obstacle.reason()
                + " Or read up to its last commit, "
                + latest.settledUpTo()
                + ", and start the next range there.");
      }
      Threads.sleep(POLL);
      latest = TableSnapshot.latest(storage);
    }
    return latest;
  }

  private @Nullable Obstacle obstacle(TableSnapshot latest, Duration patience) throws IOException {
    long ahead = time.epochMilli() - clock.millis();
    if (ahead >= 0 && latest.hasUtcTimeline()) {
      return new Obstacle(
          "that time has not passed yet. Give an earlier one; with no offset it is in UTC.",
          ahead < patience.toMillis());
    }
    TimelineInstant pending = latest.firstPendingWrite().orElse(null);
    if (pending != null && !pending.time().isAfter(time)) {
      return new Obstacle(
          "the write that began at "
              + pending.time()
              + " has not completed. Wait for it, or have Hudi roll it back.",
          false);
    }
    return latest.isLakesOwn() ? ownersObstacle() : null;
  }

  /** The order of the reads matters: work goes from a writer to staging, and on to the journal. */
  private @Nullable Obstacle ownersObstacle() throws IOException {
    TableState state = JournalEnd.read(storage).state();
    Edit.TakeOver owner = state.owner().orElse(null);
    if (owner == null) {
      return null;
    }
    Holder holder = owner.holder();
    Lease.Sign sign = Lease.read(storage, owner);
    boolean ended = state.hasEnded(holder);
    boolean running = !ended && !sign.isReleased() && !Holders.isKnownDead(holder);
    boolean soon =
        running
            && holder.recovery() == Job.Recovery.CHECKPOINT
            && Lease.isHeld(storage, owner, clock);
    if (time.epochMilli() >= sign.settledBefore()) {
      // A batch job keeps its instant through a failover, during which it holds no lease.
      if ((running || (!ended && holder.recovery() == Job.Recovery.BATCH))
          && time.epochMilli() >= startOfJob(state, owner)) {
        return new Obstacle(
            holder.name()
                + " may yet commit rows under an earlier time. Wait for its next commit, or run `lake clean` if it has failed.",
            soon);
      }
      if (!time.isBefore(state.mark(Edit.Mark.RESERVED_FROM)) && hasRestorableWork(state)) {
        return new Obstacle(
            "a stopped job left rows that its checkpoint may yet commit. Start a job on the table first.",
            soon);
      }
    }
    JournalEnd end = JournalEnd.read(storage);
    if (!end.state().owner().equals(state.owner())) {
      return new Obstacle("a new writer has just taken the table. Try again.", true);
    }
    boolean unseen =
        !end.isFailedStatement()
            && JournalEnd.commitsIn(end.unseenEdits()).stream()
                .anyMatch(commit -> !commit.time().isAfter(time));
    boolean unmerged =
        end.state().waitingLogs().logs().stream()
            .anyMatch(log -> !log.file().instant().isAfter(time));
    return unseen || unmerged
        ? new Obstacle(
            "committed rows have yet to be published. Wait for the job, or run `lake compact` if it has stopped.",
            running)
        : null;
  }

  private static long startOfJob(TableState state, Edit.TakeOver owner) {
    return state.takeOversOf(owner.holder()).stream()
        .mapToLong(Edit.TakeOver::at)
        .min()
        .orElse(owner.at());
  }

  private boolean hasRestorableWork(TableState state) throws IOException {
    for (long epoch : Staging.epochsIn(storage)) {
      if (epoch >= state.lastWritingEpoch()
          && !OrphanedFiles.isInNoCheckpoint(OrphanedFiles.holderOf(epoch, state.owners()))
          && Staging.hasWork(storage, epoch)) {
        return true;
      }
    }
    return false;
  }
}
