package io.lake.sync.internal.hive;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.sync.SyncSource;
import io.lake.table.spi.sync.SyncTable;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.TException;
import org.jspecify.annotations.Nullable;

/** Makes the partitions under one name in the metastore those of the table. */
record PartitionSync(Metastore metastore, Table registered, SyncSource source) {
  private static final int BATCH = 300;

  /** The paths of a table's partitions, by their values as Hive spells them. */
  static Map<List<String>, String> pathsOf(SyncTable table) {
    Map<List<String>, String> paths = new LinkedHashMap<>();
    if (table.definition().partitionFields().isEmpty()) {
      return paths;
    }
    Function<String, List<@Nullable String>> layout = Values.partitionTexts(table.definition());
    for (String path : table.partitions()) {
      List<String> values =
          layout.apply(path).stream()
              .map(text -> text == null || text.isEmpty() ? Values.NULL_PARTITION : text)
              .toList();
      String twin = paths.put(values, path);
      if (twin != null) {
        throw new LakeException(
            "The directories "
                + Text.quote(twin)
                + " and "
                + Text.quote(path)
                + " hold the same partition, and a Hive metastore can show only one. Copy the rows to a new table.");
      }
    }
    return paths;
  }

  /**
   * Returns whether anything changed.
   *
   * @param inspect whether to check the partitions that are registered already
   */
  boolean run(Map<List<String>, String> paths, boolean inspect) throws IOException, TException {
    Map<List<String>, String> missing = new LinkedHashMap<>(paths);
    List<String> kept = new ArrayList<>();
    Set<List<String>> gone = new LinkedHashSet<>();
    for (String name : metastore.partitionNames(registered)) {
      List<String> values = valuesOf(name);
      if (missing.remove(values) != null) {
        kept.add(name);
      } else {
        gone.add(values);
      }
    }
    for (List<List<String>> batch : batches(List.copyOf(missing.keySet()))) {
      source.checkNotFenced();
      metastore.addPartitions(
          registered, batch.stream().map(values -> partition(values, paths)).toList());
    }
    boolean repaired = inspect && repair(kept, paths);
    if (!gone.isEmpty()) {
      // A job beside this command may have written and registered them since the snapshot.
      gone.removeAll(pathsOf(source.snapshot()).keySet());
    }
    for (List<String> values : gone) {
      source.checkNotFenced();
      metastore.dropPartition(registered, values);
    }
    return !missing.isEmpty() || repaired || !gone.isEmpty();
  }

  /** An earlier table in this directory may have left other paths, or another view's format. */
  private boolean repair(List<String> names, Map<List<String>, String> paths)
      throws IOException, TException {
    boolean repaired = false;
    for (List<String> batch : batches(names)) {
      List<Partition> wrong = new ArrayList<>();
      for (Partition partition : metastore.partitions(registered, batch)) {
        StorageDescriptor wanted = partition(partition.getValues(), paths).getSd();
        if (!Locations.same(wanted.getLocation(), partition.getSd().getLocation())
            || !wanted.getInputFormat().equals(partition.getSd().getInputFormat())) {
          partition.setSd(wanted);
          wrong.add(partition);
        }
      }
      if (!wrong.isEmpty()) {
        source.checkNotFenced();
        metastore.alterPartitions(registered, wrong);
        repaired = true;
      }
    }
    return repaired;
  }

  private Partition partition(List<String> values, Map<List<String>, String> paths) {
    StorageDescriptor storage = registered.getSd().deepCopy();
    storage.setLocation(storage.getLocation() + "/" + Objects.requireNonNull(paths.get(values)));
    return new Partition(
        values, registered.getDbName(), registered.getTableName(), 0, 0, storage, Map.of());
  }

  private static List<String> valuesOf(String name) {
    return Stream.of(name.split("/", -1))
        .map(segment -> Values.unescape(segment.substring(segment.indexOf('=') + 1)))
        .toList();
  }

  private static <T> List<List<T>> batches(List<T> all) {
    return IntStream.iterate(0, start -> start < all.size(), start -> start + BATCH)
        .mapToObj(start -> all.subList(start, Math.min(all.size(), start + BATCH)))
        .toList();
  }
}
