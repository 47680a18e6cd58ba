package io.lake.qa.crash;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lake.qa.Await;
import io.lake.qa.HudiJudge;
import io.lake.qa.JavaProcess;
import io.lake.qa.LakeCommand;
import io.lake.qa.Readers;
import io.lake.table.LakeTable;
import io.lake.table.TimelineEntry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Kills a job that keeps an Iceberg view, and has Spark read every snapshot that the job published.
 */
@Tag("heavy")
class IcebergCrashTest {
  private static final int RUNS = Integer.getInteger("kills", 4);
  private static final int SNAPSHOTS_PER_RUN = 8;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private final Random random = new Random(Long.getLong("seed", 1));
  private final Set<Long> checked = new HashSet<>();
  private int files;

  /** Whether the input has gained a column and decimal amounts, which it does under a job. */
  private boolean grown;

  @Test
  void everySnapshotEqualsLakesReadOfItsCommit() throws Exception {
    Path table = directory.resolve("table");
    for (int run = 0; run < RUNS; run++) {
      boolean grows = run == RUNS / 2;
      arrive();
      JavaProcess job =
          LakeCommand.ingest(
              directory,
              List.of(
                  "--source=" + directory.resolve("incoming"),
                  "--table=" + table,
                  "--key=id",
                  "--partition=region",
                  "--delete-field=deleted",
                  "--add-columns",
                  // Files from before the new column may still wait.
                  "--fill-null=*",
                  "--continuous",
                  "--commit-interval=300ms",
                  "--option=sink.parallelism=2",
                  "--option=compaction.freshness=2s",
                  "--option=clean.retention=1s",
                  "--sync=iceberg.enabled=true",
                  // The run with the new column lets the earlier snapshots expire, so that their
                  // files are cleaned.
                  "--sync=iceberg.grace=" + (grows ? "4s" : "1h")));
      try {
        Await.until(
            "new snapshots; see " + job.log(),
            Duration.ofMillis(200),
            () -> {
              JavaProcess.assertAlive(Stream.of(job));
              long unchecked =
                  snapshots(table).stream()
                      .filter(snapshot -> !checked.contains(idOf(snapshot)))
                      .count();
              grown |= grows && unchecked >= SNAPSHOTS_PER_RUN / 2;
              arrive();
              return unchecked >= SNAPSHOTS_PER_RUN
                  && (!grown || (hasNotes(table) && actions(table).contains("clean")));
            });
        Thread.sleep(random.nextInt(400));
      } finally {
        job.kill();
      }
      assertThat(job.output()).containsOnlyOnce("Following");
      checkSnapshots(table);
    }
    assertThat(actions(table)).contains("compaction", "clean");
    assertThat(HudiJudge.get().icebergView(table)).anyMatch(row -> row.get("note") != null);
  }

  /** The oldest one is read again, as cleaning has had most time to harm it. */
  private void checkSnapshots(Path table) throws IOException {
    List<JsonNode> snapshots = snapshots(table);
    for (JsonNode snapshot : snapshots) {
      if (checked.add(idOf(snapshot)) || snapshot.equals(snapshots.get(0))) {
        String commit = snapshot.at("/summary/lake.commit").asText();
        Readers.assertSameRows(
            "the snapshot of " + commit,
            HudiJudge.get().icebergView(table, "snapshot-id", Long.toString(idOf(snapshot))),
            Readers.rows(LakeTable.open(table.toString()).snapshotAsOf(commit).scan()));
      }
    }
  }

  static List<JsonNode> snapshots(Path table) throws IOException {
    Path hint = table.resolve(".hoodie/.lake/iceberg/metadata/version-hint.text");
    List<JsonNode> snapshots = new ArrayList<>();
    if (Files.exists(hint)) {
      int version = Integer.parseInt(Files.readString(hint));
      // A job may be killed before it has moved the hint, and readers look past it.
      while (Files.exists(hint.resolveSibling("v" + (version + 1) + ".metadata.json"))) {
        version++;
      }
      new ObjectMapper()
          .readTree(hint.resolveSibling("v" + version + ".metadata.json").toFile())
          .path("snapshots")
          .forEach(snapshots::add);
    }
    return snapshots;
  }

  private static long idOf(JsonNode snapshot) {
    return snapshot.path("snapshot-id").asLong();
  }

  /** Inserts, updates, moves and deletes. */
  private void arrive() throws IOException {
    StringBuilder csv = new StringBuilder("id,region,amount,deleted" + (grown ? ",note\n" : "\n"));
    for (int row = 0; row < 30; row++) {
      csv.append(
          "%s,r%s,%s,%s%s\n"
              .formatted(
                  random.nextInt(500),
                  random.nextInt(3),
                  grown ? files + ".5" : files,
                  random.nextInt(6) == 0,
                  grown ? ",n" + row : ""));
    }
    Path hidden =
        Files.writeString(
            Files.createDirectories(directory.resolve("incoming")).resolve(".arriving"), csv);
    Files.move(hidden, hidden.resolveSibling("part-%06d.csv".formatted(++files)));
  }

  private static boolean hasNotes(Path table) throws IOException {
    return LakeTable.open(table.toString()).snapshot().avroSchema().contains("\"note\"");
  }

  private static List<String> actions(Path table) throws IOException {
    return LakeTable.open(table.toString()).timeline().stream().map(TimelineEntry::action).toList();
  }
}
