package io.lake.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lake.table.TableMaintenance.IndexScope;
import io.lake.table.TableMaintenance.Loss;
import io.lake.table.internal.admin.Verifier;
import io.lake.table.internal.adopt.Adoption;
import io.lake.table.internal.adopt.Consent;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Committer;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.internal.owner.WriteAccess;
import io.lake.table.internal.request.Commands;
import io.lake.table.internal.retention.Archiver;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitReader;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.MetadataFiles;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Job;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableSettings;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ManualClock;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.TestJob;
import io.lake.table.testing.WatchedStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Adopting tables that Apache Hudi wrote, and Lake's own once another writer has been at them. */
class AdoptionTest {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cow_partition_values",
        "cow_partitioned_clean",
        "cow_replacecommit",
        "cow_three_level_lists",
        "mor_added_column",
        "mor_all_types",
        "mor_archived",
        "mor_composite_key",
        "mor_parquet_logs",
        "mor_partitioned",
        "mor_restore",
        "mor_rollback",
        "v8_mor_defaults",
        "v9_mor_defaults"
      })
  void changesNoRowAndLeavesASoundTable(String name) throws Exception {
    Path table = GoldenTables.unpack(name, directory);
    List<String> rows = rows(table);
    List<Path> files = files(table);
    assertThatThrownBy(tools(table)::compact).hasMessageContaining("lake adopt");

    Map<InstantTime, List<String>> history = history(table);
    if (!lossesOf(name).isEmpty()) {
      assertRefused(table, "--drop-history");
      history.clear();
    }
    if (scopeOf(name) != null) {
      assertRefused(table, "--index-scope");
    }

    List<String> planned = new ArrayList<>();
    assertThat(tools(table).dryRun().adopt(scopeOf(name), lossesOf(name), planned::add)).isTrue();
    assertThat(files(table)).isEqualTo(files);
    List<String> steps = new ArrayList<>();
    assertThat(tools(table).adopt(scopeOf(name), lossesOf(name), steps::add)).isTrue();

    assertThat(steps).isEqualTo(planned);
    assertThat(steps.get(0).contains("metadata table")).isEqualTo(name.endsWith("defaults"));
    assertThat(steps.toString().contains("bucket")).isEqualTo(name.equals("mor_parquet_logs"));
    assertThat(table.resolve(".hoodie/metadata")).doesNotExist();
    assertThat(rows(table)).isEqualTo(rows);
    assertThat(tools(table).verify()).isEmpty();
    assertThat(history(table)).containsAllEntriesOf(history);
    assertThat(TableSettings.read(new LocalStorage(table.toString())).values())
        .containsEntry("clean.retained-commits", "30")
        .containsKey("clean.retention");
    assertThat(tools(table).adopt(null, steps::add)).isFalse();
    tools(table).compact();
    tools(table).clean(Duration.ZERO);
    assertThat(rows(table)).isEqualTo(rows);
  }

  /** Null where the table shows its scope, or has no partitions. */
  private static IndexScope scopeOf(String name) {
    return Set.of("cow_three_level_lists", "mor_all_types", "mor_composite_key", "mor_parquet_logs")
            .contains(name)
        ? null
        : IndexScope.GLOBAL;
  }

  /** These tables were sent a stale row. */
  private static Set<Loss> lossesOf(String name) {
    return name.equals("mor_partitioned") || name.endsWith("defaults")
        ? Set.of(Loss.HISTORY)
        : Set.of();
  }

  /** The rows at each commit that can be read. */
  private static Map<InstantTime, List<String>> history(Path table) throws IOException {
    Storage storage = new LocalStorage(table.toString());
    TableSnapshot latest = TableSnapshot.latest(storage);
    Map<InstantTime, List<String>> history = new HashMap<>();
    for (TimelineInstant commit : latest.timeline().commits()) {
      if (!commit.time().isBefore(latest.earliestRetained())) {
        history.put(commit.time(), rows(storage, latest.asOf(commit.time())));
      }
    }
    return history;
  }

  @ParameterizedTest
  @CsvSource({
    "v6_mor, , table version 6",
    "mor_partitioned, hoodie.table.keygenerator.type=TIMESTAMP, key generator",
    "mor_partitioned, hoodie.table.cdc.enabled=true, change log",
    "mor_partitioned, hoodie.table.recordkey.fields=name, is not spelled",
    "mor_partitioned, hoodie.datasource.write.hive_style_partitioning=false, could not write to the partition"
  })
  void refusesAndChangesNothing(String name, String property, String reason) throws Exception {
    Path table = GoldenTables.unpack(name, directory);
    Files.writeString(
        table.resolve(TableProperties.PATH),
        Objects.toString(property, ""),
        java.nio.file.StandardOpenOption.APPEND);

    assertRefused(table, reason);
  }

  @Test
  void refusesAKeyWithTwoRows() throws Exception {
    Path table = GoldenTables.unpack("cow_partitioned_clean", directory);
    DataFile base = TableSnapshot.latest(new LocalStorage(table.toString())).slices().get(0).base();
    Files.copy(
        table.resolve(base.path()),
        table.resolve(base.path().replace(base.name().fileId(), "twin-0")));

    assertRefused(table, "keys are not unique");
  }

  @Test
  void refusesAnUnfinishedRestore() throws Exception {
    Path table = GoldenTables.unpack("mor_restore", directory);
    Storage storage = new LocalStorage(table.toString());
    for (TimelineInstant instant : TableSnapshot.latest(storage).timeline().instants()) {
      if (instant.action() == Action.RESTORE) {
        storage.delete(Staging.pathOf(instant));
      }
    }

    assertRefused(table, "has not finished");
  }

  @Test
  void refusesASavepointThatHoldsALateRow() throws Exception {
    Path table = GoldenTables.unpack("mor_partitioned", directory);
    Storage storage = new LocalStorage(table.toString());
    List<TimelineInstant> commits = TableSnapshot.latest(storage).timeline().commits();
    TimelineInstant last = commits.get(commits.size() - 1);
    storage.write(
        Staging.pathOf(
            TimelineInstant.completed(
                last.time(), Action.SAVEPOINT, last.completedAt().plusMillis(1))),
        new byte[0]);

    assertRefused(table, "holds late rows");
  }

  private static void assertRefused(Path table, String reason) throws IOException {
    List<Path> files = files(table);
    assertThatThrownBy(() -> tools(table).adopt(null, step -> {})).hasMessageContaining(reason);
    assertThat(files(table)).isEqualTo(files);
  }

  @Test
  void survivesACrashAtEveryChange() throws Exception {
    Path table = GoldenTables.unpack("v9_mor_defaults", directory);
    List<Path> files = files(table);
    List<String> rows = rows(table);
    for (int crashAt = 0; ; crashAt++) {
      Storage stored = new MemoryStorage();
      for (Path file : files) {
        stored.write(table.relativize(file).toString(), Files.readAllBytes(file));
      }
      AtomicInteger left = new AtomicInteger(crashAt);
      WatchedStorage dying = new WatchedStorage(stored);
      dying.watch(
          call -> {
            if (call.changesFiles() && left.getAndDecrement() <= 0) {
              throw new IOException("crash");
            }
          });
      Throwable crash = catchThrowable(() -> adopt(dying));
      assertThat(rows(stored)).as("after crash %d", crashAt).isEqualTo(rows);
      adopt(stored);
      assertThat(rows(stored)).as("adopted after crash %d", crashAt).isEqualTo(rows);
      assertThat(Verifier.verify(stored, Commands.MEMORY)).isEmpty();
      assertThat(WriteAccess.obstacle(TableProperties.require(stored))).isNull();
      if (crash == null) {
        assertThat(crashAt).isGreaterThan(15);
        return;
      }
      assertThat(crash).hasStackTraceContaining("crash");
    }
  }

  @Test
  void dropsAFailedWriteAndCountsOnFromATimelineThatIsAheadOfUtc() throws Exception {
    Path table = GoldenTables.unpack("mor_added_column", directory);
    Storage storage = new LocalStorage(table.toString());
    List<TimelineInstant> commits = TableSnapshot.latest(storage).timeline().commits();
    TimelineInstant failed = commits.get(commits.size() - 1);
    storage.delete(Staging.pathOf(failed));
    List<String> rows = rows(table);

    assertRefused(table, "--drop-unfinished");
    String heartbeat = ".hoodie/.heartbeat/" + failed.time();
    storage.write(heartbeat, new byte[0]);
    assertThatThrownBy(
            () -> tools(table).adopt(IndexScope.GLOBAL, Set.of(Loss.UNFINISHED_WRITES), step -> {}))
        .hasMessageContaining("is at work");
    storage.delete(heartbeat);

    List<String> steps = new ArrayList<>();
    Clock behind =
        Clock.fixed(
            Instant.ofEpochMilli(failed.time().epochMilli()).minus(Duration.ofHours(9)),
            ZoneOffset.UTC);
    new Adoption(storage, TestJob.holder("adopt"), behind, 1 << 20)
        .run(TableDefinition.IndexScope.GLOBAL, new Consent(false, true), false, steps::add);

    assertThat(steps.toString()).contains("Drop the unfinished deltacommit", "ahead of UTC");
    assertThat(files(table)).noneMatch(file -> file.toString().contains(failed.time().text()));
    assertThat(TableSnapshot.latest(storage).slices()).allMatch(slice -> slice.logs().isEmpty());
    assertThat(rows(table)).isEqualTo(rows);
  }

  @Test
  void archivesOntoTheHistoryThatHudiBegan() throws Exception {
    Path table = GoldenTables.unpack("mor_archived", directory);
    Storage storage = new MemoryStorage();
    for (Path file : files(table)) {
      storage.write(table.relativize(file).toString(), Files.readAllBytes(file));
    }
    adopt(storage);
    List<String> rows = rows(storage);
    try (TableOwner owner =
        TableOwner.takeOver(storage, TestJob.holder("job"), Clock.systemUTC())) {
      // Enough empty commits to merge Hudi's history files with Lake's.
      for (int i = 0; i < 240; i++) {
        new Committer(owner)
            .commit(
                List.of(
                    new PendingWork(
                        owner.epoch(), StagedWork.of(owner.times().reserve(), List.of()))));
        new Archiver(owner).archive(Optional.empty());
      }
    }
    assertThat(storage.list(".hoodie/timeline/history"))
        .anyMatch(file -> file.name().endsWith("_1.parquet"));
    assertThat(rows(storage)).isEqualTo(rows);
    assertThat(Verifier.verify(storage, Commands.MEMORY)).isEmpty();
  }

  @Test
  void aMissingFileThatACommitNamesIsAnError() throws Exception {
    Path table = GoldenTables.unpack("mor_added_column", directory);
    Path log =
        files(table).stream()
            .filter(file -> file.toString().contains(".log."))
            .findFirst()
            .orElseThrow();
    Files.delete(log);
    assertThatThrownBy(() -> rows(table)).hasMessageContaining(log.getFileName().toString());
    assertThatThrownBy(() -> tools(table).adopt(null, step -> {}))
        .hasMessageContaining(log.getFileName().toString());
  }

  @Test
  void aForeignCommitStopsWritersUntilAdoptionAndHidesNoMissingFile() throws Exception {
    Storage storage = new MemoryStorage();
    ManualClock clock = new ManualClock();
    TestJob.Checkpoint checkpoint;
    Batches input = new Batches(1);
    try (TestJob job = new TestJob("job", storage, clock, Job.Services.DEFAULT, input, null)) {
      checkpoint = job.commitBatch();
    }
    List<String> rows = rows(storage);
    TableSnapshot snapshot = TableSnapshot.latest(storage);
    InstantTime time = snapshot.settledUpTo().plusMillis(10);
    storage.write(
        Staging.pathOf(TimelineInstant.completed(time, Action.DELTA_COMMIT, time.plusMillis(1))),
        MetadataFiles.commit(
            "UPSERT", Map.of("schema", snapshot.definition().schema().toString()), List.of()));
    assertThatThrownBy(
            () -> new TestJob("job", storage, clock, Job.Services.DEFAULT, input, checkpoint))
        .hasMessageContaining("lake adopt");

    String file = snapshot.slices().get(0).files().get(0).path();
    storage.move(file, "aside");
    assertThatThrownBy(() -> rows(storage)).hasMessageContaining(file);
    storage.move("aside", file);

    adopt(storage);
    assertThat(rows(storage)).isEqualTo(rows);
    try (TestJob job =
        new TestJob("job", storage, clock, Job.Services.DEFAULT, input, checkpoint)) {
      assertThat(job.session().isIndexValid()).isFalse();
      job.commitBatch();
    }
    assertThat(Verifier.verify(storage, Commands.MEMORY)).isEmpty();
  }

  private static void adopt(Storage storage) throws IOException {
    new Adoption(storage, TestJob.holder("adopt"), Clock.systemUTC(), 1 << 20)
        .run(TableDefinition.IndexScope.GLOBAL, new Consent(true, false), false, step -> {});
  }

  private static TableMaintenance tools(Path table) throws IOException {
    return LakeTable.open(table.toString()).maintenance();
  }

  private static List<String> rows(Path table) throws IOException {
    return rows(new LocalStorage(table.toString()));
  }

  /** Each row's key, commit time and bytes. */
  private static List<String> rows(Storage storage) throws IOException {
    return rows(storage, TableSnapshot.latest(storage));
  }

  private static List<String> rows(Storage storage, TableSnapshot snapshot) throws IOException {
    List<String> rows = new ArrayList<>();
    for (ScanSplit split : snapshot.plan(ScanRequest.ALL)) {
      try (SplitReader reader =
          new SplitReader(storage, split, snapshot.definition().schema(), 1 << 20)) {
        while (reader.next()) {
          rows.add(
              reader.key()
                  + " "
                  + reader.commitTime()
                  + " "
                  + HexFormat.of().formatHex(reader.row().copy()));
        }
      }
    }
    assertThat(rows).isNotEmpty();
    return rows.stream().sorted().toList();
  }

  private static List<Path> files(Path table) throws IOException {
    try (Stream<Path> paths = Files.walk(table)) {
      return paths.filter(Files::isRegularFile).sorted().toList();
    }
  }
}
