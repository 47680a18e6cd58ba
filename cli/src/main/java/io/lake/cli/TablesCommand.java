package io.lake.cli;

import static java.util.Objects.requireNonNullElse;

import io.lake.LakeException;
import io.lake.table.LakeTable;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.status.TableStatus;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Option;

/** A command that looks at one table, or at all of a warehouse. */
abstract class TablesCommand extends Subcommand {
  static final class Place {
    @Option(names = "--table", paramLabel = "PATH", description = "The table's directory or URI.")
    private @Nullable String table;

    @Option(
        names = "--warehouse",
        paramLabel = "PATH",
        description = "A directory of tables, or of databases that hold tables.")
    private @Nullable String warehouse;
  }

  @ArgGroup(multiplicity = "1")
  private Place place = new Place();

  @Option(names = "--storage", paramLabel = "KEY=VALUE", description = TableCommand.STORAGE)
  private Map<String, String> settings = new LinkedHashMap<>();

  boolean isWarehouse() {
    return place.table == null;
  }

  /** The tables as they are now, by name. */
  Map<String, TableLocation> tables() throws IOException {
    TableLocation location =
        new TableLocation(
            requireNonNullElse(place.table, String.valueOf(place.warehouse)), settings);
    if (!isWarehouse()) {
      LakeTable unused = LakeTable.open(location.path(), settings);
      return Map.of(location.name(), location);
    }
    Map<String, TableLocation> tables = TableStatus.tablesIn(location);
    if (tables.isEmpty()) {
      throw new LakeException(
          "There is no table in "
              + Text.quote(location.path())
              + " or its directories. If it is a table itself, give it as --table.");
    }
    return tables;
  }
}
