package io.lake.table.internal.scan;

import io.lake.table.internal.merge.MergeRules;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A unit of reading, complete in itself. It always yields the same rows in the same order, so a
 * reader resumes by skipping those that it has passed on. {@link SplitCodec} stores it.
 *
 * @param groups one group; with deletes, all changed groups that a key can move between
 * @param after if given, only rows with a later commit time
 * @param deletes null if deletes are not reported
 * @param keys if given, only these record keys
 * @param keyColumn if given, {@code keys} are values of this string column, which record keys may
 *     or may not name
 * @param lane a key has the same lane in every plan with the same number of lanes, so one reader
 *     for each lane sees all changes of its keys in order
 * @param former if given, some rows are also read as they were before the changes
 * @param spelling if given, another writer may have spelled record keys in its own way. Keys are
 *     then spelled anew from their columns, as this table would.
 * @param order if given, a reader should sort the rows of all {@link #parts} by these columns, or
 *     with none by their commit time
 */
public record ScanSplit(
    List<GroupRead> groups,
    MergeRules rules,
    @Nullable InstantTime after,
    @Nullable Deletes deletes,
    @Nullable Set<String> keys,
    @Nullable String keyColumn,
    List<ScanRequest.Range> ranges,
    int lane,
    int lanes,
    @Nullable Former former,
    @Nullable TableDefinition spelling,
    @Nullable List<String> order)
    implements Serializable {

  /**
   * What it takes to turn a deleted key back into columns.
   *
   * @param namedKey whether a key of one column may be spelled {@code column:value}
   * @param time the commit time of deletes that have none of their own
   */
  public record Deletes(TableDefinition table, boolean namedKey, InstantTime time)
      implements Serializable {}

  /**
   * Which of the rows that the changes replace are wanted.
   *
   * @param groups the changed groups as they were before
   * @param inDeletes whether a delete holds the whole row that it deletes
   * @param through if given, replaced rows that were committed up to this time come first, as rows
   */
  public record Former(List<GroupRead> groups, boolean inDeletes, @Nullable InstantTime through)
      implements Serializable {}

  public ScanSplit {
    groups = List.copyOf(groups);
    ranges = List.copyOf(ranges);
    keys = keys == null ? null : Set.copyOf(keys);
  }

  /** Makes one of several splits of a plan, which keep the same keys, for the reader of a lane. */
  public static ScanSplit join(List<ScanSplit> splits, int lane, @Nullable List<String> order) {
    ScanSplit first = splits.get(0);
    return first.with(
        splits.stream().flatMap(split -> split.groups.stream()).toList(), lane, null, order);
  }

  /** Undoes {@link #join}, since deletes have to be found for each scope of keys on its own. */
  public List<ScanSplit> parts() {
    if (deletes == null) {
      return groups.stream().map(group -> with(List.of(group), lane, null, null)).toList();
    }
    Map<String, List<GroupRead>> earlier =
        byScope(deletes.table(), former == null ? List.of() : former.groups());
    List<ScanSplit> parts = new ArrayList<>();
    for (Map.Entry<String, List<GroupRead>> scope : byScope(deletes.table(), groups).entrySet()) {
      List<GroupRead> before = earlier.getOrDefault(scope.getKey(), List.of());
      Former rows =
          former == null ? null : new Former(before, former.inDeletes(), former.through());
      parts.add(with(scope.getValue(), lane, rows, null));
    }
    return parts;
  }

  /** The sets of groups that a key can move between. */
  static Map<String, List<GroupRead>> byScope(TableDefinition table, List<GroupRead> groups) {
    boolean global = table.indexScope() == TableDefinition.IndexScope.GLOBAL;
    return groups.stream()
        .collect(
            Collectors.groupingBy(
                read -> global ? "" : read.slice().group().partition(),
                TreeMap::new,
                Collectors.toList()));
  }

  ScanSplit withFormer(@Nullable Former rows) {
    return with(groups, lane, rows, order);
  }

  private ScanSplit with(
      List<GroupRead> reads, int inLane, @Nullable Former rows, @Nullable List<String> sortedBy) {
    return new ScanSplit(
        reads, rules, after, deletes, keys, keyColumn, ranges, inLane, lanes, rows, spelling,
        sortedBy);
  }

  /** The size of the files that hold the rows. */
  public long bytes() {
    return groups.stream()
        .mapToLong(read -> read.slice().baseBytes() + read.slice().logBytes())
        .sum();
  }
}
