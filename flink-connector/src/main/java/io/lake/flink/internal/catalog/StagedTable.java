package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.flink.internal.plan.LastStep;
import io.lake.flink.internal.sql.Replacement;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.Intent;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table that is written out of sight, to replace the one of its name.
 *
 * @param attempt tells this statement's directory from those of others
 * @param tableId the new table's id
 * @param syncs held back until the table is in its place, which is where their targets must point
 */
record StagedTable(
    TableLocation database, String name, String attempt, String tableId, SyncOptions syncs)
    implements Replacement, Serializable {
  /** These carry the table from the catalog to its factory. They are never stored. */
  private static final String ATTEMPT = "replacement.attempt";

  private static final String TABLE_ID = "replacement.table-id";

  static Map<String, String> options(String attempt, String tableId) {
    return Map.of(ATTEMPT, attempt, TABLE_ID, tableId);
  }

  /** Takes what is not for the sink out of the options. Null if they are of an ordinary table. */
  static @Nullable StagedTable extract(
      TableLocation database, String name, Map<String, String> options) {
    String attempt = options.remove(ATTEMPT);
    String tableId = options.remove(TABLE_ID);
    return attempt == null || tableId == null
        ? null
        : new StagedTable(database, name, Names.require(attempt), tableId, extractSyncs(options));
  }

  static SyncOptions extractSyncs(Map<String, String> options) {
    Map<String, String> syncs = new HashMap<>(options);
    syncs.keySet().removeIf(key -> !SyncOptions.owns(key));
    options.keySet().removeAll(syncs.keySet());
    options.putAll(SyncOptions.allOff());
    return new SyncOptions(syncs);
  }

  TableLocation location() {
    return Replacements.location(database, name, attempt);
  }

  @Override
  public TableLocation replaced() {
    return Warehouse.child(database, name);
  }

  @Override
  public LastStep swap(Intent.@Nullable Basis basis) {
    return () -> {
      new TableDirectories(database).replace(this, basis);
      try {
        syncs.syncOnce(replaced());
      } catch (IOException | LakeException e) {
        throw new LakeException(
            "Table "
                + Text.quote(replaced().path())
                + " is replaced, but syncing it failed. Run `lake sync` once this is put right: "
                + e.getMessage(),
            e);
      }
    };
  }
}
