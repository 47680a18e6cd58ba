package io.lake.table.spi.read;

import io.lake.table.internal.owner.SettledPast;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.scan.LookupKeys;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.List;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** One state of a table, which a read plans as {@link Split splits}. */
public final class SplitPlanner {
  final TableSnapshot snapshot;

  SplitPlanner(TableSnapshot snapshot) {
    this.snapshot = snapshot;
  }

  public static SplitPlanner latest(Storage storage) throws IOException {
    return new SplitPlanner(TableSnapshot.latest(storage));
  }

  /** The table at an instant or a time, once no commit can still appear before that. */
  public static SplitPlanner settledAsOf(Storage storage, String point) throws IOException {
    return new SplitPlanner(SettledPast.asOf(storage, point));
  }

  /** Where a range of changes from a point must end to miss none; null if at the latest commit. */
  public static @Nullable String endOfRange(Storage storage, String from) throws IOException {
    return SettledPast.endOfRange(storage, from);
  }

  /** The table at an earlier point, without waiting. Refuses a point that was rolled back. */
  public SplitPlanner asOf(String point) throws IOException {
    InstantTime time = parseTime(point);
    snapshot.requireNotUndone(time);
    return new SplitPlanner(snapshot.asOf(time));
  }

  /** Reads an instant, or a time as users write it. */
  public InstantTime parseTime(String point) {
    return snapshot.parseTime(point);
  }

  public TableDefinition definition() {
    return snapshot.definition();
  }

  /** The paths of the partitions that have files, in order. */
  public List<String> partitions() {
    return snapshot.slices().stream()
        .map(slice -> slice.group().partition())
        .distinct()
        .sorted()
        .toList();
  }

  /** The oldest instant that cleaning has left readable. */
  public InstantTime earliestRetained() throws IOException {
    return snapshot.earliestRetained();
  }

  /** Whether Hudi's DeltaStreamer has recorded a source's position in the table. */
  public boolean hasStreamerCheckpoint() throws IOException {
    return snapshot.hasStreamerCheckpoint();
  }

  /**
   * Refuses a read whose columns have been renamed, dropped or filled between its planning and this
   * snapshot.
   */
  public void requireColumns(Schema planned) {
    snapshot.requireColumns(planned);
  }

  public LookupKeys lookupKeys() {
    return snapshot.lookupKeys();
  }

  public List<Split> plan(ScanRequest request) throws IOException {
    return Split.wrap(snapshot.plan(request));
  }

  /**
   * Adds to a plan of changes the rows that they replace.
   *
   * @param inDeletes whether each delete is to have the whole row that it removes
   * @param through the instant up to which the reader has seen no row; null if it has seen all
   */
  public List<Split> withFormerRows(
      List<Split> plan, boolean inDeletes, @Nullable InstantTime through) throws IOException {
    return Split.wrap(snapshot.withFormerRows(Split.unwrap(plan), inDeletes, through));
  }
}
