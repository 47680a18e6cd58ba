package io.lake.table.internal.owner;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.PropertyFiles;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/**
 * The sign of life of a job that keeps a whole warehouse current, and holds only the tables that
 * have changes. It is a file in the warehouse.
 *
 * @param renewedAt in epoch milliseconds, like the time at which it lapses
 */
public record Keeper(String name, long renewedAt, long lapsesAt) {
  private static final String PATH = ".lake/keeper.properties";

  public static Optional<Keeper> read(Storage warehouse) throws IOException {
    Map<String, String> values = PropertyFiles.read(warehouse, PATH);
    return values.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Keeper(
                values.getOrDefault("name", ""),
                Long.parseLong(values.getOrDefault("renewed", "0")),
                Long.parseLong(values.getOrDefault("lapses", "0"))));
  }

  public void write(Storage warehouse) throws IOException {
    warehouse.replace(
        PATH,
        PropertyFiles.encode(
            Map.of(
                "name",
                name,
                "renewed",
                Long.toString(renewedAt),
                "lapses",
                Long.toString(lapsesAt))));
  }

  public static void remove(Storage warehouse) throws IOException {
    warehouse.delete(PATH);
  }
}
