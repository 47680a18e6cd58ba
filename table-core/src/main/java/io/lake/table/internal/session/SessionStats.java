package io.lake.table.internal.session;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.compact.BaseFileCommits;
import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.view.SyncRunner;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;

/** What a session's metrics show. Safe to read from any thread, and never waits for storage. */
public final class SessionStats {
  private static final long NONE = Long.MAX_VALUE;

  /** The manual's page on operating says what each means. */
  private static final Map<String, ToLongFunction<SessionStats>> FIGURES =
      Map.ofEntries(
          Map.entry("commitDurationMillis", stats -> stats.commitMillis),
          Map.entry("secondsSinceLastCommit", stats -> stats.secondsSince(stats.lastCommitAt)),
          Map.entry("compactionBacklogBytes", stats -> stats.backlogBytes),
          Map.entry("compactionFailures", stats -> stats.compactionFailures),
          Map.entry("baseFileLagSeconds", stats -> stats.secondsSince(stats.oldestLog.get())),
          Map.entry("baseFilesFresh", stats -> stats.baseFilesFresh() ? 1 : 0),
          Map.entry("serviceLagSeconds", stats -> stats.secondsSince(stats.lastServicesAt)),
          Map.entry("serviceFailures", stats -> stats.serviceFailures.get()),
          Map.entry("activeInstants", stats -> stats.activeInstants),
          Map.entry("syncStalenessSeconds", stats -> stats.syncs.stalenessSeconds()),
          Map.entry("syncFailures", stats -> stats.syncs.failures()));

  public static final Set<String> NAMES = FIGURES.keySet();

  private final Clock clock;
  private final Duration freshness;
  private final SyncRunner syncs;
  private final AtomicLong oldestLog = new AtomicLong(NONE);
  private final AtomicLong serviceFailures = new AtomicLong();
  private volatile long lastCommitAt;
  private volatile long commitMillis;
  private volatile long backlogBytes;
  private volatile long compactionFailures;
  private volatile long lastServicesAt;
  private volatile int activeInstants;
  private volatile boolean mergeBehind;

  public SessionStats(Clock clock, Duration freshness, SyncRunner syncs) {
    this.syncs = syncs;
    this.clock = clock;
    this.freshness = freshness;
    this.lastCommitAt = clock.millis();
    this.lastServicesAt = lastCommitAt;
  }

  /** Reads one of the figures that {@link #NAMES} lists. */
  public long get(String name) {
    return requireNonNull(FIGURES.get(name)).applyAsLong(this);
  }

  /**
   * Whether a copy-on-write table's logs come faster than they can be merged, so that writers
   * should slow down.
   */
  public boolean isMergeBehind() {
    return mergeBehind;
  }

  public void committed(long startedAt, boolean addedLogs) {
    long now = clock.millis();
    lastCommitAt = now;
    commitMillis = now - startedAt;
    if (addedLogs) {
      oldestLog.compareAndSet(NONE, now);
    }
  }

  void observe(TableState state, long failedCompactions, long targetFileBytes) {
    mergeBehind = BaseFileCommits.isBehind(state, targetFileBytes);
    Compactions.Backlog backlog = Compactions.backlog(state);
    backlogBytes = backlog.logBytes();
    oldestLog.set(backlog.oldestLog().orElse(NONE));
    activeInstants = state.instants().size();
    compactionFailures = failedCompactions;
  }

  void servicesSucceeded() {
    lastServicesAt = clock.millis();
  }

  void serviceFailed() {
    serviceFailures.incrementAndGet();
  }

  private long secondsSince(long epochMilli) {
    return epochMilli == NONE ? 0 : Math.max(0, clock.millis() - epochMilli) / 1000;
  }

  private boolean baseFilesFresh() {
    return oldestLog.get() >= clock.millis() - freshness.toMillis();
  }
}
