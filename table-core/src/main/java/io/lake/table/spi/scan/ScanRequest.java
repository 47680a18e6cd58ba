package io.lake.table.spi.scan;

import io.lake.LakeException;
import io.lake.table.internal.datum.ScalarValues;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What a query wants of a snapshot. Start from {@link #ALL}.
 *
 * @param readOptimized whether to read base files only
 * @param after if given, only the rows whose last change was committed by a later instant
 * @param deletes whether to report the keys that were deleted since {@code after}
 * @param partitions tests a partition's values by column, typed as {@code JavaValues} says. A
 *     partition whose path does not tell its values is always read, so filter the rows too.
 * @param exactPartitions whether to refuse such a partition instead
 * @param keys if given, only the rows with these record keys, see {@link TableSnapshot#lookupKeys}.
 *     They are ignored on a table that it refuses.
 * @param ranges hints for skipping by statistics; the caller still has to filter the rows
 * @param lanes the number of disjoint sets of keys that splits are cut into, see {@link
 *     ScanSplit#lane}. Each lane reads all the files, so ask for several only to order changes.
 */
public record ScanRequest(
    boolean readOptimized,
    @Nullable InstantTime after,
    boolean deletes,
    @Nullable Predicate<Map<String, @Nullable Object>> partitions,
    boolean exactPartitions,
    @Nullable Set<String> keys,
    List<Range> ranges,
    int lanes) {
  public static final ScanRequest ALL =
      new ScanRequest(false, null, false, null, false, null, List.of(), 1);

  public ScanRequest {
    if (readOptimized && after != null) {
      throw new LakeException(
          "A read is either read-optimized or incremental. Leave out one of the two.");
    }
    if (lanes < 1) {
      throw new IllegalArgumentException("A scan needs at least one lane: " + lanes);
    }
    ranges = List.copyOf(ranges);
    keys = keys == null ? null : Set.copyOf(keys);
  }

  public ScanRequest baseFilesOnly() {
    return new ScanRequest(true, after, deletes, partitions, exactPartitions, keys, ranges, lanes);
  }

  public ScanRequest changesAfter(InstantTime from, boolean withDeletes) {
    return new ScanRequest(
        readOptimized, from, withDeletes, partitions, exactPartitions, keys, ranges, lanes);
  }

  public ScanRequest inPartitions(Predicate<Map<String, @Nullable Object>> test) {
    return new ScanRequest(readOptimized, after, deletes, test, false, keys, ranges, lanes);
  }

  public ScanRequest onlyInPartitions(Predicate<Map<String, @Nullable Object>> test) {
    return new ScanRequest(readOptimized, after, deletes, test, true, keys, ranges, lanes);
  }

  public ScanRequest withKeys(Set<String> recordKeys) {
    return new ScanRequest(
        readOptimized, after, deletes, partitions, exactPartitions, recordKeys, ranges, lanes);
  }

  public ScanRequest skippingOutside(List<Range> wanted) {
    return new ScanRequest(
        readOptimized, after, deletes, partitions, exactPartitions, keys, wanted, lanes);
  }

  public ScanRequest inLanes(int count) {
    return new ScanRequest(
        readOptimized, after, deletes, partitions, exactPartitions, keys, ranges, count);
  }

  /**
   * A promise that the query drops the rows whose value in a column is null or outside a range. It
   * lets a reader skip parts of base files, and filters nothing else.
   *
   * @param column a record with that one column
   * @param min the least wanted value, in Avro's encoding with no union branch; null for no bound
   * @param max the greatest wanted value, likewise
   */
  public record Range(Schema column, byte @Nullable [] min, byte @Nullable [] max)
      implements Serializable {
    /** Takes inclusive bounds of the types that a row has. */
    public static Range of(Schema row, String column, @Nullable Object min, @Nullable Object max) {
      Schema.Field field = Schemas.column(row, column);
      return new Range(
          Schemas.project(row, List.of(column)),
          min == null ? null : ScalarValues.encode(field, min),
          max == null ? null : ScalarValues.encode(field, max));
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Range range
          && column.equals(range.column)
          && Arrays.equals(min, range.min)
          && Arrays.equals(max, range.max);
    }

    @Override
    public int hashCode() {
      return Objects.hash(column, Arrays.hashCode(min), Arrays.hashCode(max));
    }
  }
}
