package io.lake.flink.internal.sink;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.common.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Runs one {@link CommitSession} on two lanes: one that commits, one for table services. */
final class SessionRunner {
  private static final Duration ROUND_INTERVAL = Duration.ofSeconds(1);
  private static final Duration REQUEST_INTERVAL = Duration.ofMillis(200);
  private static final Duration CLOSING_WAIT = Duration.ofSeconds(10);

  private record Lanes(ExecutorService commits, ExecutorService services) {}

  final SchemaNumbers schemas = new SchemaNumbers();

  private final CompletableFuture<Optional<CommitSession>> session = new CompletableFuture<>();
  private final AtomicBoolean roundRequested = new AtomicBoolean();
  private final AtomicReference<CompletableFuture<Void>> nextRound =
      new AtomicReference<>(new CompletableFuture<>());

  /** Null until the runner begins, as Flink may drop a coordinator without closing it. */
  private volatile @Nullable Lanes lanes;

  private volatile boolean failed;

  /** Completes when recovery is done, with no session if the job needs none any more. */
  CompletableFuture<Optional<CommitSession>> session() {
    return session;
  }

  /** The session, if recovery is done. */
  Optional<CommitSession> ready() {
    return session.isDone() && !session.isCompletedExceptionally()
        ? session.join()
        : Optional.empty();
  }

  /** Whether recovery has found that the job needs no session any more. */
  boolean isOver() {
    return session.isDone() && !session.isCompletedExceptionally() && session.join().isEmpty();
  }

  /** Whether recovery, a commit or a round has failed, so that only a new session can go on. */
  boolean hasFailed() {
    return failed || session.isCompletedExceptionally();
  }

  boolean hasBegun() {
    return lanes != null;
  }

  /**
   * Starts recovery once an earlier runner's is over, as that one could otherwise fence this one.
   */
  void begin(@Nullable SessionRunner earlier, Callable<Optional<CommitSession>> recovery) {
    if (session.isCancelled()) {
      throw new IllegalStateException("The job's coordinator has closed.");
    }
    Lanes own = new Lanes(Threads.lane("lake-commit", 1), Threads.lane("lake-services", 1));
    lanes = own;
    own.commits()
        .execute(
            () -> {
              try {
                if (earlier != null) {
                  earlier
                      .session
                      .handle((started, failure) -> earlier.ready())
                      .join()
                      .ifPresent(CommitSession::close);
                }
                session.complete(recovery.call());
                requestRound();
                Threads.repeat(own.services(), ROUND_INTERVAL, this::round);
                ready()
                    .filter(CommitSession::takesRequests)
                    .ifPresent(
                        open ->
                            Threads.repeat(own.services(), REQUEST_INTERVAL, open::serveRequests));
              } catch (Exception | Error e) {
                session.completeExceptionally(e);
              }
            });
  }

  CompletableFuture<Boolean> commit(CommitSession current, Requests.Commit request) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            current.commit(request.checkpointId(), request.work(), request.last());
          } catch (IOException | RuntimeException | Error e) {
            failed = true;
            throw new CompletionException(e);
          }
          requestRound();
          return true;
        },
        requireNonNull(lanes).commits());
  }

  CompletableFuture<CommitSession.Growth> grow(CommitSession current, Requests.Grow request) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return current.grow(request.from(), request.to());
          } catch (IOException e) {
            throw new CompletionException(e);
          }
        },
        requireNonNull(lanes).services());
  }

  /** Completes after the next round of table services, or fails if the session cannot go on. */
  CompletableFuture<Void> nextRound() {
    return requireNonNull(nextRound.get());
  }

  void requestRound() {
    if (roundRequested.compareAndSet(false, true)) {
      try {
        requireNonNull(lanes).services().execute(this::round);
      } catch (RejectedExecutionException stopped) {
        // The next session resumes whatever was due.
      }
    }
  }

  /** Takes no more work. A commit in progress goes on, and so does the lease. */
  void stop() {
    Lanes own = lanes;
    if (own == null) {
      session.cancel(false);
      return;
    }
    own.services().shutdown();
    // Only recovery is interrupted, since it may be waiting for another writer's lease.
    if (session.isDone()) {
      own.commits().shutdown();
    } else if (!own.commits().shutdownNow().isEmpty()) {
      session.cancel(false);
    }
  }

  /** Lets the commits of completed checkpoints land, within reason, and releases the table. */
  @SuppressWarnings("FutureReturnValueIgnored") // Closing reports its own failures.
  void close() {
    stop();
    Lanes own = lanes;
    if (own == null) {
      return;
    }
    try {
      long deadline = System.nanoTime() + CLOSING_WAIT.toNanos();
      for (ExecutorService thread : List.of(own.commits(), own.services())) {
        if (!thread.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
          thread.shutdownNow();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      session.thenAccept(started -> started.ifPresent(CommitSession::close));
    }
  }

  private void round() {
    roundRequested.set(false);
    try {
      Optional<CommitSession> current = session.join();
      if (current.isPresent()) {
        current.get().maintain();
      }
      requireNonNull(nextRound.getAndSet(new CompletableFuture<>())).complete(null);
    } catch (IOException | RuntimeException | Error e) {
      failed = true;
      nextRound().completeExceptionally(e);
      requireNonNull(lanes).services().shutdown();
    }
  }
}
