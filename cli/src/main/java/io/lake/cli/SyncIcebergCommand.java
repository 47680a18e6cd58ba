package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.sync.internal.iceberg.IcebergSync;
import io.lake.sync.internal.iceberg.IcebergTarget;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.sync.SyncSource;
import io.lake.table.spi.sync.options.SyncOptions;
import java.io.IOException;
import java.time.Clock;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "iceberg",
    header = "Give a table an Iceberg view, or bring it up to date.",
    description =
        "Spark, Trino, PyIceberg and other readers of Iceberg then see every committed change. It prints the path of the view's metadata file. It works while a job is writing, and on tables that Hudi wrote. The table remembers the options, so later jobs and commands keep the view current.",
    footer = {
      "  lake sync iceberg --table /data/orders",
      "  lake sync iceberg --table s3a://shop/orders --uri https://catalog/api --database shop"
    })
final class SyncIcebergCommand extends TableCommand {
  @Option(
      names = "--uri",
      paramLabel = "URI",
      description =
          "A catalog to name the view in: a REST catalog's https://..., or a Hive metastore's thrift://host:port.")
  private @Nullable String uri;

  @Option(
      names = "--warehouse",
      paramLabel = "NAME",
      description = "The REST catalog's warehouse, if it has several.")
  private @Nullable String warehouse;

  @Option(
      names = "--database",
      paramLabel = "NAME",
      description = "The database or namespace, which is created if need be. Default: default.")
  private @Nullable String database;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description =
          "The name in the catalog. Default: the table's own, with _iceberg after it in a Hive metastore.")
  private @Nullable String name;

  @Option(
      names = "--grace",
      paramLabel = "TIME",
      description = "How long a replaced snapshot stays readable; by default 1h.")
  private @Nullable String grace;

  @Override
  void run(Console console) throws IOException {
    Map<String, String> given =
        new CommandSync.Flags("iceberg")
            .with("uri", uri)
            .with("warehouse", warehouse)
            .with("database", database)
            .with("table", name)
            .with("grace", grace)
            .toOptions();
    TableLocation where = tableLocation();
    SyncSource source = SyncOptions.reading(where.open(), Clock.systemUTC());
    CommandSync command = new CommandSync(where, "iceberg", given);
    Map<String, String> options = command.options().requests().get(0).options();
    IcebergTarget target = new IcebergTarget();
    target.check(where, source.snapshot().definition(), options);
    String metadata;
    try (IcebergSync sync = target.open(where, options)) {
      metadata = SyncOptions.reported(where, target.name(), () -> sync.publish(source));
    }
    command.remember(console);
    console.message("The Iceberg view is up to date. Its metadata file is:");
    console.result(where.path() + "/" + metadata);
  }
}
