package io.lake.cli;

import io.lake.table.LakeTable;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/** A command that works on one table, which exists. */
abstract class TableCommand extends Subcommand {
  static final String STORAGE =
      "A storage option: gcp.credentials-file, or a Hadoop setting such as hadoop.fs.s3a.endpoint.";

  @Option(
      names = "--table",
      required = true,
      paramLabel = "PATH",
      description = "The table's directory or URI.")
  private String path;

  @Option(names = "--storage", paramLabel = "KEY=VALUE", description = STORAGE)
  private Map<String, String> settings = new LinkedHashMap<>();

  TableLocation tableLocation() {
    return new TableLocation(path, settings);
  }

  LakeTable openTable() throws IOException {
    return LakeTable.open(path, settings);
  }
}
