package io.lake.qa.crash;

import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Raises the workload's {@link Head}. It slows down between bursts, so that a slow machine does not
 * pile up input during recoveries.
 */
final class Feed implements AutoCloseable {
  private static final int MILLIS_PER_STEP = 50;

  private final Path head;
  private final ScheduledExecutorService producer = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> producing;
  private final AtomicLong steps = new AtomicLong();
  private volatile long burstEnd;
  private long ticks;

  Feed(Path head) {
    this.head = head;
    new Head(0, false).write(head);
    producing =
        producer.scheduleWithFixedDelay(this::produce, 0, MILLIS_PER_STEP, TimeUnit.MILLISECONDS);
  }

  Path head() {
    return head;
  }

  long steps() {
    return steps.get();
  }

  void burst(int length) {
    burstEnd = steps.get() + length;
  }

  /** Tells the sources that no more will come. */
  void end() throws InterruptedException, ExecutionException {
    producing.cancel(false);
    producer.submit(() -> new Head(steps.get(), true).write(head)).get();
  }

  @Override
  public void close() {
    producer.shutdownNow();
  }

  private void produce() {
    if (++ticks % 10 == 0 || steps.get() < burstEnd) {
      new Head(steps.incrementAndGet(), false).write(head);
    }
  }
}
