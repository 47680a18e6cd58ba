package io.lake.qa.bench.trial;

import io.lake.qa.bench.rows.Digest;
import io.lake.qa.bench.rows.Shape;
import io.lake.qa.bench.rows.Workload;
import io.lake.table.LakeTable;
import io.lake.table.internal.layout.FileName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.runtime.checkpoint.AbstractCheckpointStats;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.util.ExceptionUtils;

/** Runs one scenario through one sink. Every scan is checked, and a wrong table fails the trial. */
public final class Trial {
  private static final Map<String, String> NO_COMPACTION = Map.of("compaction.enabled", "false");

  private final Scenario scenario;
  private final Contender sink;
  private final Cluster cluster;
  private final Path table;
  private final Map<Measure, Double> figures = new EnumMap<>(Measure.class);

  /** The rows that the table has had, and what it must hold. */
  private Workload written;

  private Digest expected = Digest.EMPTY;

  private Trial(Scenario scenario, Contender sink, Workload workload, Cluster cluster, Path table) {
    this.scenario = scenario;
    this.sink = sink;
    this.written = workload;
    this.cluster = cluster;
    this.table = table;
  }

  /** Takes a scenario, a contender, a scale and a directory, and prints a measure to a line. */
  public static void main(String[] args) {
    int status = 0;
    try {
      run(
              Scenario.valueOf(args[0]),
              Contender.valueOf(args[1]),
              Double.parseDouble(args[2]),
              Path.of(args[3]))
          .forEach((measure, value) -> System.out.println(measure + " " + value));
    } catch (Exception e) {
      System.err.println(ExceptionUtils.stringifyException(e));
      status = 1;
    }
    // Peers leave threads that would keep the process alive.
    System.exit(status);
  }

  private static Map<Measure, Double> run(
      Scenario scenario, Contender sink, double scale, Path scratch) throws Exception {
    Workload workload = scenario.workload().scaled(scale);
    try (Cluster cluster =
        new Cluster(
            scratch,
            sink.stateBackend(),
            workload.lanes(),
            scenario == Scenario.LIVE ? 2 : 1,
            scenario.checkpointSeconds())) {
      return new Trial(scenario, sink, workload, cluster, scratch.resolve("table")).run();
    }
  }

  private Map<Measure, Double> run() throws Exception {
    measureWrite();
    figures.put(Measure.FIRST_SCAN, scan());
    if (scenario == Scenario.UPSERT && sink.isLake()) {
      measureScansOfLake();
    } else if (scenario == Scenario.UPSERT && sink.isPaimon()) {
      measureScansOfPaimon();
    } else if (scenario == Scenario.INSERT && sink.isLake()) {
      long keys = expected.rows();
      figures.put(Measure.INDEX_LOAD, keys / writeMore(written.lanes()).initializingSeconds());
    } else if (scenario == Scenario.VIEW_LAG) {
      ViewTimes.measureLag(table, figures);
    } else if (scenario == Scenario.SYNC_SMALL || scenario == Scenario.SYNC_LARGE) {
      measureSyncs();
    }
    return figures;
  }

  private void measureWrite() throws Exception {
    Watch watch = new Watch(scenario.heapWatchSeconds());
    FinishedJob job;
    LiveTimes statements = scenario == Scenario.LIVE ? new LiveTimes(table, this::runBeside) : null;
    try (watch) {
      job = write(0, scenario.lakeOptions(written));
    }
    if (statements != null) {
      statements.measure(job, figures);
    }
    expected = written.expected();
    List<AbstractCheckpointStats> checkpoints = job.checkpoints();
    figures.put(Measure.ROWS_PER_SECOND, written.rows() / job.seconds());
    putSeconds(
        checkpoints.stream().mapToLong(AbstractCheckpointStats::getEndToEndDuration),
        Measure.CHECKPOINT_MEDIAN,
        Measure.CHECKPOINT_LONGEST);
    // No sink deletes a file within an hour.
    figures.put(Measure.WRITTEN, bytesOnDisk() / 1e6);
    figures.put(Measure.AMPLIFICATION, bytesOnDisk() / written.inputBytes());
    if (sink.isLake()) {
      measureCompactions();
      measureIndex(watch, checkpoints);
      measureHeap(watch.liveHeap());
    }
    if (scenario == Scenario.PARTITIONS) {
      measureCommits(watch, checkpoints);
    }
  }

  private void measureCompactions() throws IOException {
    List<FileName> bases = dataFiles().filter(name -> !name.isLog()).toList();
    long groups = bases.stream().map(FileName::fileId).distinct().count();
    figures.put(Measure.COMPACTIONS, (double) bases.size() / groups);
  }

  private void measureIndex(Watch watch, List<AbstractCheckpointStats> checkpoints) {
    long state =
        checkpoints.stream().mapToLong(AbstractCheckpointStats::getStateSize).max().orElseThrow();
    figures.put(Measure.STATE_BYTES, (double) state / expected.rows());
    watch.samples().stream()
        .filter(sample -> sample.indexKeys() > 0)
        .max(Comparator.comparingLong(Watch.Sample::indexKeys))
        .ifPresent(
            fullest ->
                figures.put(
                    Measure.INDEX_BYTES, (double) fullest.indexBytes() / fullest.indexKeys()));
  }

  private void measureHeap(List<Long> live) {
    int half = live.size() / 2;
    if (half > 0) {
      figures.put(Measure.HEAP_EARLY, Collections.max(live.subList(0, half)) / 1e6);
      figures.put(Measure.HEAP_LATE, Collections.max(live.subList(half, live.size())) / 1e6);
    }
  }

  private void measureCommits(Watch watch, List<AbstractCheckpointStats> checkpoints)
      throws IOException {
    putSeconds(
        watch.samples().stream()
            .mapToLong(Watch.Sample::commitMillis)
            .filter(t -> t > 0)
            .distinct(),
        Measure.COMMIT_MEDIAN,
        Measure.COMMIT_LONGEST);
    List<FileName> logs = dataFiles().filter(FileName::isLog).toList();
    long instants = logs.stream().map(FileName::instant).distinct().count();
    figures.put(Measure.FILES, (double) logs.size() / instants);
    // The first commit also makes the partitions, and the last is followed by the final compaction.
    int intervals = checkpoints.size() - 4;
    if (intervals > 0) {
      long from = watch.callsAt(checkpoints.get(2).getTriggerTimestamp());
      long to = watch.callsAt(checkpoints.get(2 + intervals).getTriggerTimestamp());
      figures.put(Measure.CALLS, (double) (to - from) / intervals);
    }
  }

  /** Lake ends compacted. Half as many rows again bring each group's logs to the threshold. */
  private void measureScansOfLake() throws Exception {
    LakeTable.open(table.toString()).maintenance().clean(Duration.ZERO);
    figures.put(Measure.SIZE, bytesOnDisk() / 1e6);
    figures.put(Measure.SCAN_COMPACTED, scan());
    writeMore(written.rows() / 2);
    scan();
    figures.put(Measure.SCAN_UNCOMPACTED, scan());
  }

  /** The first sync lists the base files, and the second lets the JVM compile the rest. */
  private void measureSyncs() throws Exception {
    double[] millis = new double[7];
    for (int sync = 0; sync < millis.length; sync++) {
      if (sync > 0) {
        writeMore(1000);
      }
      millis[sync] = ViewTimes.syncMillis(table);
    }
    Arrays.sort(millis, 2, millis.length);
    figures.put(Measure.SYNC, millis[4]);
  }

  /** Paimon ends with the sorted runs that its own compaction has left. */
  private void measureScansOfPaimon() throws Exception {
    figures.put(Measure.SCAN_UNCOMPACTED, scan());
    TableEnvironment session = session(RuntimeExecutionMode.BATCH, 0, Map.of());
    session.getConfig().set("table.dml-sync", "true");
    session.executeSql("CALL sys.compact(`table` => 'bench.t')").await();
    session
        .executeSql(
            "CALL sys.expire_snapshots(`table` => 'bench.t', retain_max => 1, retain_min => 1, max_deletes => 1000)")
        .await();
    figures.put(Measure.SIZE, bytesOnDisk() / 1e6);
    scan();
    figures.put(Measure.SCAN_COMPACTED, scan());
  }

  /** A second job, which starts with no state and leaves its logs uncompacted. */
  private FinishedJob writeMore(long rows) throws Exception {
    long first = written.rows();
    written = written.extendedBy(rows);
    FinishedJob job = write(first, NO_COMPACTION);
    expected = written.expected();
    return job;
  }

  private FinishedJob write(long firstRow, Map<String, String> lakeOptions) throws Exception {
    return cluster.run(
        session(RuntimeExecutionMode.STREAMING, firstRow, lakeOptions), sink.insert(written));
  }

  /** Runs a statement whose input has five times the stream's keys, each once. */
  private void runBeside(String statement) throws Exception {
    Workload backfill =
        new Workload(
            Shape.INSERT,
            5 * written.keys(),
            5 * written.keys(),
            written.partitions(),
            written.lanes());
    List<String> declarations =
        new ArrayList<>(List.of(BenchConnector.declare(new WorkloadSource(backfill, 0, 0, false))));
    declarations.addAll(sink.declare(written, "file://" + table, Map.of()));
    TableEnvironment session = cluster.session(RuntimeExecutionMode.BATCH, declarations);
    session.getConfig().set("table.dml-sync", "true");
    session.executeSql(statement).await();
  }

  private double scan() throws Exception {
    FinishedJob job =
        cluster.run(
            session(RuntimeExecutionMode.BATCH, 0, Map.of()),
            "INSERT INTO " + BenchConnector.TABLE + " SELECT * FROM t");
    Digest found = DigestSink.take();
    if (!found.equals(expected)) {
      throw new IllegalStateException("The table is " + found + " but should be " + expected);
    }
    return job.seconds();
  }

  private TableEnvironment session(
      RuntimeExecutionMode mode, long firstRow, Map<String, String> lakeOptions) {
    boolean slow = scenario == Scenario.PARTITIONS && mode == RuntimeExecutionMode.STREAMING;
    List<String> declarations = new ArrayList<>();
    declarations.add(
        BenchConnector.declare(
            new WorkloadSource(
                written,
                firstRow,
                scenario.rowsPerSecond(),
                scenario.takesRequests() && mode == RuntimeExecutionMode.STREAMING)));
    declarations.addAll(
        sink.declare(written, (slow ? SlowStore.PREFIX : "file://") + table, lakeOptions));
    return cluster.session(mode, declarations);
  }

  private void putSeconds(LongStream millis, Measure median, Measure longest) {
    long[] sorted = millis.sorted().toArray();
    if (sorted.length > 0) {
      figures.put(median, sorted[sorted.length / 2] / 1e3);
      figures.put(longest, sorted[sorted.length - 1] / 1e3);
    }
  }

  private long bytesOnDisk() throws IOException {
    return files().stream().mapToLong(file -> file.toFile().length()).sum();
  }

  private Stream<FileName> dataFiles() throws IOException {
    return files().stream().flatMap(file -> FileName.parse(file.getFileName().toString()).stream());
  }

  /** Without the checksum files that Hadoop keeps only on a local disk. */
  private List<Path> files() throws IOException {
    try (Stream<Path> tree = Files.walk(table)) {
      return tree.filter(Files::isRegularFile)
          .filter(file -> !file.toString().endsWith(".crc"))
          .toList();
    }
  }
}
