package io.lake.table.internal.sync;

import io.lake.table.internal.layout.TableDefinition;
import io.lake.table.internal.storage.TableLocation;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;

/** A kind of system that tables are published to. Found by {@link ServiceLoader}. */
public interface SyncTarget {
  /** The word in its options' prefix, {@code sync.<name>.}. */
  String name();

  List<SyncOption> options();

  /** Hudi's keys that are accepted and have no effect, in full. */
  Set<String> ignoredKeys();

  /**
   * Refuses options and tables that cannot work. It contacts nothing.
   *
   * @param options by {@link SyncOption#key}, with aliases resolved
   */
  void check(TableLocation location, TableDefinition table, Map<String, String> options);

  /**
   * Refuses options that must not be taken from a table's files, which any of its writers can
   * change.
   */
  default void checkInherited(Map<String, String> options) {}

  /** Makes a sync with options that {@link #check} has passed. If it fails, it is tried again. */
  TableSync open(TableLocation location, Map<String, String> options) throws IOException;
}
