package io.lake.table.internal.session;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.compact.CompactionTask;
import io.lake.table.internal.compact.Rewrite;
import io.lake.table.internal.compact.RewritePlan;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.table.InstantTime;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Hands the rewrites of pending plans to workers, and gathers their base files. A plan may have
 * hundreds of thousands of rewrites, so only its arrival and its end visit them all.
 */
public final class CompactionQueue {
  /** How often a rewrite may fail before those who wait for it give up. */
  public static final int ATTEMPTS = 4;

  private static final Duration FIRST_RETRY = Duration.ofMillis(500);
  private static final Duration LONGEST_RETRY = Duration.ofMinutes(5);
  private static final Comparator<Item> IN_TURN =
      Comparator.<Item, InstantTime>comparing(item -> item.pending.plan.time())
          .thenComparingInt(item -> item.rank);

  /** A rewrite, which is ready, paused, running or done. */
  private static final class Item {
    final Pending pending;
    final Rewrite rewrite;
    final int rank;
    @Nullable CompactionTask running;
    @Nullable WrittenFile result;
    int worker;

    // Sorted sets go by these two, so they change only while the item is outside those.
    int failures;
    long retryAt;

    Item(Pending pending, Rewrite rewrite, int rank) {
      this.pending = pending;
      this.rewrite = rewrite;
      this.rank = rank;
    }
  }

  private static final class Pending {
    final RewritePlan plan;
    final List<Item> items = new ArrayList<>();
    int unfinished;

    Pending(RewritePlan plan) {
      this.plan = plan;
    }
  }

  /** A plan that has all its base files. */
  record Finished(RewritePlan plan, List<WrittenFile> baseFiles) {}

  private final TableOwner owner;
  private final Clock clock;
  private final NavigableMap<InstantTime, Pending> plans = new TreeMap<>();
  private final NavigableSet<Item> ready = new TreeSet<>(IN_TURN);
  private final NavigableSet<Item> paused =
      new TreeSet<>(Comparator.<Item>comparingLong(item -> item.retryAt).thenComparing(IN_TURN));
  private final Map<String, Item> runningByPath = new HashMap<>();
  private final Map<Integer, Item> runningByWorker = new HashMap<>();

  /** The items that have failed and are not done, whatever else they are. */
  private final NavigableSet<Item> failing =
      new TreeSet<>(Comparator.<Item>comparingInt(item -> item.failures).thenComparing(IN_TURN));

  private long failures;
  private String lastFailure = "";

  CompactionQueue(TableOwner owner) {
    this.owner = owner;
    this.clock = owner.clock();
  }

  /** The next task for a worker. Asking gives up any task of which it has not reported. */
  public synchronized Optional<CompactionTask> take(int worker) {
    Item abandoned = runningByWorker.get(worker);
    if (abandoned != null) {
      stop(abandoned);
      ready.add(abandoned);
    }
    long now = clock.millis();
    while (!paused.isEmpty() && paused.first().retryAt <= now) {
      ready.add(paused.pollFirst());
    }
    if (ready.isEmpty()) {
      return Optional.empty();
    }
    Item item = ready.first();
    CompactionTask task = item.pending.plan.taskFor(item.rewrite, owner.staging());
    ready.remove(item);
    item.worker = worker;
    item.running = task;
    runningByWorker.put(worker, item);
    runningByPath.put(task.stagedPath(), item);
    return Optional.of(task);
  }

  /** Takes the base file of the task that wrote it. */
  public synchronized void succeeded(WrittenFile baseFile) {
    Item item = runningByPath.get(baseFile.stagedPath());
    if (item != null) {
      stop(item);
      failing.remove(item);
      item.result = baseFile;
      item.pending.unfinished--;
    }
  }

  /** Puts the task that was to write this path back, after a pause that grows with its failures. */
  public synchronized void failed(String stagedPath, String reason) {
    Item item = runningByPath.get(stagedPath);
    if (item != null) {
      stop(item);
      failing.remove(item);
      long pause = FIRST_RETRY.toMillis() << Math.min(item.failures++, 16);
      item.retryAt = clock.millis() + Math.min(LONGEST_RETRY.toMillis(), pause);
      failing.add(item);
      paused.add(item);
      failures++;
      lastFailure = reason;
    }
  }

  /**
   * It waits for the owner before it takes this queue's lock, for which a JobManager's main thread
   * may wait.
   */
  void add(RewritePlan plan) {
    enqueue(plan.forTable(owner.definition()));
  }

  private synchronized void enqueue(RewritePlan plan) {
    remove(plan);
    Pending pending = new Pending(plan);
    // Largest first, so that the workers end at about the same time.
    plan.rewrites().stream()
        .sorted(Comparator.comparingLong(Rewrite::inputBytes).reversed())
        .forEachOrdered(
            rewrite -> pending.items.add(new Item(pending, rewrite, pending.items.size())));
    pending.unfinished = pending.items.size();
    ready.addAll(pending.items);
    plans.put(plan.time(), pending);
  }

  synchronized List<Finished> finished() {
    return plans.values().stream()
        .filter(pending -> pending.unfinished == 0)
        .map(
            pending ->
                new Finished(
                    pending.plan,
                    pending.items.stream().map(item -> requireNonNull(item.result)).toList()))
        .toList();
  }

  synchronized void remove(RewritePlan plan) {
    Pending pending = plans.remove(plan.time());
    if (pending != null && pending.unfinished > 0) {
      for (Item item : pending.items) {
        stop(item);
        ready.remove(item);
        paused.remove(item);
        failing.remove(item);
      }
    }
  }

  synchronized Optional<InstantTime> earliestPlan() {
    return plans.keySet().stream().findFirst();
  }

  public synchronized int plans() {
    return plans.size();
  }

  /** Whether nothing is left but groups that keep failing, which must not hold up the others. */
  public synchronized boolean hasOnlyFailures() {
    return plans.values().stream().mapToInt(pending -> pending.unfinished).sum() == failing.size();
  }

  /**
   * The reason for the last failure, if some group is still failing after all the attempts that
   * anyone waits for.
   */
  public synchronized Optional<String> hopeless() {
    return !failing.isEmpty() && failing.last().failures >= ATTEMPTS
        ? Optional.of(lastFailure)
        : Optional.empty();
  }

  /** For a request that waits for a rewrite. */
  void refuseIfHopeless() {
    Optional<String> failure = hopeless();
    if (failure.isPresent()) {
      throw owner.refusal(": its job's compaction keeps failing: " + failure.get());
    }
  }

  /** Whether a pending rewrite reads any of these files. */
  synchronized boolean readsAnyOf(Set<DataFile> files) {
    return plans.values().stream()
        .flatMap(pending -> pending.items.stream())
        .flatMap(item -> item.rewrite.inputs().stream())
        .flatMap(slice -> slice.files().stream())
        .anyMatch(files::contains);
  }

  synchronized long failures() {
    return failures;
  }

  private void stop(Item item) {
    if (item.running != null) {
      runningByPath.remove(item.running.stagedPath());
      runningByWorker.remove(item.worker);
      item.running = null;
    }
  }
}
