package io.lake.flink;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.table.functions.ScalarFunction;

/** A condition in SQL that is always true, and holds its query up until the test opens it. */
public final class Gate extends ScalarFunction {
  private static final long serialVersionUID = 1L;

  private record Latches(CountDownLatch reached, CountDownLatch opened) {}

  /** Flink runs copies of the function. */
  private static final Map<String, Latches> LATCHES = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();

  public Gate() {
    LATCHES.put(id, new Latches(new CountDownLatch(1), new CountDownLatch(1)));
  }

  public Boolean eval(Integer unused) throws InterruptedException {
    latches().reached().countDown();
    return latches().opened().await(60, SECONDS);
  }

  void awaitQuery() throws InterruptedException {
    assertThat(latches().reached().await(60, SECONDS)).as("the query reads a row").isTrue();
  }

  void letPass() {
    latches().opened().countDown();
  }

  private Latches latches() {
    return requireNonNull(LATCHES.get(id));
  }
}
