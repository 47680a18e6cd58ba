package io.lake.flink.internal.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.driver.AppendModel;
import io.lake.flink.driver.DriverTestBase;
import io.lake.flink.driver.Event;
import io.lake.flink.driver.Faults;
import io.lake.flink.driver.SinkDriver;
import io.lake.flink.driver.UpsertModel;
import io.lake.table.TimelineEntry;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A bounded job that Flink runs again after its commit does not commit again. */
class CommitOnceTest extends DriverTestBase {

  @ParameterizedTest
  @CsvSource({
    "batch, append-only",
    "batch, copy-on-write",
    "no checkpoints, append-only",
    "no checkpoints, merge-on-read",
    "no final checkpoint, append-only"
  })
  void theJobManagerFailsAfterTheCommit(String mode, String type) throws Exception {
    SinkDriver sink = load(mode, type);
    // The last thing that a job does is to drop its staging directory.
    Faults.Trap end =
        sink.faults()
            .hold(
                call ->
                    call.isBy("lake-services", Faults.Operation.DELETE)
                        && call.path().contains("/staging/"));
    sink.submit();
    sink.endInput();
    end.awaitCall();
    List<TimelineEntry> timeline = sink.table().open().timeline();
    assertThat(sink.table().rows()).hasSize(100);

    sink.replaceJobManager();
    end.release();
    sink.finish();
    assertThat(sink.table().open().timeline()).isEqualTo(timeline);
  }

  @Test
  void anotherWriterHasTheTableByThen() throws Exception {
    SinkDriver sink = load("no checkpoints", "append-only");
    Faults.Trap end =
        sink.faults()
            .hold(
                call ->
                    call.isBy("lake-services", Faults.Operation.DELETE)
                        && call.path().contains("/staging/"));
    sink.submit();
    sink.endInput();
    end.awaitCall();
    Storage table = TableLocation.of(sink.table().directory().toString()).open();
    // To this writer the job's lease has lapsed.
    try (TableOwner next =
        TableOwner.takeOver(
            table,
            Holders.inThisProcess("next", "the next job"),
            Clock.offset(Clock.systemUTC(), Duration.ofMinutes(5)))) {
      sink.replaceJobManager();
      end.release();
      sink.finish();
      next.checkNotFenced();
    }
  }

  private SinkDriver load(String mode, String type) {
    SinkDriver sink =
        driver(type.equals("append-only") ? new AppendModel() : new UpsertModel(false));
    if (type.equals("append-only")) {
      sink.spec().key();
    } else {
      sink.spec().option("table.type", type);
    }
    switch (mode) {
      case "batch" -> sink.spec().flink("execution.runtime-mode", "BATCH");
      case "no checkpoints" -> sink.spec().flink("execution.checkpointing.interval", null);
      default ->
          sink.spec().flink("execution.checkpointing.checkpoints-after-tasks-finish", "false");
    }
    sink.spec().bounded();
    sink.send(Event.rows(0, 100, 1, "a"));
    return sink;
  }
}
