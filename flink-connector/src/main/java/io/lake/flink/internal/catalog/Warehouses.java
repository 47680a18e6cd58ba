package io.lake.flink.internal.catalog;

import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;

/** A catalog's directories, for the jobs and commands that work on many of its tables. */
public final class Warehouses {
  private Warehouses() {}

  /** The place of a database's table. Refuses a name that cannot be a directory. */
  public static TableLocation locationOf(TableLocation warehouse, List<String> names) {
    return Warehouse.child(warehouse, pathOf(names));
  }

  /** The same within the warehouse. */
  public static String pathOf(List<String> names) {
    return names.stream().map(Names::require).collect(Collectors.joining("/"));
  }

  /** Renames a table as {@code ALTER TABLE ... RENAME TO} does. */
  public static void rename(TableLocation warehouse, String database, String from, String to)
      throws IOException {
    new TableDirectories(locationOf(warehouse, List.of(database))).rename(from, to);
  }
}
