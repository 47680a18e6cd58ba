package io.lake.table.spi.common;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The background threads of all tables in a process. Work runs in {@link Lane lanes}, which borrow
 * threads from one pool, so a table that is idle holds none.
 */
public final class Threads {
  private Threads() {}

  /** Runs at most so many tasks at once, in their order. The caller shuts it down. */
  public static ExecutorService lane(String name, int width) {
    return lane(name, width, Thread.currentThread().getContextClassLoader());
  }

  /** The same, for tasks that need another context class loader than the caller's. */
  public static ExecutorService lane(String name, int width, @Nullable ClassLoader loader) {
    return new Lane(name, width, loader);
  }

  /** Runs a task on a lane after each pause, even after a failure, until the lane is shut down. */
  public static void repeat(ExecutorService lane, Duration pause, Runnable task) {
    Runnable round =
        () -> {
          try {
            if (!lane.isShutdown()) {
              task.run();
            }
          } finally {
            repeat(lane, pause, task);
          }
        };
    if (!lane.isShutdown()) {
      CompletableFuture.delayedExecutor(pause.toMillis(), TimeUnit.MILLISECONDS, Runnable::run)
          .execute(
              () -> {
                try {
                  lane.execute(round);
                } catch (RejectedExecutionException | OutOfMemoryError stoppedOrOutOfThreads) {
                  repeat(lane, pause, task);
                }
              });
    }
  }

  /** Starts one task on a thread that the caller may join. It never keeps the process alive. */
  public static Thread start(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** The names of the lanes that have not ended, which shows what a stopped job still holds. */
  public static List<String> openLanes() {
    return Lane.OPEN.stream().map(Lane::toString).toList();
  }

  /** Waits for a task and throws what it threw. */
  public static <T> T await(Future<T> task) throws IOException {
    try {
      return task.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for a background task.");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException cause) {
        throw cause;
      }
      if (e.getCause() instanceof RuntimeException cause) {
        throw cause;
      }
      throw new IOException(e.getCause());
    }
  }

  /** Work that gives a result or fails with an I/O error. */
  public interface IoSupplier<T> {
    T get() throws IOException;
  }

  /**
   * Runs work with another context class loader. A client that outlives a job must be called so, or
   * the threads that it starts inherit the job's loader, which fails once the job has ended.
   */
  public static <T> T withLoader(ClassLoader loader, IoSupplier<T> work) throws IOException {
    Thread thread = Thread.currentThread();
    ClassLoader callers = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try {
      return work.get();
    } finally {
      thread.setContextClassLoader(callers);
    }
  }

  /** Work on one item that may fail with an I/O error. */
  public interface IoConsumer<T> {
    void accept(T item) throws IOException;
  }

  /** Runs an action on each item in parallel. Even after a failure, it waits for them all. */
  public static <T> void forEach(List<T> items, ExecutorService pool, IoConsumer<T> action)
      throws IOException {
    if (items.size() == 1) {
      action.accept(items.get(0));
      return;
    }
    List<Callable<T>> tasks = new ArrayList<>();
    for (T item : items) {
      tasks.add(
          () -> {
            action.accept(item);
            return item;
          });
    }
    try {
      for (Future<T> task : pool.invokeAll(tasks)) {
        await(task);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for background tasks.");
    }
  }

  /** Sleeps, reporting an interrupt the way blocking I/O does. */
  public static void sleep(Duration time) throws InterruptedIOException {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting.");
    }
  }
}
