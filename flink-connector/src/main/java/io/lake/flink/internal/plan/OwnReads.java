package io.lake.flink.internal.plan;

import io.lake.LakeException;
import io.lake.flink.internal.reflect.FlinkInternals;
import io.lake.flink.internal.source.ScanSettings;
import io.lake.flink.internal.source.SnapshotScan;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.AbstractMultipleInputTransformation;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.jspecify.annotations.Nullable;

/** How a job reads the table that it writes. */
public final class OwnReads {
  private final TableLocation target;
  private final Upstream job;
  private final List<Transformation<?>> scans = new ArrayList<>();
  private final List<SnapshotScan> snapshots = new ArrayList<>();
  private boolean readsSnapshot;
  private boolean looksUp;

  private OwnReads(TableLocation target, Upstream job) {
    this.target = target;
    this.job = job;
  }

  public static OwnReads of(DataStream<?> rows, TableLocation target) {
    OwnReads reads = new OwnReads(target, Upstream.of(rows.getTransformation()));
    reads.job.steps().forEach(reads::inspect);
    return reads;
  }

  public boolean isBounded() {
    return job.isBounded();
  }

  /** Whether a job that ends looks rows up in the table, and so could see its own commits. */
  public boolean looksUpUntilItEnds() {
    return looksUp && isBounded();
  }

  /**
   * The table as it is now, if the job's rows follow from one state of it. The job reads later, and
   * takes the table later still, so it has read this state if the table is unchanged by then.
   */
  public Intent.@Nullable Basis basis() {
    return readsSnapshot || looksUpUntilItEnds() ? currentBasis() : null;
  }

  /** Adds the basis, if there is one. {@code UPDATE} and {@code DELETE} always have one. */
  public Intent qualify(Intent intent) {
    boolean rowLevel = intent.kind() == Intent.Kind.UPDATE || intent.kind() == Intent.Kind.DELETE;
    Intent.Basis basis = rowLevel ? currentBasis() : basis();
    return basis == null ? intent : intent.reading(basis.withReadAt(keepToOneTime()), isBounded());
  }

  /**
   * A running job orders a statement at the snapshot that it read, so all of its scans must read
   * the same known one.
   */
  private @Nullable InstantTime keepToOneTime() {
    InstantTime time =
        looksUp || !isBounded()
            ? null
            : target.read(Tables::likelyJob).map(Tables.RunningJob::lastTime).orElse(null);
    snapshots.forEach(scan -> scan.readAt(time));
    return time;
  }

  /** Such a join retracts the rows that the table has, and no end of input would settle them. */
  public void refuseEndlessJoin() {
    if (!isBounded()
        && job.subtractions().stream()
            .flatMap(join -> Upstream.of(join).steps().stream())
            .anyMatch(scans::contains)) {
      throw new LakeException(
          "This query never ends, and it writes "
              + Text.quote(target.path())
              + " from an outer join, NOT IN, NOT EXISTS or EXCEPT over the same table. Flink would emit rows and take them back, which deletes stored rows. Use a lookup join (LEFT JOIN ... FOR SYSTEM_TIME AS OF), or run it in batch mode on a bounded input.");
    }
  }

  private void inspect(Transformation<?> step) {
    if (step instanceof SourceTransformation<?, ?, ?> source) {
      FlinkInternals.partsOf(source.getSource(), SnapshotScan.class).stream()
          .filter(scan -> isTarget(scan.location()))
          .forEach(snapshots::add);
      for (ScanSettings scan : FlinkInternals.partsOf(source.getSource(), ScanSettings.class)) {
        if (isTarget(scan.location())) {
          scans.add(step);
          readsSnapshot |= !scan.mode().streaming();
        }
      }
    } else if (Upstream.description(step).contains("LookupJoin(")) {
      // In batch mode, Flink may fuse the join with others into an operator of several inputs.
      Object operator =
          step instanceof AbstractMultipleInputTransformation<?> fused
              ? fused.getOperatorFactory()
              : step instanceof OneInputTransformation<?, ?> join
                  ? join.getOperatorFactory()
                  : null;
      looksUp |=
          FlinkInternals.partsOf(operator, TableLocation.class).stream().anyMatch(this::isTarget);
    }
  }

  /** By id as well, since links and file systems give one table many paths. */
  private boolean isTarget(TableLocation table) {
    if (table.path().equals(target.path())) {
      return true;
    }
    String id = idOf(target);
    return id != null && id.equals(idOf(table));
  }

  /** Null for a table that Hudi wrote, which has no journal to compare. */
  private Intent.@Nullable Basis currentBasis() {
    return idOf(target) == null ? null : target.read(Tables::basis);
  }

  private static @Nullable String idOf(TableLocation table) {
    return table.read(Tables::idOf).orElse(null);
  }
}
