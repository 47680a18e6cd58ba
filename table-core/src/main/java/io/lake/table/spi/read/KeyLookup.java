package io.lake.table.spi.read;

import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.lookup.GroupRows;
import io.lake.table.internal.lookup.RowSpool;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/**
 * Looks up rows by record key, and keeps what it has read from one snapshot to the next. Not
 * thread-safe.
 */
public final class KeyLookup implements Closeable {
  private static final long TOLERATED_GARBAGE = 64L << 20;
  private static final long FILTER_BYTES = SliceReader.MERGE_BYTES / 2;

  private final Storage storage;
  private final Schema schema;
  private final boolean uniqueKeys;
  private RowSpool spool = new RowSpool();
  private Map<FileGroupId, GroupRows> groups = Map.of();

  public KeyLookup(Storage storage, Schema schema) throws IOException {
    this.uniqueKeys = TableProperties.require(storage).tableId() != null;
    this.storage = storage;
    this.schema = schema;
  }

  /** Moves to a snapshot. If this throws, the rows must not be used again. */
  public void advanceTo(SplitPlanner table) throws IOException {
    long live = groups.values().stream().mapToLong(GroupRows::spooledBytes).sum();
    if (spool.size() > 2 * live + TOLERATED_GARBAGE) {
      spool.close();
      spool = new RowSpool();
      groups = Map.of();
    }
    Map<FileGroupId, GroupRows> next = new LinkedHashMap<>();
    long filterRoom =
        FILTER_BYTES - groups.values().stream().mapToLong(GroupRows::filterBytes).sum();
    for (ScanSplit split : table.snapshot.planForLookups()) {
      FileGroupId id = GroupRows.slice(split).group();
      GroupRows group = groups.get(id);
      if (group == null || !group.advanceTo(split)) {
        filterRoom += group == null ? 0 : group.filterBytes();
        group = new GroupRows(storage, schema, spool, split, uniqueKeys, filterRoom);
        filterRoom -= group.filterBytes();
      }
      next.put(id, group);
    }
    groups = next;
  }

  /**
   * Several rows if the key is unique no further than its partition, or Hudi's inserts repeated it.
   */
  public List<Bytes> get(Bytes key) throws IOException {
    List<Bytes> rows = new ArrayList<>(1);
    for (GroupRows group : groups.values()) {
      rows.addAll(group.get(key));
    }
    return rows;
  }

  /** Whether a failure may only mean that the snapshot has since been cleaned or rolled back. */
  public static boolean mayPass(Exception failure) {
    return failure instanceof IOException || failure instanceof DamagedFileException;
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
