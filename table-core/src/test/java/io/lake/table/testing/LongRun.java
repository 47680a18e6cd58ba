package io.lake.table.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.layout.TableProperties;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A job that commits a batch every minute, with default services, and what that cost as the table
 * aged.
 */
public final class LongRun {
  private static final Batches INPUT = new Batches(3);

  private final MemoryStorage files = new MemoryStorage();
  private final int commits;
  private final boolean compaction;

  /** The storage calls of each commit, less the three that stage and move each of its files. */
  private final List<Integer> callsPerCommit = new ArrayList<>();

  private final List<Integer> timelineFiles = new ArrayList<>();
  private final List<Long> metadataBytes = new ArrayList<>();

  public LongRun(int commits, boolean compaction) throws IOException {
    this.commits = commits;
    this.compaction = compaction;
    Job.Services defaults = Job.Services.DEFAULT;
    Job.Services settings =
        new Job.Services(
            compaction,
            defaults.freshness(),
            defaults.retention(),
            Duration.ofHours(2),
            defaults.targetFileBytes(),
            0);
    ManualClock clock = new ManualClock();
    WatchedStorage storage = new WatchedStorage(files);
    try (TestJob job = new TestJob("job", storage, clock, settings, INPUT, null)) {
      for (int commit = 0; commit < commits; commit++) {
        AtomicInteger calls = new AtomicInteger();
        storage.watch(
            call -> calls.addAndGet(isForOneFile(call) || call.path().contains("/lease/") ? 0 : 1));
        job.commitBatch();
        callsPerCommit.add(calls.get());
        job.maintain();
        clock.advance(Duration.ofMinutes(1));
        timelineFiles.add(files.list(TableProperties.TIMELINE).size());
        metadataBytes.add(
            files.under(".hoodie/.lake").values().stream().mapToLong(file -> file.length).sum());
      }
    }
  }

  public MemoryStorage files() {
    return files;
  }

  public Map<Long, Batches.Value> expected() {
    return INPUT.after(commits);
  }

  public void assertBounded() throws IOException {
    assertThat(TableRows.of(files)).isEqualTo(expected());
    assertThat(callsPerCommit.subList(99, commits)).containsOnly(callsPerCommit.get(99));
    assertThat(Collections.max(timelineFiles)).isLessThan(220);
    assertThat(files.list(TableProperties.TIMELINE + "/history")).hasSizeLessThan(45);
    if (compaction) {
      // With no compaction every log stays, and so does its line in the journal.
      long early = Collections.max(metadataBytes.subList(0, 500));
      assertThat(Collections.max(metadataBytes)).isLessThan(early * 5 / 4);
    }
  }

  @Override
  public String toString() {
    return commits
        + " commits: "
        + callsPerCommit.get(99)
        + " fixed storage calls in the 100th and "
        + callsPerCommit.get(commits - 1)
        + " in the last; at most "
        + Collections.max(timelineFiles)
        + " timeline files and "
        + Collections.max(metadataBytes)
        + " bytes of Lake's metadata";
  }

  private static boolean isForOneFile(WatchedStorage.Call call) {
    return call.changesFiles()
        && (call.path().contains(".log") || call.path().endsWith(".tombstones"));
  }
}
