package io.lake.table.internal.merge;

import io.lake.table.internal.parquet.RowGroupFilter;
import io.lake.table.spi.data.Bytes;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The part of a slice that a query needs.
 *
 * @param keys the record keys to return; null for all
 * @param lookups all keys that can pass that test, if they are few enough to list
 * @param statistics hints at base rows that the query will drop; it may still get some of them
 */
public record Selection(
    @Nullable Predicate<Bytes> keys,
    @Nullable List<Bytes> lookups,
    List<RowGroupFilter> statistics) {
  public static final Selection ALL = new Selection(null, null, List.of());

  boolean wants(Bytes key) {
    return keys == null || keys.test(key);
  }
}
