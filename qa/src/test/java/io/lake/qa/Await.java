package io.lake.qa;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;

/** Waits for conditions, so that a loaded machine makes a test slower and not wrong. */
public final class Await {
  /** How long anything may take. {@code -Dpatience=SECONDS} makes a stuck test fail sooner. */
  public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience", 900));

  private static final Duration POLL = Duration.ofMillis(50);

  private Await() {}

  public static void until(String what, Callable<Boolean> condition) throws Exception {
    until(what, POLL, condition);
  }

  public static void until(String what, Duration poll, Callable<Boolean> condition)
      throws Exception {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.call()) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("Waited in vain for " + what);
      }
      Thread.sleep(poll.toMillis());
    }
  }

  /** The first answer that is not empty. */
  public static <T> T value(String what, Callable<Optional<T>> question) throws Exception {
    AtomicReference<T> answer = new AtomicReference<>();
    until(
        what,
        () -> {
          question.call().ifPresent(answer::set);
          return answer.get() != null;
        });
    return answer.get();
  }

  /** Assertions that may not hold yet. */
  public interface Check {
    void run() throws Exception;
  }

  /** Repeats a check until it passes, and fails as it last did. */
  public static void untilAsserted(Check check) throws Exception {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (true) {
      try {
        check.run();
        return;
      } catch (AssertionError notYet) {
        if (System.nanoTime() > deadline) {
          throw notYet;
        }
        Thread.sleep(4 * POLL.toMillis());
      }
    }
  }
}
