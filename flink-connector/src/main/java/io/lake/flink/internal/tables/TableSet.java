package io.lake.flink.internal.tables;

import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.sink.SinkTuning;
import io.lake.table.spi.commit.CommitSession;
import io.lake.table.spi.commit.TableWriter;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.Intent;
import io.lake.table.spi.table.Job;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * The tables that one task has open. They share one write buffer and the threads of their services.
 */
public final class TableSet implements AutoCloseable {
  private static final Duration ROUND_INTERVAL = Duration.ofSeconds(1);
  private static final Duration COMPACTION_POLL = Duration.ofMillis(100);
  private static final int COMMITS_AT_ONCE = 8;

  private final Set<OpenTable> open = ConcurrentHashMap.newKeySet();
  private final ExecutorService commits = Threads.lane("lake-commit", COMMITS_AT_ONCE);
  private final ExecutorService services = Threads.lane("lake-services", 1);
  private final ExecutorService compactions = Threads.lane("lake-compaction", 1);
  private final ExecutorService views = Threads.lane("lake-view", 1);
  private final long createdAt = System.currentTimeMillis();
  private final String jobName;
  private final String writeToken;
  private final Path spillDirectory;

  /** Takes the name that other writers are told, and the rest as a {@link TableWriter} does. */
  public TableSet(String jobName, String writeToken, Path spillDirectory) {
    this.jobName = jobName;
    this.writeToken = writeToken;
    this.spillDirectory = spillDirectory;
    Threads.repeat(services, ROUND_INTERVAL, () -> open.forEach(OpenTable::maintain));
    Threads.repeat(compactions, COMPACTION_POLL, this::compactInTurn);
  }

  /** The subtask that has a table. */
  public static int subtaskOf(String table, int parallelism) {
    return (int) Math.floorMod(KeyHash.of(Bytes.utf8(table)).low(), (long) parallelism);
  }

  /**
   * Creates a table or takes it over, and gives it the schema of the settings.
   *
   * @param jobId the same for all sessions that go on from each other's state
   * @param restored what {@link OpenTable#seal} gave
   */
  public OpenTable open(SinkSettings settings, String jobId, byte @Nullable [] restored)
      throws IOException {
    open.removeIf(OpenTable::isClosed);
    SinkTuning tuning = settings.tuning();
    Job job =
        new Job(
            jobId,
            createdAt,
            jobName,
            settings.intent().has(Intent.Trait.ENDLESS)
                ? Job.Recovery.CHECKPOINT
                : Job.Recovery.RERUN,
            settings.definition(),
            tuning.services(),
            settings.intent(),
            tuning.given());
    Storage storage = settings.location().open();
    CommitSession session =
        CommitSession.start(settings.location(), job, tuning.syncs(), restored).orElseThrow();
    OpenTable table;
    try {
      table =
          new OpenTable(
              settings,
              storage,
              session,
              writerOf(settings, storage, session.epoch()),
              spillDirectory);
    } catch (IOException | RuntimeException | Error e) {
      session.close();
      throw e;
    }
    open.add(table);
    if (!tuning.syncs().given().isEmpty()) {
      table.serveViews(views);
    }
    return table;
  }

  /** Publishes, side by side, what some tables have sealed up to a barrier. */
  public void commit(List<OpenTable> tables, long barrier, boolean last) throws IOException {
    Threads.forEach(tables, commits, table -> table.commit(barrier, last));
  }

  @Override
  public void close() {
    open.forEach(OpenTable::close);
    List.of(commits, services, compactions, views).forEach(ExecutorService::shutdownNow);
  }

  private TableWriter writerOf(SinkSettings settings, Storage storage, long epoch)
      throws IOException {
    Optional<OpenTable> other = open.stream().findAny();
    return other.isPresent()
        ? new TableWriter(storage, settings.definition(), epoch, other.get().rows().files)
        : new TableWriter(
            storage,
            settings.definition(),
            epoch,
            writeToken,
            settings.tuning().bufferBytes(),
            spillDirectory);
  }

  private void compactInTurn() {
    for (boolean busy = true; busy; ) {
      busy = false;
      for (OpenTable table : open) {
        busy |= table.compact();
      }
    }
  }
}
