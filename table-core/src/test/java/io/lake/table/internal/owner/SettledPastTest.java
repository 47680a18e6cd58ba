package io.lake.table.internal.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.LakeTable;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TableRows;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Once a time has had an answer, it has that answer for good. */
class SettledPastTest {
  private static final Job.Services KEEPING =
      new Job.Services(
          true, Duration.ZERO, Duration.ofDays(1000), Duration.ofDays(1000), 1 << 20, 0);

  private final MemoryStorage storage = new MemoryStorage();
  private final ManualClock clock = new ManualClock();

  @ParameterizedTest
  @EnumSource(Batches.Kind.class)
  void noCommitAppearsBeforeATimeThatWasRead(Batches.Kind kind) throws IOException {
    Random random = new Random(kind.ordinal());
    Batches input = new Batches(1, kind);
    Map<Instant, Map<Long, Batches.Value>> answers = new HashMap<>();
    List<Instant> times = new ArrayList<>();
    TestJob job = new TestJob("job", storage, clock, KEEPING, input, null);
    for (int round = 0; round < 8; round++) {
      job.write();
      tryTimes(times, answers, random);
      TestJob.Checkpoint checkpoint = job.barrier();
      if (random.nextBoolean()) {
        job.notifyComplete(checkpoint);
        tryTimes(times, answers, random);
        job.maintain();
      }
      if (random.nextBoolean()) {
        job.close();
        tryTimes(times, answers, random);
        job = new TestJob("job", storage, clock, KEEPING, input, checkpoint);
      }
    }
    job.commitBatch();
    job.finish();
    job.close();

    assertThat(answers.size()).isBetween(1, times.size() - 1);
    for (Instant time : times) {
      Map<Long, Batches.Value> rows = asOf(time);
      assertThat(answers.getOrDefault(time, rows)).as("%s at %s", kind, time).isEqualTo(rows);
    }
  }

  @Test
  void theLeaseTellsHowFarAnIdleJobHadGot() throws IOException {
    Batches input = new Batches(1);
    Instant idle;
    try (TestJob job = new TestJob("job", storage, clock, KEEPING, input, null)) {
      job.commitBatch();
      idle = later();
      job.notifyComplete(job.barrier());
      job.write();
      job.barrier();
    }
    assertThat(asOf(idle)).isEqualTo(input.after(1));
    assertThatThrownBy(() -> asOf(later())).hasMessageContaining("a stopped job");
    assertThatThrownBy(() -> asOf(clock.instant().plusSeconds(3600)))
        .hasMessageContaining("has not passed");
    assertThat(asOf(Instant.parse("9999-12-31T00:00:00Z"))).isEqualTo(input.after(1));
  }

  @Test
  void aRangeFromATimeOfTheClockEndsAtThePresent() throws IOException {
    try (TestJob job = new TestJob("job", storage, clock, KEEPING, new Batches(1), null)) {
      job.commitBatch();
      String commit = TableSnapshot.latest(storage).settledUpTo().text();
      assertThat(SettledPast.endOfRange(storage, commit)).isNull();
      assertThat(SettledPast.endOfRange(storage, "2026-01-01")).isGreaterThan(commit);
    }
  }

  @Test
  void aTimeWhoseRowsWereRolledBackIsRefused(@TempDir Path directory) throws IOException {
    try (TestJob job =
        new TestJob(
            "job",
            TableLocation.of(directory.toString()).open(),
            clock,
            KEEPING,
            new Batches(1),
            null)) {
      job.commitBatch();
      job.commitBatch();
    }
    LakeTable table = LakeTable.open(directory.toString());
    String undone = table.snapshot().instant();
    table.maintenance().rollback();

    assertThatThrownBy(() -> table.snapshotAsOf(undone)).hasMessageContaining("rollback");
    assertThatThrownBy(() -> table.snapshot().scan().changesAfter(undone).rows())
        .hasMessageContaining("rollback");
  }

  /** Asks for the present, and again for some earlier time. */
  private void tryTimes(
      List<Instant> times, Map<Instant, Map<Long, Batches.Value>> answers, Random random)
      throws IOException {
    times.add(later());
    for (Instant time :
        List.of(times.get(times.size() - 1), times.get(random.nextInt(times.size())))) {
      try {
        answers.putIfAbsent(time, asOf(time));
      } catch (LakeException e) {
        assertThat(e).hasMessageContaining("can still change");
      }
    }
  }

  private Instant later() {
    clock.advance(Duration.ofSeconds(2));
    return clock.instant().minusSeconds(1);
  }

  private Map<Long, Batches.Value> asOf(Instant time) throws IOException {
    return TableRows.of(
        storage, SettledPast.asOf(storage, time.toString(), clock, Duration.ZERO), ScanRequest.ALL);
  }
}
