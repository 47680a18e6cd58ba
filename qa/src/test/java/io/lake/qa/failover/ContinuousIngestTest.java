package io.lake.qa.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.FileHistory;
import io.lake.qa.Readers;
import io.lake.qa.processes.HaCluster;
import io.lake.qa.processes.Installation;
import io.lake.table.LakeTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The job jar under the adaptive scheduler, on a cluster with high availability and no bundle. */
@Tag("heavy")
class ContinuousIngestTest {
  private static final String ACTIVE_INSTANTS = "lake.activeInstants";
  private static final String IDLE_SECONDS = "lake.secondsSinceLastCommit";
  private static final int PARTS = 6;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private int files;

  @Test
  void aRepositorysHistoryGivesItsListingThroughAFailoverAndARescale() throws Exception {
    FileHistory.assumePresent();
    List<String> changes = FileHistory.changes();
    List<Map<String, Object>> listing = FileHistory.listing(FileHistory.LAST_COMMIT);
    arrivePart(changes, 0);
    try (HaCluster cluster = cluster(2)) {
      IngestJob job =
          new IngestJob(
              cluster,
              source(),
              table(),
              "--key=path",
              "--ordering=seq",
              "--partition=yr",
              "--delete-field=deleted");
      awaitPart(cluster, changes, 0);

      arrivePart(changes, 1);
      awaitPart(cluster, changes, 1);

      // Each disturbance comes while the table lacks a file that has arrived.
      arrivePart(changes, 2);
      cluster.killLeader();
      arrivePart(changes, 3);
      awaitPart(cluster, changes, 3);

      arrivePart(changes, 4);
      job.rescale(3);
      arrivePart(changes, 5);
      cluster.await("git's listing", () -> Readers.holds(table(), listing));
      cluster.await("the metrics", () -> job.metric(ACTIVE_INSTANTS) > 0);
      stop(cluster);
    }

    Readers.assertSound(table(), listing);
  }

  @Test
  void metricsFollowTheCoordinatorThatARescaleStarts() throws Exception {
    arrive("id", List.of("1"));
    try (HaCluster cluster = cluster(1)) {
      IngestJob job = new IngestJob(cluster, source(), table(), "--key=id");
      cluster.await("the first row", () -> Readers.holds(table(), ids(1)));
      cluster.await("the first coordinator's metrics", () -> job.metric(ACTIVE_INSTANTS) > 0);

      job.rescale(3);
      arrive("id", List.of("2"));
      cluster.await("the second row", () -> Readers.holds(table(), ids(2)));
      cluster.await("the timeline's length", () -> job.metric(ACTIVE_INSTANTS) == instants());
      cluster.await("idle time to pass", () -> job.metric(IDLE_SECONDS) >= 3);

      long arrival = System.nanoTime();
      arrive("id", List.of("3"));
      cluster.await("the third row", () -> Readers.holds(table(), ids(3)));
      cluster.await("the longer timeline", () -> job.metric(ACTIVE_INSTANTS) == instants());
      assertThat(job.metric(IDLE_SECONDS))
          .isLessThanOrEqualTo(Duration.ofNanos(System.nanoTime() - arrival).toSeconds() + 1);
    }
  }

  /** A job that did not know the column would leave the 7 alone. */
  @Test
  void aDetachedJobAddsAColumnAndStillKnowsItAfterARescale() throws Exception {
    arrive("id", List.of("1"));
    try (HaCluster cluster = cluster(1)) {
      IngestJob job =
          new IngestJob(cluster, source(), table(), "--key=id", "--add-columns", "--fill-null=*");
      cluster.await("the first row", () -> Readers.holds(table(), ids(1)));
      arrive("id,n", List.of("1,7", "2,8"));
      cluster.await("the second row", () -> Readers.holds(table(), ids(2)));

      job.rescale(3);
      arrive("id", List.of("1", "3"));
      cluster.await("the third row", () -> Readers.holds(table(), ids(3)));
      stop(cluster);
    }
    assertThat(Readers.snapshot(table()))
        .extracting(row -> row.get("id") + " " + row.get("n"))
        .containsExactlyInAnyOrder("1 null", "2 8", "3 null");
  }

  private HaCluster cluster(int jobManagers) throws Exception {
    HaCluster cluster = new HaCluster(Installation.plain(directory), directory, IngestJob.SETTINGS);
    cluster.start(jobManagers, 1);
    return cluster;
  }

  /** With a savepoint, so that no commit or service is cut short. */
  private void stop(HaCluster cluster) throws Exception {
    assertThat(cluster.rest().stopWithSavepoint(directory.resolve("savepoints"))).isPresent();
    cluster.awaitFinished(1);
  }

  private void arrivePart(List<String> changes, int part) throws IOException {
    arrive(FileHistory.HEADER, part(changes, part));
  }

  private void awaitPart(HaCluster cluster, List<String> changes, int part) throws Exception {
    cluster.await("part " + part, () -> hasReached(part(changes, part)));
  }

  /** Whether the table has a row from the last commit of git's that adds a file in this part. */
  private boolean hasReached(List<String> part) throws IOException {
    long last =
        part.stream()
            .filter(line -> line.endsWith(",false"))
            .mapToLong(line -> Long.parseLong(line.split(",", -1)[2]))
            .max()
            .orElseThrow();
    return Readers.columns(table(), Set.of("seq")).stream()
        .anyMatch(row -> (Long) row.get("seq") >= last);
  }

  private static List<String> part(List<String> changes, int part) {
    return changes.subList(changes.size() * part / PARTS, changes.size() * (part + 1) / PARTS);
  }

  private void arrive(String header, List<String> lines) throws IOException {
    Path hidden = Files.createDirectories(source()).resolve(".arriving");
    Files.write(hidden, Stream.concat(Stream.of(header), lines.stream()).toList());
    Files.move(hidden, source().resolve("part-" + ++files + ".csv"));
  }

  private int instants() throws IOException {
    return LakeTable.open(table().toString()).timeline().size();
  }

  private static List<Map<String, Object>> ids(long last) {
    return LongStream.rangeClosed(1, last)
        .mapToObj(id -> Map.<String, Object>of("id", id))
        .toList();
  }

  private Path source() {
    return directory.resolve("incoming");
  }

  private Path table() {
    return directory.resolve("table");
  }
}
