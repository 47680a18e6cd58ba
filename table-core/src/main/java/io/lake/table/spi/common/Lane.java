package io.lake.table.spi.common;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An executor with its own queue and life cycle, which runs on the process's shared thread pool.
 */
final class Lane extends AbstractExecutorService {
  static final Set<Lane> OPEN = ConcurrentHashMap.newKeySet();

  private static final String IDLE = "idle-lake-thread";

  /** Its threads end soon when idle, so that they keep no finished job's classes loaded. */
  private static final Executor POOL =
      new ThreadPoolExecutor(
          0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), Lane::newThread);

  private final String name;
  private final int width;
  private final @Nullable ClassLoader loader;
  private final Deque<Runnable> queue = new ArrayDeque<>();
  private final Set<Thread> running = new HashSet<>();
  private int workers;
  private boolean shutDown;
  private boolean interrupted;

  Lane(String name, int width, @Nullable ClassLoader loader) {
    this.loader = loader;
    this.name = name;
    this.width = width;
    OPEN.add(this);
  }

  /** A daemon, so that a stuck storage call never keeps a process alive. */
  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(null, work, IDLE, 0, false);
    thread.setDaemon(true);
    return thread;
  }

  @Override
  public synchronized void execute(Runnable task) {
    if (shutDown) {
      throw new RejectedExecutionException(name + " is shut down.");
    }
    if (workers < width) {
      // As with an executor that has threads of its own, such a task runs even if the lane stops.
      POOL.execute(() -> work(task));
      workers++;
    } else {
      queue.add(task);
    }
  }

  private void work(Runnable first) {
    Thread thread = Thread.currentThread();
    thread.setName(name);
    thread.setContextClassLoader(loader);
    enter(thread);
    for (Runnable task = first; task != null; task = take(thread)) {
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
      }
    }
  }

  private synchronized void enter(Thread thread) {
    running.add(thread);
    if (interrupted) {
      thread.interrupt();
    }
  }

  /** The thread's next task. If there is none, the thread leaves the lane. */
  private synchronized @Nullable Runnable take(Thread thread) {
    // An interrupt was meant for the task before.
    Thread.interrupted();
    Runnable task = queue.poll();
    if (task != null) {
      return task;
    }
    running.remove(thread);
    thread.setName(IDLE);
    thread.setContextClassLoader(null);
    workers--;
    endIfDone();
    return null;
  }

  private void endIfDone() {
    if (isTerminated()) {
      OPEN.remove(this);
      notifyAll();
    }
  }

  @Override
  public synchronized void shutdown() {
    shutDown = true;
    endIfDone();
  }

  @Override
  public synchronized List<Runnable> shutdownNow() {
    List<Runnable> dropped = List.copyOf(queue);
    queue.clear();
    interrupted = true;
    running.forEach(Thread::interrupt);
    shutdown();
    return dropped;
  }

  @Override
  public synchronized boolean isShutdown() {
    return shutDown;
  }

  @Override
  public synchronized boolean isTerminated() {
    return shutDown && workers == 0;
  }

  @Override
  public synchronized boolean awaitTermination(long timeout, TimeUnit unit)
      throws InterruptedException {
    long end = System.nanoTime() + unit.toNanos(timeout);
    while (!isTerminated() && end - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
    }
    return isTerminated();
  }

  @Override
  public String toString() {
    return name;
  }
}
