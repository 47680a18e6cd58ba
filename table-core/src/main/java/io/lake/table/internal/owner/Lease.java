package io.lake.table.internal.owner;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lake.LakeException;
import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FencedException;
import io.lake.table.internal.journal.Holder;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Clock;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.ExecutorService;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An owner's heartbeat. It stops a second writer from taking over a table in use; correctness
 * depends on the journal's fencing, not on the lease. It also reports a job's progress to readers,
 * since an idle job writes nothing to the journal.
 */
public final class Lease implements Closeable {
  static final String DIRECTORY = ".hoodie/.lake/lease";

  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
  private static final Duration RENEWAL = Duration.ofSeconds(4);
  private static final Duration TERM = Duration.ofSeconds(30);
  private static final Duration POLL = Duration.ofMillis(100);
  private static final String VERSION = "1 ";
  private static final Pattern CONTENT = Pattern.compile(VERSION + "(\\d{1,18})(?: (\\d{1,18}))?");
  private static final long RELEASED = 0;

  /**
   * What an owner last wrote.
   *
   * @param settledBefore it has published every instant that it will ever have before this time;
   *     zero if it has not said
   */
  record Sign(long renewedAt, long settledBefore) {
    boolean isReleased() {
      return renewedAt == RELEASED;
    }
  }

  private final Storage storage;
  private final long epoch;
  private final Clock clock;
  private final LongSupplier settledBefore;
  private final ExecutorService timer = Threads.lane("lake-lease", 1);
  private boolean released;

  Lease(Storage storage, long epoch, Clock clock, LongSupplier settledBefore) {
    this.settledBefore = settledBefore;
    this.storage = storage;
    this.epoch = epoch;
    this.clock = clock;
    Threads.repeat(timer, RENEWAL, this::renew);
  }

  /** Returns once the table may be taken from its owner, or refuses with that owner's name. */
  static void awaitVacancy(Storage storage, Edit.TakeOver owner, Holder claimant, Clock clock)
      throws IOException {

    long firstSeen = read(storage, owner).renewedAt();
    long waitingSince = System.nanoTime();
    int renewals = 0;
    for (long renewed = firstSeen;
        renewed != RELEASED && !Holders.isKnownDead(owner.holder());
        renewed = read(storage, owner).renewedAt()) {
      // The second test holds even if the owner's clock was ahead of ours.
      if (clock.millis() - renewed > TERM.toMillis()
          || System.nanoTime() - waitingSince > TERM.toNanos()) {
        return;
      }
      // A few more looks, in case the owner renewed just as it was shutting down.
      if (renewed != firstSeen && ++renewals > 5) {
        if (claimant.isSameJob(owner.holder())) {
          // The claimant is a deposed leader, whose failure must not pass for the job's.
          throw new FencedException(storage);
        }
        throw new LakeException(
            "Table "
                + storage.location()
                + " is being written by "
                + owner.holder().name()
                + ". A table has one writer at a time: stop that one first.");
      }
      Threads.sleep(POLL);
    }
  }

  /** Whether the owner gives signs of life. */
  public static boolean isHeld(Storage storage, Edit.TakeOver owner, Clock clock)
      throws IOException {
    long renewed = read(storage, owner).renewedAt();
    return renewed != RELEASED
        && !Holders.isKnownDead(owner.holder())
        && clock.millis() - renewed <= TERM.toMillis();
  }

  /** When the owner last gave a sign of life; empty if it has released the table. */
  public static OptionalLong lastSign(Storage storage, Edit.TakeOver owner) throws IOException {
    Sign sign = read(storage, owner);
    return sign.isReleased() ? OptionalLong.empty() : OptionalLong.of(sign.renewedAt());
  }

  /** Deletes the lease files of earlier epochs. */
  void removePredecessors() throws IOException {
    for (Storage.Child child : storage.list(DIRECTORY)) {
      if (child.name().matches("\\d{1,18}") && Long.parseLong(child.name()) < epoch) {
        storage.delete(DIRECTORY + "/" + child.name());
      }
    }
  }

  @Override
  public synchronized void close() {
    if (!released) {
      released = true;
      if (!write(RELEASED)) {
        markReleased();
      }
    }
    timer.shutdown();
  }

  private synchronized void renew() {
    if (!released) {
      write(clock.millis());
    }
  }

  private boolean write(long renewedAt) {
    try {
      storage.replace(
          DIRECTORY + "/" + epoch,
          (VERSION + renewedAt + " " + settledBefore.getAsLong()).getBytes(US_ASCII));
      return true;
    } catch (IOException | RuntimeException e) {
      LOG.warn("Could not write the lease of table {}.", storage.location(), e);
      return false;
    }
  }

  /** An empty file also means released, and fits on a full disk. */
  private void markReleased() {
    try {
      storage.replace(DIRECTORY + "/" + epoch, new byte[0]);
    } catch (IOException | RuntimeException e) {
      LOG.debug("The lease of table {} is left to lapse.", storage.location(), e);
    }
  }

  static Sign read(Storage storage, Edit.TakeOver owner) throws IOException {
    try {
      String content = new String(storage.read(DIRECTORY + "/" + owner.epoch()), US_ASCII);
      Matcher times = CONTENT.matcher(content);
      if (!times.matches()) {
        return new Sign(content.isEmpty() ? RELEASED : owner.at(), 0);
      }
      return new Sign(
          Long.parseLong(times.group(1)),
          times.group(2) == null ? 0 : Long.parseLong(times.group(2)));
    } catch (NoSuchFileException notRenewedYet) {
      return new Sign(owner.at(), 0);
    }
  }
}
