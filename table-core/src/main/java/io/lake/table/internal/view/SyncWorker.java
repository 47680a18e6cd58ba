package io.lake.table.internal.view;

import io.lake.LakeException;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.sync.SyncTarget;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one target current, trying again for as long as the job owns the table. */
final class SyncWorker {
  private static final Logger LOG = LoggerFactory.getLogger(SyncWorker.class);
  private static final long NONE = Long.MAX_VALUE;
  private static final Duration TICK = Duration.ofMillis(200);
  private static final long FIRST_BACKOFF_MILLIS = 500;
  private static final long LONGEST_BACKOFF_MILLIS = 30_000;
  private static final long KEEP_ALIVE_MILLIS = 5_000;
  private static final int ATTEMPTS_AT_END = 3;

  /** How long the end of a job waits for an outage to pass. */
  private static final long PATIENCE_AT_END_MILLIS = Duration.ofMinutes(5).toMillis();

  private final OwnedSource source;
  private final TableLocation location;
  private final SyncTarget.Request request;
  private final ExecutorService lane;
  private SyncTarget.@Nullable Sync sync;
  private long keepAliveAt;
  private volatile boolean stopped;

  /** When the oldest change happened that no attempt has taken up. */
  private long waitingSince;

  /** When the oldest change happened that the running attempt is publishing. */
  private long runningSince = NONE;

  private long retryAt;
  private long backoffMillis = FIRST_BACKOFF_MILLIS;
  private long failures;
  private @Nullable Throwable lastFailure;
  private long endedAt = NONE;
  private long failuresBeforeEnd;

  SyncWorker(OwnedSource source, TableLocation location, SyncTarget.Request request) {
    this.source = source;
    this.location = location;
    this.request = request;
    this.waitingSince = now();
    // Clients look for their own classes and resources through this loader.
    this.lane =
        Threads.lane(
            "lake-sync-" + request.target().name(),
            1,
            request.target().getClass().getClassLoader());
  }

  void start() {
    lane.execute(this::step);
    Threads.repeat(lane, TICK, this::step);
  }

  /** Interrupts an attempt, and closes the sync once that has returned. */
  synchronized void stop() {
    if (!stopped) {
      stopped = true;
      lane.shutdownNow();
      Threads.start("lake-sync-closing", this::closeSync);
    }
  }

  synchronized void tableChanged() {
    waitingSince = Math.min(waitingSince, now());
    if (!stopped && runningSince == NONE) {
      lane.execute(this::step);
    }
  }

  synchronized long stalenessSeconds() {
    long since = Math.min(waitingSince, runningSince);
    return since == NONE ? 0 : Math.max(0, now() - since) / 1000;
  }

  synchronized long failures() {
    return failures;
  }

  /** See {@link SyncRunner#finish}. */
  synchronized boolean finish() {
    if (endedAt == NONE) {
      endedAt = now();
      failuresBeforeEnd = failures;
      retryAt = 0;
      backoffMillis = FIRST_BACKOFF_MILLIS;
    }
    if (waitingSince == NONE && runningSince == NONE) {
      return true;
    }
    boolean refused =
        lastFailure instanceof LakeException && failures - failuresBeforeEnd >= ATTEMPTS_AT_END;
    if (lastFailure != null && (refused || now() - endedAt >= PATIENCE_AT_END_MILLIS)) {
      throw new LakeException(
          "Table "
              + location
              + ": every row is committed, so do not write them again, but the last sync keeps failing. Run `lake sync "
              + request.target().name()
              + "` once this is put right: "
              + Objects.requireNonNullElse(lastFailure.getMessage(), lastFailure.toString()),
          lastFailure);
    }
    return false;
  }

  private void step() {
    if (!stopped && source.owner().isUsable()) {
      if (beginAttempt()) {
        attempt();
      }
      keepAlive();
    }
  }

  private synchronized boolean beginAttempt() {
    if (waitingSince == NONE || now() < retryAt) {
      return false;
    }
    runningSince = waitingSince;
    waitingSince = NONE;
    return true;
  }

  private void attempt() {
    try {
      TableOwner owner = source.owner();
      sync =
          SyncReport.of(
              owner.storage(),
              request.target().name(),
              owner.exclusively(state -> SyncReport.endOf(state.timeline())),
              this::syncOnce);
      endAttempt(null);
    } catch (IOException | RuntimeException | Error e) {
      endAttempt(e);
      warn(e);
    }
  }

  private SyncTarget.Sync syncOnce() throws IOException {
    if (sync == null) {
      sync = request.target().open(location, request.options());
    }
    source.checkNotFenced();
    sync.sync(source);
    return sync;
  }

  private synchronized void endAttempt(@Nullable Throwable failure) {
    lastFailure = failure;
    if (failure == null) {
      backoffMillis = FIRST_BACKOFF_MILLIS;
    } else {
      failures++;
      waitingSince = Math.min(waitingSince, runningSince);
      retryAt = now() + backoffMillis;
      backoffMillis = Math.min(2 * backoffMillis, LONGEST_BACKOFF_MILLIS);
    }
    runningSince = NONE;
  }

  private void keepAlive() {
    if (sync != null && now() >= keepAliveAt) {
      keepAliveAt = now() + KEEP_ALIVE_MILLIS;
      try {
        if (sync.keepAlive()) {
          tableChanged();
        }
      } catch (IOException | RuntimeException | Error e) {
        warn(e);
      }
    }
  }

  private void warn(Throwable failure) {
    if (!stopped && source.owner().isUsable()) {
      LOG.warn(
          "Syncing table {} to {} failed and will be tried again.",
          location,
          request.target().name(),
          failure);
    }
  }

  private void closeSync() {
    Thread.currentThread().setContextClassLoader(request.target().getClass().getClassLoader());
    try {
      if (lane.awaitTermination(1, TimeUnit.DAYS) && sync != null) {
        sync.close();
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      LOG.debug("Closing the sync of table {} failed.", location, e);
    }
  }

  private long now() {
    return source.clock().millis();
  }
}
