package io.lake.replicate;

import io.lake.LakeException;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.sink.OperatorFactory;
import io.lake.flink.internal.sink.SinkSettings;
import io.lake.flink.internal.tables.TableSet;
import io.lake.ingest.Environments;
import io.lake.ingest.FlinkFailures;
import io.lake.ingest.Reporter;
import io.lake.replicate.database.Address;
import io.lake.replicate.database.Database;
import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.Message;
import io.lake.replicate.model.Selection;
import io.lake.replicate.model.ShapeChange;
import io.lake.replicate.model.Standing;
import io.lake.replicate.model.TableName;
import io.lake.replicate.sink.ReplicaOperator;
import io.lake.replicate.sink.ReplicaSettings;
import io.lake.replicate.source.DatabaseSource;
import io.lake.replicate.source.Origin;
import io.lake.replicate.source.Progress;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.status.TableStatus;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.jspecify.annotations.Nullable;

/** One run of {@code replicate}. */
public final class Replication {
  private static final long POLL_MILLIS = 250;
  private static final Duration LONGEST_COMMIT = Duration.ofDays(7);

  /** These would make a replica differ from its source. */
  private static final Pattern ALTERING_OPTION =
      Pattern.compile(
          "ordering\\.field|delete\\.field|index\\.scope|write\\.bad-rows|merge\\..*|column\\..*");

  /** The outcome of comparing every table. */
  public record Verdict(List<String> columns, List<List<@Nullable Object>> rows, long differing) {}

  private interface Step<T> {
    T run(Database database) throws SQLException, IOException;
  }

  private final Origin origin;
  private final Reporter reporter;

  public Replication(Origin origin, Reporter reporter) {
    this.origin = origin;
    this.reporter = reporter;
  }

  /**
   * Checks the database, and runs the job.
   *
   * @param again patterns of the tables that are to be copied again
   */
  public void run(
      Environments environments,
      Map<String, String> flinkSettings,
      Map<String, String> options,
      List<String> again)
      throws IOException {
    for (String option : OptionParser.parse(options, LakeOptions.WRITE).keySet()) {
      if (ALTERING_OPTION.matcher(option).matches()) {
        throw new LakeException(
            "The option "
                + Text.quote(option)
                + " would make replicas differ from the database. Leave it out.");
      }
    }
    ReplicaSettings settings = new ReplicaSettings(origin.warehouse(), origin.selection(), options);
    List<TableName> tables = connected(database -> prepare(database, settings, again));
    StreamExecutionEnvironment flink = environment(environments, flinkSettings);
    flink
        .fromSource(
            new DatabaseSource(origin),
            WatermarkStrategy.noWatermarks(),
            "Database",
            Message.ENVELOPE)
        .uid("replicate-source")
        .setParallelism(1)
        .partitionCustom(TableSet::subtaskOf, envelope -> envelope.f0)
        .transform(
            "Replicas",
            Types.VOID,
            new OperatorFactory<>(
                ReplicaOperator.class, parameters -> new ReplicaOperator(parameters, settings)))
        .uid("replicate-tables")
        .sinkTo(new DiscardingSink<>())
        .name("end")
        .uid("replicate-end");
    reporter.message(
        "Replicating "
            + Text.count(tables.size(), "table")
            + " of "
            + origin.address()
            + " to "
            + origin.warehouse()
            + "...");
    try {
      JobClient job = flink.executeAsync("Lake replicate into " + origin.warehouse());
      if (!flink.getConfiguration().get(DeploymentOptions.ATTACHED)) {
        return;
      }
      await(job, tables);
    } catch (Exception e) {
      throw new LakeException(FlinkFailures.explain(e), e);
    }
    TableStatus.keep(origin.warehouse(), "", null);
    report(tables);
  }

  public Verdict verify() throws IOException {
    List<List<@Nullable Object>> rows =
        connected(database -> Comparison.run(database, origin, reporter));
    return new Verdict(
        Comparison.COLUMNS,
        rows,
        rows.stream().filter(row -> !Comparison.EQUAL.equals(row.get(row.size() - 1))).count());
  }

  /** Removes what replication has created in the database, and keeps the replicas. */
  public void remove() throws IOException {
    List<String> removed =
        connected(
            database -> {
              requireAlone(database);
              database.remove();
              TableStatus.keep(origin.warehouse(), "", null);
              return database.footprint();
            });
    reporter.result(
        removed.isEmpty()
            ? "Lake has created nothing in this database."
            : "Removed " + String.join(" and ", removed) + ". The replicas are kept.");
  }

  /**
   * Refuses all that would fail later, before anything is made. Returns the tables that can be
   * replicated.
   */
  private List<TableName> prepare(Database database, ReplicaSettings settings, List<String> again)
      throws SQLException, IOException {
    List<String> problems = new ArrayList<>(database.problems());
    Collection<SourceTable> tables =
        problems.stream().anyMatch(problem -> problem.startsWith("The server is"))
            ? List.of()
            : database.tables().values();
    tables.stream()
        .filter(SourceTable::denied)
        .forEach(table -> problems.add(table.name() + ": " + table.obstacle()));
    if (!problems.isEmpty()) {
      throw new LakeException(
          origin.address()
              + " is not ready to be replicated, and nothing has been made.\n  "
              + String.join("\n  ", problems));
    }
    requireMatches(tables, again);
    List<TableName> names = new ArrayList<>();
    for (SourceTable table : tables) {
      if (table.obstacle() == null) {
        names.add(table.name());
        table
            .remarks()
            .forEach(remark -> reporter.message("Note: in " + table.name() + ", " + remark + "."));
        if (!origin.selection().partitionsOf(table.name()).isEmpty()
            && !Tables.exists(table.name().in(origin.warehouse()).open())) {
          SinkSettings unused =
              settings.of(table.name(), table.shape(), ShapeChange.UNKNOWN, Set.of());
        }
      }
    }
    requireAlone(database);
    String identity = database.identity();
    Progress progress = Progress.read(origin.warehouse()).orElseGet(() -> Progress.fresh(identity));
    if (!again.isEmpty()) {
      progress =
          again.contains("*") && !progress.source().equals(identity)
              ? progress.restarted(identity)
              : progress;
      progress
          .with(
              progress.position(),
              names.stream()
                  .filter(name -> Selection.matches(again, name, ""))
                  .collect(Collectors.toMap(TableName::path, name -> Progress.AGAIN)))
          .write(origin.warehouse());
    }
    if (!database.footprint().isEmpty()
        && progress.source().equals(identity)
        && !progress.isInLogOf(database)) {
      reporter.message(
          "Creating "
              + String.join(" and ", database.footprint())
              + ". The database keeps its log for the slot even while no job runs. The same command with --remove drops both.\nBefore you drop a replicated table's primary key, set its REPLICA IDENTITY to FULL, or PostgreSQL will refuse its updates.");
    }
    if (!origin.once()) {
      stopped(names).forEach(line -> reporter.message("Warning: " + line));
    }
    return names;
  }

  /** A misspelled pattern would otherwise leak the column that it was meant to leave out. */
  private void requireMatches(Collection<SourceTable> tables, List<String> again) {
    Selection selection = origin.selection();
    for (String pattern :
        Stream.of(selection.tables(), again, selection.partitions().keySet())
            .flatMap(Collection::stream)
            .toList()) {
      if (tables.stream().noneMatch(table -> Selection.matches(List.of(pattern), table.name(), ""))
          && !pattern.contains("*")) {
        throw new LakeException(
            "No chosen table matches " + Text.quote(pattern) + ". Check its name and case.");
      }
    }
    for (String pattern :
        Stream.concat(selection.excludedColumns().stream(), selection.textColumns().stream())
            .toList()) {
      if (tables.stream()
          .noneMatch(
              table ->
                  table.shape().columns().stream()
                      .anyMatch(
                          column ->
                              Selection.matches(
                                  List.of(pattern), table.name(), "." + column.name())))) {
        throw new LakeException(
            "No column matches "
                + Text.quote(pattern)
                + ". Write it as TABLE.COLUMN or '*.COLUMN', in the database's own case.");
      }
    }
  }

  private void requireAlone(Database database) throws SQLException, IOException {
    if (!Origin.lock(database)) {
      throw new LakeException(
          "Another job replicates "
              + origin.address()
              + " to "
              + origin.warehouse()
              + ". Stop that one first.");
    }
  }

  private StreamExecutionEnvironment environment(
      Environments environments, Map<String, String> given) {
    Configuration settings = environments.defaults();
    if (!origin.once()) {
      settings.set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay");
    }
    // A barrier waits for whole transactions, and for tables that are being rewritten.
    settings.set(CheckpointingOptions.CHECKPOINTING_TIMEOUT, LONGEST_COMMIT);
    given.forEach(settings::setString);
    settings
        .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING)
        .set(CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE, CheckpointingMode.EXACTLY_ONCE)
        .set(CheckpointingOptions.ENABLE_UNALIGNED, false)
        .set(CheckpointingOptions.ENABLE_CHECKPOINTS_AFTER_TASKS_FINISH, true);
    return environments.environment(settings).enableCheckpointing(origin.interval().toMillis());
  }

  private void await(JobClient job, List<TableName> tables)
      throws InterruptedException, ExecutionException, IOException {
    CompletableFuture<JobExecutionResult> result = job.getJobExecutionResult();
    for (boolean copying = !origin.once(); ; ) {
      try {
        result.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
        return;
      } catch (TimeoutException stillRunning) {
        if (copying) {
          copying = showCopies(tables);
        }
      }
    }
  }

  /** Returns false once every table is copied. */
  private boolean showCopies(List<TableName> tables) throws IOException {
    Map<String, Long> known =
        Progress.read(origin.warehouse()).map(Progress::tables).orElse(Map.of());
    long copied =
        tables.stream()
            .filter(table -> known.getOrDefault(table.path(), Progress.AGAIN) != Progress.AGAIN)
            .count();
    if (copied < tables.size()) {
      reporter.progress(() -> "Copied " + copied + " of " + Text.count(tables.size(), "table"));
      return true;
    }
    reporter.message("Following the log. Stop with Ctrl-C, and go on with the same command.");
    return false;
  }

  private void report(List<TableName> tables) throws IOException {
    List<String> behind = new ArrayList<>();
    for (TableName table : tables) {
      if (Standing.of(table.in(origin.warehouse()))
          .map(Standing::state)
          .filter(state -> state == Standing.State.FOLLOWING || state == Standing.State.DROPPED)
          .isEmpty()) {
        behind.add(table.toString());
      }
    }
    if (!behind.isEmpty()) {
      throw new LakeException(
          String.join(
              "\n",
              Stream.concat(
                      Stream.of(
                          "Not up to date: "
                              + String.join(", ", behind)
                              + ". The other tables are."),
                      stopped(tables).stream())
                  .toList()));
    }
    reporter.result(Text.count(tables.size(), "table") + " up to date");
  }

  private List<String> stopped(List<TableName> tables) throws IOException {
    Map<String, Long> known =
        Progress.read(origin.warehouse()).map(Progress::tables).orElse(Map.of());
    List<String> lines = new ArrayList<>();
    for (TableName table : tables) {
      Standing standing = Standing.of(table.in(origin.warehouse())).orElse(Standing.NONE);
      if (standing.state() == Standing.State.STOPPED
          && !Objects.equals(known.get(table.path()), Progress.AGAIN)) {
        lines.add(
            table
                + " has stopped. "
                + standing.reason()
                + " To copy it again, restart with --resnapshot "
                + table
                + ".");
      }
    }
    return lines;
  }

  private <T> T connected(Step<T> step) throws IOException {
    try (Database database = origin.connect()) {
      return step.run(database);
    } catch (SQLException e) {
      String advice =
          String.valueOf(e.getSQLState()).startsWith("28")
                  || String.valueOf(e.getMessage()).contains("password")
              ? " The password comes from " + Address.PASSWORD_VARIABLE + " or --password-file."
              : "";
      throw new LakeException(
          "Cannot read " + origin.address() + ": " + e.getMessage() + advice, e);
    }
  }
}
