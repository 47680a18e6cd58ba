package io.lake.cli.sql;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import io.lake.cli.output.OutputClosedException;
import io.lake.ingest.FlinkFailures;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.ResultKind;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.jspecify.annotations.Nullable;

/** Runs the statements of scripts in order, each to its end, and stops at the first that fails. */
public final class ScriptRunner implements Closeable {
  private static final String QUERY = "(\\(|(SELECT|WITH|VALUES|TABLE)\\b).*";
  private static final String WRITE = "(INSERT|UPDATE|DELETE|EXECUTE|CREATE|REPLACE)\\b.*";
  private static final String BATCH_ONLY = "(UPDATE|DELETE|TRUNCATE|INSERT\\s+OVERWRITE)\\b.*";
  private static final String KEY = "\\s+('(?:[^']|'')*+'|[^\\s=']+)";
  private static final Pattern SET =
      Pattern.compile("(?is)SET" + KEY + "\\s*=\\s*('(?:[^']|'')*+'|[^'\\s]+)");
  private static final Pattern RESET = Pattern.compile("(?is)RESET(?:" + KEY + ")?");

  private final Console console;
  private final Format format;
  private final SqlSession session = new SqlSession();
  private volatile @Nullable TableResult running;
  private volatile boolean cancelled;

  public ScriptRunner(Console console, Format format) {
    this.console = console;
    this.format = format;
  }

  /** The name stands for the script in messages. */
  public void run(String name, String script) throws IOException {
    cancelled = false;
    List<Statement> statements = ScriptSplitter.split(name, script);
    if (statements.isEmpty()) {
      throw new LakeException(name + " has no SQL statement.");
    }
    for (Statement statement : statements) {
      try {
        Statement unused =
            console.during(
                "Running the statement",
                () -> {
                  run(statement);
                  return statement;
                });
      } catch (OutputClosedException e) {
        throw e;
      } catch (Exception | AssertionError e) { // Calcite refuses some statements by assertion.
        throw new LakeException(
            name + ", statement at line " + statement.line() + ": " + FlinkFailures.explain(e), e);
      }
    }
  }

  /** Cancels the job of the statement that is running, from any thread. */
  @SuppressWarnings("FutureReturnValueIgnored") // The statement reports how it has ended.
  void cancel() {
    cancelled = true;
    TableResult result = running;
    try {
      if (result != null) {
        result.getJobClient().ifPresent(JobClient::cancel);
      }
    } catch (IllegalStateException endedAlready) {
      // Its cluster is gone.
    }
  }

  /** A statement may be cancelled while it is planned, before it has a job. */
  private void watch(TableResult result) {
    running = result;
    if (cancelled) {
      cancel();
    }
  }

  /**
   * The names of catalogs, databases and tables, and the columns of the tables that a text
   * mentions.
   */
  Set<String> names(String text) {
    return session.names(text);
  }

  private void run(Statement statement) throws Exception {
    Configuration settings = session.settings();
    Matcher set = SET.matcher(statement.text());
    Matcher reset = RESET.matcher(statement.text());
    if (set.matches()) {
      settings.setString(unquote(set.group(1)), unquote(set.group(2)));
    } else if (reset.matches()) {
      (reset.group(1) == null ? List.copyOf(settings.keySet()) : List.of(unquote(reset.group(1))))
          .forEach(settings::removeKey);
    } else if (statement.matches("SET")) {
      showSettings();
    } else if (statement.matches("SET\\b.*")) {
      throw new LakeException("write a setting as SET 'key' = 'value'.");
    } else if (statement.matches(QUERY)) {
      query(statement.text());
    } else {
      execute(statement);
    }
  }

  private static String unquote(String text) {
    return text.startsWith("'") ? text.substring(1, text.length() - 1).replace("''", "'") : text;
  }

  private void showSettings() throws IOException {
    List<List<String>> rows = new ArrayList<>();
    for (Map.Entry<String, String> setting : new TreeMap<>(session.settings().toMap()).entrySet()) {
      boolean secret = GlobalConfiguration.isSensitive(setting.getKey());
      rows.add(
          List.of(
              setting.getKey(), secret ? GlobalConfiguration.HIDDEN_CONTENT : setting.getValue()));
    }
    console.result(format, List.of("key", "value"), rows);
  }

  private RuntimeExecutionMode mode() {
    return session.settings().get(ExecutionOptions.RUNTIME_MODE);
  }

  /**
   * Unless the script chooses a mode, a query that can end gives its final answer, not a changelog.
   */
  private void query(String sql) throws Exception {
    boolean chosen = session.settings().contains(ExecutionOptions.RUNTIME_MODE);
    if (!chosen || mode() == RuntimeExecutionMode.BATCH) {
      TableResult result = null;
      try {
        result = session.newEnvironment(RuntimeExecutionMode.BATCH).executeSql(sql);
      } catch (TableException | ValidationException notABatchQuery) {
        if (chosen) {
          throw notABatchQuery;
        }
      }
      if (result != null) {
        print(result, false);
        return;
      }
    }
    boolean updating = isUpdating(sql);
    print(session.newEnvironment(mode()).executeSql(sql), updating);
  }

  private boolean isUpdating(String sql) {
    StreamTableEnvironment trial = session.newEnvironment(mode());
    try {
      trial.toDataStream(trial.sqlQuery(sql));
      return false;
    } catch (TableException notInsertOnly) {
      return true;
    }
  }

  private void execute(Statement statement) throws Exception {
    boolean batch =
        statement.matches(BATCH_ONLY)
            && !session.settings().contains(ExecutionOptions.RUNTIME_MODE);
    TableResult result =
        session
            .newEnvironment(batch ? RuntimeExecutionMode.BATCH : mode())
            .executeSql(statement.text());
    if (statement.matches(WRITE) && result.getJobClient().isPresent()) {
      console.message("Running the statement at line " + statement.line() + "...");
      watch(result);
      result.await();
    } else if (statement.matches("EXPLAIN\\b.*") && format == Format.TABLE) {
      console.result(result.collect().next().<String>getFieldAs(0).lines().toList());
    } else if (result.getResultKind() == ResultKind.SUCCESS_WITH_CONTENT) {
      print(result, false);
    }
  }

  private void print(TableResult result, boolean showChangeKind) throws Exception {
    watch(result);
    try (CloseableIterator<Row> rows = result.collect()) {
      new ResultPrinter(result, showChangeKind, format, console).print(rows);
    }
  }

  @Override
  public void close() throws IOException {
    session.close();
  }
}
