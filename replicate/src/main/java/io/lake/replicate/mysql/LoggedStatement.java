package io.lake.replicate.mysql;

import io.lake.replicate.database.ChangeLog;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A statement that the log has as text. A few plain forms are understood. Any other that may change
 * rows has every table that it mentions copied again, so no form is ever misread.
 *
 * @param database the one that it ran in
 */
record LoggedStatement(String database, String sql) {
  private static final String NAME = "(`(?:[^`]|``)++`|[\\w$]++)";
  private static final String TABLE = "(?:" + NAME + "\\.)?" + NAME;
  private static final String NO_COLUMN =
      "(?!(?:INDEX|KEY|PRIMARY|UNIQUE|FOREIGN|CONSTRAINT|CHECK|PARTITION|FULLTEXT|SPATIAL)\\b)";

  /** Up to the end of the statement, which has no further clause. */
  private static final String ONE_CLAUSE = "(?:[^,()'\"/#]|\\([^()'\"]*+\\)|'[^'\\\\]*+')*+";

  private static final Pattern TRUNCATE = form("TRUNCATE\\s+(?:TABLE\\s+)?" + TABLE);
  private static final Pattern ALTER =
      form(
          "ALTER\\s+TABLE\\s+" + TABLE + "\\s+(.*?)(?:\\s*,\\s*(?:ALGORITHM|LOCK)\\s*=?\\s*\\w+)*");
  private static final Pattern ADD =
      form("ADD\\s+(?:COLUMN\\s+)?" + NO_COLUMN + NAME + "\\s" + ONE_CLAUSE);
  private static final Pattern DROP = form("DROP\\s+(?:COLUMN\\s+)?" + NO_COLUMN + NAME);
  private static final Pattern RENAME = form("RENAME\\s+COLUMN\\s+" + NAME + "\\s+TO\\s+" + NAME);
  private static final Pattern INDEX =
      form("(?:ADD\\s+(?:UNIQUE\\s+)?|DROP\\s+)(?:INDEX|KEY)\\b(?!\\s+`PRIMARY`)" + ONE_CLAUSE);
  private static final Pattern HARMLESS =
      form(
          "(?:SAVEPOINT|RELEASE|GRANT|REVOKE|FLUSH|ANALYZE|OPTIMIZE|XA|SET\\s+PASSWORD|DROP\\s+(?:TEMPORARY\\s+)?TABLE|CREATE\\s+(?:UNIQUE\\s+)?INDEX|DROP\\s+INDEX(?!\\s+`PRIMARY`)"
              + "|(?:CREATE|ALTER|DROP)\\s+(?:OR\\s+REPLACE|DEFINER|ALGORITHM|USER|ROLE|VIEW|TRIGGER|PROCEDURE|FUNCTION|EVENT))\\b.*");
  private static final Pattern CREATE =
      form("CREATE\\s+TABLE\\s+(IF\\s+NOT\\s+EXISTS\\s+)?" + TABLE + ".*");

  /** Tells the listener what the statement has done to the tables of one database. */
  void tell(String replicated, ChangeLog.Listener listener) throws IOException, SQLException {
    Matcher truncate = TRUNCATE.matcher(sql);
    Matcher alter = ALTER.matcher(sql);
    Matcher create = CREATE.matcher(sql);
    if (HARMLESS.matcher(sql).matches()) {
      return;
    }
    if (create.matches()) {
      String table = unquote(create.group(3));
      if (isIn(replicated, create.group(2))) {
        listener.lose(name -> name.table().equalsIgnoreCase(table), "it was created again");
      }
    } else if (truncate.matches() && isPlain(truncate, replicated, listener)) {
      listener.truncate(unquote(truncate.group(2)));
    } else if (!(alter.matches()
        && isPlain(alter, replicated, listener)
        && tellClause(unquote(alter.group(2)), alter.group(3), listener))) {
      String text = sql.toLowerCase(Locale.ROOT);
      if (database.equalsIgnoreCase(replicated)
          || text.contains(replicated.toLowerCase(Locale.ROOT))) {
        listener.lose(
            name ->
                Pattern.compile(
                        "(?<![\\w$])"
                            + Pattern.quote(
                                name.table().toLowerCase(Locale.ROOT).replace("`", "``"))
                            + "(?![\\w$])")
                    .matcher(text)
                    .find(),
            "the log does not tell what a statement did to its rows");
      }
    }
  }

  private boolean isPlain(Matcher statement, String replicated, ChangeLog.Listener listener)
      throws IOException, SQLException {
    return (statement.group(1) == null ? database : unquote(statement.group(1))).equals(replicated)
        && listener.expect(unquote(statement.group(2)), null) != null;
  }

  private boolean isIn(String replicated, @Nullable String qualifier) {
    return (qualifier == null ? database : unquote(qualifier)).equalsIgnoreCase(replicated);
  }

  private static boolean tellClause(String table, String clause, ChangeLog.Listener listener)
      throws IOException, SQLException {
    Matcher add = ADD.matcher(clause);
    Matcher drop = DROP.matcher(clause);
    Matcher rename = RENAME.matcher(clause);
    if (add.matches()) {
      listener.alter(table, Map.of(), Set.of(unquote(add.group(1))), Set.of());
    } else if (drop.matches()) {
      listener.alter(table, Map.of(), Set.of(), Set.of(unquote(drop.group(1))));
    } else if (rename.matches()) {
      listener.alter(
          table, Map.of(unquote(rename.group(1)), unquote(rename.group(2))), Set.of(), Set.of());
    } else {
      return INDEX.matcher(clause).matches();
    }
    return true;
  }

  /** Tools put a comment in front of their statements. */
  private static Pattern form(String statement) {
    return Pattern.compile(
        "\\s*(?:/\\*[^!].*?\\*/\\s*)?+" + statement + "\\s*;?\\s*",
        Pattern.CASE_INSENSITIVE | Pattern.DOTALL | Pattern.UNICODE_CHARACTER_CLASS);
  }

  private static String unquote(String name) {
    return name.startsWith("`") ? name.substring(1, name.length() - 1).replace("``", "`") : name;
  }
}
