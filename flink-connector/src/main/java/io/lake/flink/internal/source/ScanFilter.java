package io.lake.flink.internal.source;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.scan.LookupKeys;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The part of a table that a query wants.
 *
 * @param exact whether nothing tests the rows afterwards, so that no other partition may be read
 * @param keys the wanted record keys; null for all
 * @param ranges hints for skipping by statistics
 */
public record ScanFilter(
    PartitionFilter partitions,
    boolean exact,
    @Nullable Set<String> keys,
    List<ScanRequest.Range> ranges)
    implements Serializable {
  public static final ScanFilter ALL = new ScanFilter(PartitionFilter.ALL, false, null, List.of());

  /**
   * Just these partitions and keys. Refuses a value that its column cannot hold.
   *
   * @param partitions the wanted values of some partition columns
   */
  public static ScanFilter exactly(
      ScanSettings scan, Map<String, List<?>> partitions, @Nullable List<List<?>> keys) {
    List<PartitionFilter> tests = new ArrayList<>();
    partitions.forEach((column, values) -> tests.add(oneOf(scan.table(), column, values)));
    return new ScanFilter(
        PartitionFilter.allOf(tests),
        !tests.isEmpty(),
        keys == null ? null : recordKeys(scan, keys),
        List.of());
  }

  public ScanRequest request() {
    ScanRequest request = ScanRequest.ALL.skippingOutside(ranges);
    request =
        exact
            ? request.onlyInPartitions(partitions::mayMatch)
            : request.inPartitions(partitions::mayMatch);
    return keys == null ? request : request.withKeys(keys);
  }

  private static PartitionFilter oneOf(TableDefinition table, String name, List<?> values) {
    if (!table.partitionFields().contains(name)) {
      throw new LakeException(
          "The table is partitioned by "
              + table.partitionFields()
              + ", not by "
              + Text.quote(name)
              + ". Name a partition column, or filter the rows.");
    }
    Schema row = table.schema();
    Set<String> wanted =
        values.stream().map(value -> encoded(row, name, value)).collect(Collectors.toSet());
    return partition -> wanted.contains(encoded(row, name, partition.get(name)));
  }

  /** The same for equal values, such as an int and a long. */
  private static String encoded(Schema row, String column, @Nullable Object value) {
    Schema.Field field = Schemas.column(row, column);
    return value == null
        ? "null"
        : Arrays.toString(Values.encode(field, Values.coerce(field, value)));
  }

  private static Set<String> recordKeys(ScanSettings scan, List<List<?>> keys) {
    try {
      LookupKeys lookups = SplitPlanner.latest(scan.location().open()).lookupKeys();
      return keys.stream().map(lookups::recordKey).collect(Collectors.toSet());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
