package io.lake.cli;

import io.lake.table.LakeTable;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/** The {@code --table} option, and how to reach its storage. */
final class TableOption {
  @Option(
      names = "--table",
      required = true,
      paramLabel = "PATH",
      description = "The table's directory or URI.")
  private String path;

  @Option(
      names = "--storage",
      paramLabel = "KEY=VALUE",
      description =
          "A storage option: gcp.credentials-file, or a Hadoop setting such as hadoop.fs.s3a.endpoint.")
  private Map<String, String> settings = new LinkedHashMap<>();

  TableLocation location() {
    return new TableLocation(path, settings);
  }

  LakeTable open() throws IOException {
    return LakeTable.open(path, settings);
  }
}
