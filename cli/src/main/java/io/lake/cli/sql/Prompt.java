package io.lake.cli.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.lake.LakeException;
import io.lake.cli.output.Console;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.jline.reader.Candidate;
import org.jline.reader.EOFError;
import org.jline.reader.EndOfFileException;
import org.jline.reader.History;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.ParsedLine;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.DefaultParser;
import org.jline.reader.impl.history.DefaultHistory;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

/** Reads statements from a terminal and runs each. An error or Ctrl-C ends only its statement. */
public final class Prompt {
  private static final Pattern EXIT = Pattern.compile("(?i)\\s*(exit|quit|\\\\q)\\s*;?\\s*");

  /** A statement that may hold a secret stays out of the history's file. */
  private static final Pattern SECRET =
      Pattern.compile(
          "(?i)password|secret|token|credential|jaas|(access|api|account|private)[-._]?key|://[^/\\s]*:[^/\\s]*@");

  private static final List<String> KEYWORDS =
      List.of(
          ("SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN LEFT ON AS AND OR NOT NULL DISTINCT COUNT INSERT INTO OVERWRITE VALUES UPDATE SET RESET DELETE TRUNCATE"
                  + " CREATE ALTER DROP RENAME ADD TABLE TABLES VIEW CATALOG CATALOGS DATABASE DATABASES PRIMARY KEY ENFORCED PARTITIONED WITH SHOW DESCRIBE EXPLAIN USE CALL")
              .split(" ", -1));

  private final ScriptRunner runner;
  private final Console console;

  public Prompt(ScriptRunner runner, Console console) {
    this.runner = runner;
    this.console = console;
  }

  public void run() throws IOException {
    try (Terminal terminal = TerminalBuilder.builder().encoding(UTF_8).build()) {
      run(terminal, historyFile());
    }
  }

  void run(Terminal terminal, Path history) throws IOException {
    terminal.handle(Terminal.Signal.INT, signal -> runner.cancel());
    LineReader reader =
        LineReaderBuilder.builder()
            .terminal(terminal)
            .parser(new WholeStatements())
            .history(new DiscreetHistory())
            .completer(this::complete)
            .variable(LineReader.HISTORY_FILE, history)
            .variable(LineReader.SECONDARY_PROMPT_PATTERN, "   -> ")
            .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
            .option(LineReader.Option.CASE_INSENSITIVE, true)
            .build();
    console.message(
        "End a statement with a semicolon. Tab completes, Ctrl-C cancels, and Ctrl-D leaves.");
    while (runNext(reader)) {
      reader.getHistory().save();
    }
  }

  /** Returns false once the user leaves. */
  private boolean runNext(LineReader reader) throws IOException {
    try {
      String typed = reader.readLine("lake> ");
      if (EXIT.matcher(typed).matches()) {
        return false;
      }
      if (!ScriptSplitter.split("", typed).isEmpty()) {
        runner.run("Error", typed);
      }
    } catch (EndOfFileException e) {
      return false;
    } catch (UserInterruptException e) {
      // It has dropped the line.
    } catch (LakeException e) {
      console.message(String.valueOf(e.getMessage()));
    }
    return true;
  }

  private void complete(LineReader reader, ParsedLine line, List<Candidate> candidates) {
    KEYWORDS.forEach(keyword -> candidates.add(new Candidate(keyword)));
    runner
        .names(line.line())
        .forEach(
            name ->
                candidates.add(
                    new Candidate(
                        name.matches("[A-Za-z_]\\w*")
                            ? name
                            : "`" + name.replace("`", "``") + "`")));
  }

  private static Path historyFile() {
    return Path.of(
        requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home")),
        ".lake_history");
  }

  /** Asks for another line until a statement is complete. */
  private static final class WholeStatements extends DefaultParser {
    WholeStatements() {
      setEscapeChars(null);
      setQuoteChars(new char[0]);
    }

    @Override
    public ParsedLine parse(String line, int cursor, ParseContext context) {
      if (context == ParseContext.ACCEPT_LINE
          && !EXIT.matcher(line).matches()
          && !ScriptSplitter.isComplete(line)) {
        throw new EOFError(-1, cursor, "The statement goes on.");
      }
      return super.parse(line, cursor, context);
    }

    @Override
    public boolean isDelimiterChar(CharSequence buffer, int position) {
      return super.isDelimiterChar(buffer, position)
          || ",.()=;".indexOf(buffer.charAt(position)) >= 0;
    }
  }

  private static final class DiscreetHistory extends DefaultHistory {
    @Override
    public boolean isPersistable(History.Entry entry) {
      return !SECRET.matcher(entry.line()).find();
    }
  }
}
