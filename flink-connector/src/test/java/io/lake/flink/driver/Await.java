package io.lake.flink.driver;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.common.Threads;
import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for conditions, for far longer than they take. */
public final class Await {
  private static final Duration LIMIT = Duration.ofSeconds(Long.getLong("lake.patience", 90));

  private Await() {}

  /** Code that passes by not throwing an {@link AssertionError}. */
  public interface Check {
    void run() throws Exception;
  }

  public static void until(String what, Callable<Boolean> condition) throws Exception {
    untilAsserted(() -> assertThat(condition.call()).as(what).isTrue());
  }

  /**
   * Flink reports a job's end before it closes the coordinator, which then releases the table. If
   * the job failed at once, the coordinator may even still be creating that table.
   */
  public static void untilTablesAreReleased() throws Exception {
    untilAsserted(() -> assertThat(Threads.openLanes()).as("work on tables").isEmpty());
  }

  public static void untilAsserted(Check check) throws Exception {
    long deadline = System.nanoTime() + LIMIT.toNanos();
    for (long pause = 2; ; pause = Math.min(100, pause + 2)) {
      try {
        check.run();
        return;
      } catch (AssertionError notYet) {
        if (System.nanoTime() - deadline > 0) {
          throw notYet;
        }
      }
      Thread.sleep(pause);
    }
  }
}
