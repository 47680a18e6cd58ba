package io.lake.replicate.model;

import io.lake.flink.internal.catalog.Warehouses;
import io.lake.table.spi.location.TableLocation;
import java.io.Serializable;
import java.util.List;

/** A source table's name. In MySQL, the schema is the database. */
public record TableName(String schema, String table) implements Serializable {
  /** Reads a {@link #path}. */
  public static TableName ofPath(String path) {
    int slash = path.indexOf('/');
    return new TableName(path.substring(0, slash), path.substring(slash + 1));
  }

  /** The replica's place in the warehouse. Refuses a name that cannot be a directory. */
  public String path() {
    return Warehouses.pathOf(List.of(schema, table));
  }

  public TableLocation in(TableLocation warehouse) {
    return Warehouses.locationOf(warehouse, List.of(schema, table));
  }

  @Override
  public String toString() {
    return schema + "." + table;
  }
}
