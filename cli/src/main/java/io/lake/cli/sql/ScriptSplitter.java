package io.lake.cli.sql;

import io.lake.LakeException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Splits a script at its semicolons, except in quotes, comments and statement sets. */
final class ScriptSplitter {
  private static final String SET_START =
      "(EXECUTE|EXPLAIN|COMPILE)\\b.*?\\bSTATEMENT\\s+SET\\s+BEGIN\\b.*";
  private static final String CLIENT_SET_START = "BEGIN\\s+STATEMENT\\s+SET";

  private final String name;
  private final String script;

  /** The script with its comments blanked out, so that lines and columns stay where they were. */
  private final StringBuilder code;

  private final List<Statement> statements = new ArrayList<>();
  private int countedUpTo;
  private int line = 1;

  private ScriptSplitter(String name, String script) {
    this.name = name;
    this.script = script;
    this.code = new StringBuilder(script);
  }

  static List<Statement> split(String name, String script) {
    ScriptSplitter splitter = new ScriptSplitter(name, script);
    splitter.scan();
    return splitter.joinStatementSets();
  }

  /**
   * Whether what has been typed so far ends with a statement's semicolon, or holds no statement.
   */
  static boolean isComplete(String typed) {
    ScriptSplitter splitter = new ScriptSplitter("", typed);
    try {
      splitter.scan();
      return splitter.joinStatementSets().isEmpty()
          || splitter.code.toString().stripTrailing().endsWith(";");
    } catch (LakeException stillOpen) {
      return false;
    }
  }

  private void scan() {
    int start = 0;
    int at = 0;
    while (at < script.length()) {
      char c = script.charAt(at);
      if (c == '\'' || c == '"' || c == '`') {
        // A doubled quote needs no case of its own: it closes one string and opens the next.
        at = after(at, 1, String.valueOf(c), "quote");
      } else if (script.startsWith("/*+", at)) {
        at = after(at, 2, "*/", "hint");
      } else if (script.startsWith("/*", at)) {
        at = blank(at, after(at, 2, "*/", "comment"));
      } else if (script.startsWith("--", at)) {
        int end = at;
        while (end < script.length() && !isLineEnd(script.charAt(end))) {
          end++;
        }
        at = blank(at, end);
      } else if (c == ';') {
        add(start, at++);
        start = at;
      } else {
        at++;
      }
    }
    add(start, at);
  }

  private int after(int opening, int openingLength, String closing, String what) {
    int found = script.indexOf(closing, opening + openingLength);
    if (found < 0) {
      throw new LakeException(
          name + ", line " + lineAt(opening) + ": this " + what + " is never closed.");
    }
    return found + closing.length();
  }

  private int blank(int from, int to) {
    for (int i = from; i < to; i++) {
      if (!isLineEnd(code.charAt(i))) {
        code.setCharAt(i, ' ');
      }
    }
    return to;
  }

  private static boolean isLineEnd(char c) {
    return c == '\n' || c == '\r';
  }

  private void add(int from, int to) {
    String text = code.substring(from, to).stripLeading();
    if (!text.isEmpty()) {
      statements.add(new Statement(text.stripTrailing(), lineAt(to - text.length())));
    }
  }

  private int lineAt(int index) {
    for (; countedUpTo < index; countedUpTo++) {
      line += script.charAt(countedUpTo) == '\n' ? 1 : 0;
    }
    return line;
  }

  private List<Statement> joinStatementSets() {
    List<Statement> joined = new ArrayList<>();
    for (Iterator<Statement> rest = statements.iterator(); rest.hasNext(); ) {
      Statement first = rest.next();
      if (first.matches(CLIENT_SET_START)) {
        joined.add(joinUntilEnd("EXECUTE STATEMENT SET BEGIN", first.line(), rest));
      } else if (first.matches(SET_START)) {
        joined.add(joinUntilEnd(first.text() + ";", first.line(), rest));
      } else {
        joined.add(first);
      }
    }
    return joined;
  }

  private Statement joinUntilEnd(String opening, int firstLine, Iterator<Statement> rest) {
    StringBuilder text = new StringBuilder(opening);
    while (rest.hasNext()) {
      Statement next = rest.next();
      text.append('\n').append(next.text());
      if (next.matches("END")) {
        return new Statement(text.toString(), firstLine);
      }
      text.append(';');
    }
    throw new LakeException(name + ", line " + firstLine + ": this statement set has no END.");
  }
}
