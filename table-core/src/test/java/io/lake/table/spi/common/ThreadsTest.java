package io.lake.table.spi.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class ThreadsTest {
  @Test
  void aLaneThatIsStoppedAtOnceStillRunsAndInterruptsItsFirstTask() throws Exception {
    for (int i = 0; i < 200; i++) {
      ExecutorService lane = Threads.lane("lake-test", 1);
      Future<?> first = lane.submit(() -> new CountDownLatch(1).await(1, TimeUnit.HOURS));
      lane.execute(() -> {});
      assertThat(lane.shutdownNow()).hasSize(1);
      assertThat(lane.awaitTermination(20, TimeUnit.SECONDS)).isTrue();
      assertThat(first)
          .failsWithin(Duration.ZERO)
          .withThrowableThat()
          .withCauseInstanceOf(InterruptedException.class);
    }
  }

  @Test
  void aRepeatedTaskOutlivesItsOwnFailure() throws Exception {
    ExecutorService lane = Threads.lane("lake-test", 1);
    CountDownLatch rounds = new CountDownLatch(2);
    Threads.repeat(
        lane,
        Duration.ofMillis(1),
        () -> {
          rounds.countDown();
          if (rounds.getCount() == 1) {
            throw new IllegalStateException("This failure is expected.");
          }
        });
    assertThat(rounds.await(20, TimeUnit.SECONDS)).isTrue();
    lane.shutdown();
  }
}
