package io.lake.qa.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.HudiJudge;
import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import io.lake.table.Scan;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.Job;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TestJob;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Lake writes a seeded history, and both readers are asked about every instant that is left. */
@Tag("heavy")
class PastInstantsTest {
  private static final int COMMITS = 20;

  @Test
  void asOfAndIncrementalAnswersEqualHudis(@TempDir Path table) throws IOException {
    writeHistory().copyTo(table);
    LakeTable lake = LakeTable.open(table.toString());
    TableSnapshot latest = TableSnapshot.latest(TableLocation.of(table.toString()).open());
    List<TimelineInstant> retained =
        latest.timeline().commits().stream()
            .filter(commit -> !commit.time().isBefore(latest.earliestRetained()))
            .toList();
    assertThat(retained).hasSizeBetween(8, COMMITS - 1);
    assertThat(retained)
        .extracting(commit -> commit.action().completesAs())
        .contains(Action.COMMIT, Action.DELTA_COMMIT);

    HudiJudge hudi = HudiJudge.get();
    SplittableRandom random = new SplittableRandom(1);
    int changes = 0;
    for (int i = 0; i < retained.size(); i++) {
      TimelineInstant to = retained.get(i);
      Scan scan = lake.snapshotAsOf(to.time().text()).scan();
      assertThat(Readers.agreed(scan, hudi.asOf(table, to.time().text()))).isNotEmpty();
      if (i > 0) {
        TimelineInstant from = retained.get(random.nextInt(i));
        changes +=
            Readers.agreed(
                    scan.changesAfter(from.time().text()),
                    hudi.incremental(table, from.completedAt().text(), to.completedAt().text()))
                .size();
      }
    }
    assertThat(changes).isGreaterThan(retained.size());
  }

  private static MemoryStorage writeHistory() throws IOException {
    MemoryStorage files = new MemoryStorage();
    ManualClock clock = new ManualClock();
    Job.Services settings =
        new Job.Services(
            true, Duration.ofMinutes(3), Duration.ofMinutes(9), Duration.ofHours(1), 1 << 20, 0);
    try (TestJob job = new TestJob("job", files, clock, settings, new Batches(11), null)) {
      for (int commit = 0; commit < COMMITS; commit++) {
        job.commitBatch();
        job.maintain();
        clock.advance(Duration.ofMinutes(1));
      }
    }
    return files;
  }
}
