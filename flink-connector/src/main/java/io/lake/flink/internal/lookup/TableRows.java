package io.lake.flink.internal.lookup;

import io.lake.table.internal.datum.Bytes;
import io.lake.table.internal.layout.FileGroupId;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/** A table's rows by record key, carried from one snapshot to the next. For one thread. */
final class TableRows implements Closeable {
  private static final long TOLERATED_GARBAGE = 64L << 20;
  private static final long FILTER_BYTES = GroupRows.mergeMemory() / 2;

  private final Storage storage;
  private final Schema schema;
  private final boolean uniqueKeys;
  private RowSpool spool = new RowSpool();
  private Map<FileGroupId, GroupRows> groups = Map.of();

  TableRows(Storage storage, Schema schema, boolean uniqueKeys) throws IOException {
    this.uniqueKeys = uniqueKeys;
    this.storage = storage;
    this.schema = schema;
  }

  /** Takes the plan of a whole snapshot. If this throws, the rows must not be used again. */
  void advanceTo(List<ScanSplit> plan) throws IOException {
    long live = groups.values().stream().mapToLong(GroupRows::spooledBytes).sum();
    if (spool.size() > 2 * live + TOLERATED_GARBAGE) {
      spool.close();
      spool = new RowSpool();
      groups = Map.of();
    }
    Map<FileGroupId, GroupRows> next = new LinkedHashMap<>();
    long filterRoom =
        FILTER_BYTES - groups.values().stream().mapToLong(GroupRows::filterBytes).sum();
    for (ScanSplit split : plan) {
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
  List<Bytes> get(Bytes key) throws IOException {
    List<Bytes> rows = new ArrayList<>(1);
    for (GroupRows group : groups.values()) {
      rows.addAll(group.get(key));
    }
    return rows;
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
