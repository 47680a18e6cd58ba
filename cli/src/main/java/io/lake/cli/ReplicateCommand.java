package io.lake.cli;

import io.lake.LakeException;
import io.lake.cli.flink.EmbeddedFlink;
import io.lake.cli.output.Console;
import io.lake.replicate.Replication;
import io.lake.replicate.database.Address;
import io.lake.replicate.model.Selection;
import io.lake.replicate.source.Origin;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.table.PropertyFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "replicate",
    header = "Keep a warehouse equal to a PostgreSQL or MySQL database.",
    description = {
      "Copies each table to WAREHOUSE/SCHEMA/TABLE, and then follows the database's log. The same command goes on after any stop.",
      "A pattern is TABLE or SCHEMA.TABLE, with .COLUMN where one is meant. A * matches any text."
    },
    footer = {"  lake replicate --source postgres://user@host:5432/shop --warehouse /data/shop"})
final class ReplicateCommand extends Subcommand {
  @Option(
      names = "--source",
      required = true,
      paramLabel = "URL",
      description =
          "postgres://USER@HOST:PORT/DATABASE or mysql://..., with ?sslmode=MODE&sslrootcert=FILE for TLS.")
  private String source;

  @Option(
      names = "--password-file",
      paramLabel = "FILE",
      description = "A file with the password. Without it, LAKE_SOURCE_PASSWORD has that.")
  private @Nullable Path passwordFile;

  @Option(
      names = "--warehouse",
      required = true,
      paramLabel = "PATH",
      description = "The directory or URI for the tables.")
  private String warehouse;

  @Option(
      names = "--commit-interval",
      paramLabel = "TIME",
      description = "How often changes become visible. The default is 10s.")
  private @Nullable String interval;

  @Option(
      names = "--tables",
      split = ",",
      paramLabel = "PATTERN",
      description = "The tables to replicate. The default is all.")
  private List<String> tables = new ArrayList<>();

  @Option(
      names = "--exclude-tables",
      split = ",",
      paramLabel = "PATTERN",
      description = "Tables to leave out.")
  private List<String> excludedTables = new ArrayList<>();

  @Option(
      names = "--exclude-columns",
      split = ",",
      paramLabel = "PATTERN",
      description = "Columns to leave out.")
  private List<String> excludedColumns = new ArrayList<>();

  @Option(
      names = "--as-text",
      split = ",",
      paramLabel = "PATTERN",
      description = "Columns to store as the database's text of them.")
  private List<String> textColumns = new ArrayList<>();

  @Option(
      names = "--partition",
      paramLabel = "PATTERN=COLS",
      description = "The columns to partition tables by.")
  private Map<String, String> partitions = new LinkedHashMap<>();

  @Option(
      names = "--resnapshot",
      split = ",",
      paramLabel = "PATTERN",
      description = "Tables to copy again, such as one that has stopped.")
  private List<String> again = new ArrayList<>();

  @Option(
      names = "--sync",
      paramLabel = "KEY=VALUE",
      description =
          "A sync option without its 'sync.'. In a value, {schema} and {table} stand for the names.")
  private Map<String, String> syncs = new LinkedHashMap<>();

  @Option(
      names = {"--option", "--storage"},
      paramLabel = "KEY=VALUE",
      description =
          "An option of the tables or their storage as in SQL, or a setting of Flink after 'flink.'.")
  private Map<String, String> options = new LinkedHashMap<>();

  static final class Mode {
    @Option(names = "--once", description = "Catch up with the database, and end.")
    private boolean once;

    @Option(names = "--verify", description = "Only compare each table with the database.")
    private boolean verify;

    @Option(
        names = "--remove",
        description = "Only remove what replication has created in the database.")
    private boolean remove;
  }

  @ArgGroup private Mode mode = new Mode();

  @Mixin private FormatOption format;

  @Override
  void run(Console console) throws IOException {
    Map<String, String> flink = PropertyFiles.section(options, "flink.");
    options.keySet().removeIf(option -> option.startsWith("flink."));
    syncs.forEach((name, value) -> options.put("sync." + name, value));
    Replication replication =
        new Replication(
            new Origin(
                Address.parse(
                    source, passwordFile == null ? null : passwordFile.toAbsolutePath().toString()),
                new Selection(tables, excludedTables, excludedColumns, textColumns, partitions),
                TableLocation.of(warehouse).with(options),
                SourceOptions.interval(interval),
                mode.once),
            console);
    if (mode.remove) {
      replication.remove();
    } else if (mode.verify) {
      Replication.Verdict verdict = replication.verify();
      console.result(format.get(), verdict.columns(), verdict.rows());
      if (verdict.differing() > 0) {
        throw new LakeException(
            "Not equal to the database: "
                + Text.count(verdict.differing(), "table")
                + ". One that is being changed differs until the job's next commit. Copy any other again with --resnapshot.");
      }
    } else {
      try (EmbeddedFlink embedded = new EmbeddedFlink()) {
        replication.run(embedded, flink, options, again);
      }
    }
  }

  @Override
  boolean showsOwnProgress() {
    return true;
  }
}
