package io.lake.flink.internal.sql;

import io.lake.LakeException;
import io.lake.flink.internal.source.PartitionFilter;
import io.lake.flink.internal.source.ScanFilter;
import io.lake.table.spi.scan.LookupKeys;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.table.TableDefinition;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.jspecify.annotations.Nullable;

/**
 * What a scan may skip, given a query's conditions. The planner must still test every row.
 *
 * @param used the conditions that the filter comes from
 */
record Pushdown(ScanFilter filter, List<ResolvedExpression> used) {
  /** Every split carries the keys, and tries each against its Bloom filter. */
  private static final int MOST_KEYS = 4096;

  static Pushdown of(TableDefinition table, List<ResolvedExpression> conditions) {
    PartitionFilters translator = new PartitionFilters(table.partitionFields());
    ColumnDomains columns = new ColumnDomains(table.schema());
    List<PartitionFilter> partitions = new ArrayList<>();
    List<ResolvedExpression> used = new ArrayList<>();
    for (ResolvedExpression condition : conditions) {
      Optional<PartitionFilter> filter = translator.of(condition);
      filter.ifPresent(partitions::add);
      if (filter.isPresent() || !columns.of(condition).isEmpty()) {
        used.add(condition);
      }
    }
    Map<String, Domain> domains = columns.ofAll(used);
    List<ScanRequest.Range> ranges = new ArrayList<>();
    domains.forEach(
        (name, domain) -> {
          // Hudi takes a partition column's value from the path, whatever the file holds.
          if (!table.partitionFields().contains(name)) {
            ranges.add(
                ScanRequest.Range.of(
                    table.schema(), name, valueOf(domain.min()), valueOf(domain.max())));
          }
        });
    return new Pushdown(
        new ScanFilter(PartitionFilter.allOf(partitions), false, keys(table, domains), ranges),
        used);
  }

  /** Null unless the conditions list the values of every key column. */
  private static @Nullable Set<String> keys(TableDefinition table, Map<String, Domain> domains) {
    List<List<Object>> keys = List.of(List.of());
    for (String column : table.keyFields()) {
      Domain domain = domains.get(column);
      Set<Constant> values = domain == null ? null : domain.values();
      if (values == null
          || (long) keys.size() * values.size() > MOST_KEYS
          || !values.stream().allMatch(Pushdown::hasOneSpelling)) {
        return null;
      }
      List<List<Object>> longer = new ArrayList<>();
      for (List<Object> start : keys) {
        for (Constant last : values) {
          longer.add(Stream.concat(start.stream(), Stream.of(last.value())).toList());
        }
      }
      keys = longer;
    }
    try {
      return keys.stream().map(new LookupKeys(table)::recordKey).collect(Collectors.toSet());
    } catch (LakeException hasNoRecordKey) {
      return null;
    }
  }

  /** How Hudi spells other types in a record key depends on its release and its settings. */
  private static boolean hasOneSpelling(Constant constant) {
    Object value = constant.value();
    return value instanceof String || value instanceof Long || value instanceof LocalDate;
  }

  private static @Nullable Object valueOf(@Nullable Constant bound) {
    return bound == null ? null : bound.value();
  }
}
