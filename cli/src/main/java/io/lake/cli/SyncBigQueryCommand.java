package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.sync.internal.bigquery.BigQuerySync;
import io.lake.sync.internal.bigquery.BigQueryTarget;
import io.lake.sync.internal.bigquery.Definition;
import io.lake.sync.internal.bigquery.Plan;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.sync.SyncSource;
import io.lake.table.spi.sync.SyncTable;
import io.lake.table.spi.sync.options.SyncOptions;
import java.io.IOException;
import java.time.Clock;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "bigquery",
    header = "Make a table queryable from BigQuery, or bring it up to date there.",
    description =
        "It works while a job is writing, and on tables that Hudi wrote. The table remembers the options, but for --replace. The dataset must exist. Credentials are those of --storage gcp.credentials-file=FILE, or else the application default ones.",
    footer = {
      "  lake sync bigquery --table gs://shop/orders --project my-project --dataset shop",
      "  lake sync bigquery --table /data/orders --project my-project --dataset shop --dry-run"
    })
final class SyncBigQueryCommand extends TableCommand {
  @Option(names = "--project", paramLabel = "ID", description = "The dataset's project.")
  private @Nullable String project;

  @Option(names = "--dataset", paramLabel = "NAME", description = "The dataset.")
  private @Nullable String dataset;

  @Option(
      names = "--location",
      paramLabel = "PLACE",
      description = "Where the dataset must be, such as US.")
  private @Nullable String location;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The name in BigQuery; by default the table's own.")
  private @Nullable String name;

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      description =
          "fresh (the default): every committed change. manifest: a table of the base files. view: the same rows through Hudi's classic view.")
  private @Nullable String mode;

  @Option(
      names = "--connection",
      paramLabel = "ID",
      description = "A BigLake connection, as project.location.name.")
  private @Nullable String connection;

  @Option(
      names = "--require-partition-filter",
      description = "Make BigQuery refuse queries of every partition.")
  private @Nullable Boolean requirePartitionFilter;

  @Option(
      names = "--billing-project",
      paramLabel = "ID",
      description = "The project that runs the DDL.")
  private @Nullable String billingProject;

  @Option(names = "--replace", description = "Replace a table or view that Lake did not make.")
  private boolean replace;

  @Option(
      names = "--grace",
      paramLabel = "TIME",
      description = "How long files stay for running queries; by default 1h.")
  private @Nullable String grace;

  @Option(
      names = "--endpoint",
      paramLabel = "URL",
      description = "Another address for BigQuery's API.")
  private @Nullable String endpoint;

  @Option(names = "--dry-run", description = "Print the SQL and the manifest, and change nothing.")
  private boolean dryRun;

  @Override
  void run(Console console) throws IOException {
    TableLocation where = tableLocation();
    SyncSource source = SyncOptions.reading(where.open(), Clock.systemUTC());
    SyncTable snapshot = source.snapshot();
    CommandSync command = new CommandSync(where, "bigquery", given());
    Map<String, String> options =
        BigQueryTarget.withPublishedMode(
            source, snapshot.definition(), command.options().requests().get(0).options());
    if (dryRun) {
      print(BigQueryTarget.plan(where, snapshot, options), where, console);
      warnOfLogs(snapshot, options, console);
      return;
    }
    BigQueryTarget target = new BigQueryTarget();
    target.check(where, snapshot.definition(), options);
    try (BigQuerySync sync = target.open(where, options)) {
      BigQuerySync.Outcome outcome =
          SyncOptions.reported(where, target.name(), () -> sync.publish(source));
      outcome.plan().notes().forEach(console::message);
      console.message(
          outcome.plan().queriedAs()
              + " is up to date"
              + (outcome.statements() == 0
                  ? ", with no DDL."
                  : ", after " + Text.count(outcome.statements(), "statement") + "."));
    }
    Map<String, String> used = given();
    // So that jobs keep a mode that was taken from BigQuery.
    used.computeIfAbsent("sync.bigquery.mode", key -> options.get("mode"));
    new CommandSync(where, "bigquery", used).remember(console);
    warnOfLogs(snapshot, options, console);
  }

  private static void warnOfLogs(SyncTable snapshot, Map<String, String> options, Console console) {
    if (!snapshot.groupsWithLogs().isEmpty()
        && !options.getOrDefault("mode", "fresh").equalsIgnoreCase("fresh")) {
      console.message(
          "The table has changes in logs, which this mode does not show. Give --mode fresh, or compact the table and sync again.");
    }
  }

  /** The manifest is in comments, so that the whole output is a script. */
  private static void print(Plan plan, TableLocation where, Console console) throws IOException {
    for (Definition definition : plan.definitions()) {
      console.result((definition.sql() + ";\n\n").lines().toList());
    }
    console.result("-- Manifest " + where.path() + "/" + plan.manifest().path());
    console.result(plan.manifest().text().lines().map(line -> "-- " + line).toList());
    plan.notes().forEach(console::message);
  }

  private Map<String, String> given() {
    return new CommandSync.Flags("bigquery")
        .with("project", project)
        .with("dataset", dataset)
        .with("location", location)
        .with("table", name)
        .with("mode", mode)
        .with("connection", connection)
        .with("require-partition-filter", Objects.toString(requirePartitionFilter, null))
        .with("billing-project", billingProject)
        .with("replace", replace ? "true" : null)
        .with("grace", grace)
        .with("endpoint", endpoint)
        .toOptions();
  }
}
