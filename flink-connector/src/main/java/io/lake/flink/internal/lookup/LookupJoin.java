package io.lake.flink.internal.lookup;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.ReadView;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.connector.source.InputFormatProvider;
import org.apache.flink.table.connector.source.LookupTableSource.LookupRuntimeProvider;
import org.apache.flink.table.connector.source.lookup.FullCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.LookupFunctionProvider;
import org.apache.flink.table.connector.source.lookup.LookupOptions;
import org.apache.flink.table.connector.source.lookup.PartialCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.cache.DefaultLookupCache;
import org.apache.flink.table.connector.source.lookup.cache.trigger.PeriodicCacheReloadTrigger;
import org.apache.flink.table.connector.source.lookup.cache.trigger.TimedCacheReloadTrigger;
import org.apache.flink.table.types.logical.RowType;

/**
 * Chooses how a table answers a lookup join. It applies no filter: those stay with the planner.
 *
 * @param type the columns to return, by name
 */
public record LookupJoin(TableLocation location, TableDefinition table, RowType type)
    implements Serializable {
  /** The keys are paths into the type, as the planner gives them. */
  public LookupRuntimeProvider provider(ReadableConfig options, int[][] keys) {
    // Flink takes two look-ups of a table that differ only in their hints for one, and a hint
    // cannot be told from an option of the DDL.
    if (options.getOptional(LakeOptions.READ_FROM).isPresent()
        || options.getOptional(LakeOptions.READ_AS_OF).isPresent()
        || options.get(LakeOptions.READ_VIEW) == ReadView.READ_OPTIMIZED) {
      throw new LakeException(
          "A lookup join reads the latest snapshot of "
              + Text.quote(location.path())
              + ". Leave out 'read.from', 'read.as-of' and 'read.view', or use a regular join.");
    }

    return switch (options.get(LookupOptions.CACHE_TYPE)) {
      case NONE -> LookupFunctionProvider.of(function(options, keys));
      case PARTIAL ->
          PartialCachingLookupProvider.of(
              function(options, keys), DefaultLookupCache.fromConfig(options));
      case FULL ->
          FullCachingLookupProvider.of(
              InputFormatProvider.of(new WholeTableFormat(this)),
              options.get(LookupOptions.FULL_CACHE_RELOAD_STRATEGY)
                      == LookupOptions.ReloadStrategy.TIMED
                  ? TimedCacheReloadTrigger.fromConfig(options)
                  : PeriodicCacheReloadTrigger.fromConfig(options));
    };
  }

  Schema readSchema() {
    return Schemas.project(table.schema(), type.getFieldNames());
  }

  SplitPlanner snapshot(Storage storage) throws IOException {
    SplitPlanner latest = SplitPlanner.latest(storage);
    if (!latest.definition().keyFields().equals(table.keyFields())) {
      throw new LakeException(
          "Table "
              + Text.quote(location.path())
              + " has been replaced by one with another key. Run the query again.");
    }
    latest.requireColumns(readSchema());
    return latest;
  }

  private KeyLookupFunction function(ReadableConfig options, int[][] keys) {
    int[] columns = Stream.of(keys).mapToInt(path -> path[0]).toArray();
    List<String> names = IntStream.of(columns).mapToObj(type.getFieldNames()::get).toList();
    if (table.isAppendOnly()) {
      throw new LakeException(
          "Table "
              + Text.quote(location.path())
              + " has no key to look rows up by. Set 'lookup.cache' = 'FULL'.");
    }
    if (!names.containsAll(table.keyFields())) {
      throw new LakeException(
          "A lookup join on table "
              + Text.quote(location.path())
              + " needs an equality on each column of its key "
              + table.keyFields()
              + ", but has them on "
              + names
              + ". Join on the key, or set 'lookup.cache' = 'FULL'.");
    }
    for (int i = 0; i < columns.length; i++) {
      if (!type.getTypeAt(columns[i]).getChildren().isEmpty()) {
        throw new LakeException(
            "A lookup join cannot compare the nested column "
                + Text.quote(names.get(i))
                + ". Use a regular join.");
      }
    }
    return new KeyLookupFunction(
        this,
        columns,
        options.get(LakeOptions.LOOKUP_REFRESH_INTERVAL),
        options.get(LookupOptions.MAX_RETRIES));
  }
}
