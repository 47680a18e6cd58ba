package io.lake.flink.internal.sink;

import io.lake.table.spi.common.Threads;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tracks the sessions of ended jobs that are still releasing their tables. Flink cannot wait long
 * for a coordinator to close, but a process that is about to exit should: the next writer would
 * otherwise wait for the lease to expire.
 */
public final class ClosingSessions {
  private static final Set<Thread> THREADS = ConcurrentHashMap.newKeySet();

  private ClosingSessions() {}

  static Thread start(List<SessionRunner> runners) {
    // The lock keeps the thread from leaving the set before it has joined it.
    synchronized (THREADS) {
      Thread closing = Threads.start("lake-closing", () -> close(runners));
      THREADS.add(closing);
      return closing;
    }
  }

  private static void close(List<SessionRunner> runners) {
    try {
      runners.forEach(SessionRunner::close);
    } finally {
      synchronized (THREADS) {
        THREADS.remove(Thread.currentThread());
      }
    }
  }

  /** Returns when those that are closing now have closed. */
  public static void await() {
    try {
      for (Thread closing : THREADS) {
        closing.join();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
