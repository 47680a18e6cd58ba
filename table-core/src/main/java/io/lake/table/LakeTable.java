package io.lake.table;

import io.lake.LakeException;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.SettledPast;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * A table that Lake or Apache Hudi wrote. Instances are thread-safe and hold nothing open.
 *
 * <pre>{@code
 * Snapshot snapshot = LakeTable.open("/data/orders").snapshot();
 * try (Stream<Row> rows = snapshot.scan().columns("id", "total").rows()) {
 *   rows.forEach(row -> System.out.println(row.get("total")));
 * }
 * }</pre>
 */
public final class LakeTable {
  private final Storage storage;

  private final TableLocation location;
  private final SyncOptions syncs;

  private LakeTable(Storage storage, TableLocation location, SyncOptions syncs) {
    this.storage = storage;
    this.location = location;
    this.syncs = syncs;
  }

  /**
   * Opens the table at a local path or a URI.
   *
   * @throws LakeException if there is no table
   */
  public static LakeTable open(String path) throws IOException {
    return open(path, Map.of());
  }

  /**
   * Opens a table with storage options, {@code hadoop.*} and {@code gcp.credentials-file}, and with
   * any {@code sync.*} options that its maintenance is to prefer to the table's.
   */
  public static LakeTable open(String path, Map<String, String> options) throws IOException {
    SyncOptions syncs = new SyncOptions(options);
    Map<String, String> storageSettings = new HashMap<>(options);
    storageSettings.keySet().removeIf(SyncOptions::owns);
    TableLocation location = new TableLocation(path, storageSettings);
    Storage storage = location.open();
    TableProperties.require(storage);
    return new LakeTable(storage, location, syncs);
  }

  /** The table as it is now. */
  public Snapshot snapshot() throws IOException {
    return new Snapshot(TableSnapshot.latest(storage));
  }

  /**
   * The table as it was at an instant ({@code 20260131120000000}) or a time ({@code 2026-01-31
   * 12:00:00}, in UTC for a table that Lake wrote, or with an offset).
   *
   * @throws LakeException if that point has been cleaned or rolled back, or if a commit could still
   *     appear before it. This waits up to 30 s for a running job to settle it.
   */
  public Snapshot snapshotAsOf(String point) throws IOException {
    return new Snapshot(SettledPast.asOf(storage, point));
  }

  /** Like {@link #snapshotAsOf(String)}. */
  public Snapshot snapshotAsOf(Instant time) throws IOException {
    return snapshotAsOf(time.toString());
  }

  /** The table's rows as they are at the first poll, and then the changes of each later commit. */
  public ChangeFeed follow() throws IOException {
    return new ChangeFeed(storage, null);
  }

  /** The changes of each commit after a point, written as for {@link #snapshotAsOf(String)}. */
  public ChangeFeed followAfter(String point) throws IOException {
    return new ChangeFeed(storage, point);
  }

  /**
   * The retained versions of one key's row, oldest first: one for each commit that changed it, and
   * a {@link Row#deleted} one for each that removed it. Each has the columns of its time.
   *
   * @param key as for {@link Scan#keys}
   */
  public List<Row> history(List<?> key) throws IOException {
    return new KeyHistory(storage, key).read();
  }

  /** The tools to compact, clean, erase, save, restore and verify this table. */
  public TableMaintenance maintenance() {
    return new TableMaintenance(storage, location, syncs, false);
  }

  /** The actions that are not archived yet, oldest first. */
  public List<TimelineEntry> timeline() throws IOException {
    String directory = TableProperties.require(storage).timelineDirectory();
    return Timeline.load(storage, directory).instants().stream()
        .map(
            instant ->
                new TimelineEntry(
                    instant.time().text(),
                    instant.action().word(),
                    instant.state().name().toLowerCase(Locale.ROOT),
                    Optional.ofNullable(instant.completion()).map(InstantTime::text)))
        .toList();
  }
}
