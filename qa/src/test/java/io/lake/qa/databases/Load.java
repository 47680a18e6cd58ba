package io.lake.qa.databases;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Seeded transactions and schema changes, in SQL that both databases take. */
final class Load {
  private static final int KEYS = 150;

  private final Mirror mirror;
  private final boolean postgres;
  private final Random random;

  /** The columns of each keyed table, beyond its first three. */
  private final Map<String, List<String>> extras = new TreeMap<>();

  private int names;

  Load(Mirror mirror, boolean postgres, long seed) throws SQLException {
    this.mirror = mirror;
    this.postgres = postgres;
    this.random = new Random(seed);
    mirror.sql("CREATE TABLE loose (a INT, b VARCHAR(10))");
    if (postgres) {
      mirror.sql("ALTER TABLE loose REPLICA IDENTITY FULL");
    }
    create();
    create();
  }

  List<String> tables() {
    return Stream.concat(extras.keySet().stream(), Stream.of("loose")).toList();
  }

  void transaction() throws SQLException {
    mirror.sql("BEGIN");
    for (int left = 1 + random.nextInt(6); left > 0; left--) {
      change();
    }
    mirror.sql(random.nextInt(10) == 0 ? "ROLLBACK" : "COMMIT");
  }

  void alter() throws SQLException {
    String table = anyOf(List.copyOf(extras.keySet()));
    List<String> columns = extras.get(table);
    String alter = "ALTER TABLE " + table;
    String fresh = "c" + names++;
    int kind = random.nextInt(9);
    if (kind == 0 && extras.size() < 5) {
      create();
    } else if (kind == 1) {
      mirror.sql("TRUNCATE TABLE " + (random.nextBoolean() ? table : "loose"));
    } else if (kind < 5 || columns.isEmpty()) {
      mirror.sql(
          alter
              + " ADD COLUMN "
              + fresh
              + (random.nextBoolean() ? " INT" : " INT DEFAULT " + names));
      columns.add(fresh);
    } else {
      String column = anyOf(columns);
      switch (kind) {
        case 5 ->
            mirror.sql(
                alter
                    + (postgres
                        ? " ALTER COLUMN " + column + " TYPE BIGINT"
                        : " MODIFY " + column + " BIGINT"));
        case 6 -> {
          mirror.sql(alter + " RENAME COLUMN " + column + " TO " + fresh);
          columns.set(columns.indexOf(column), fresh);
        }
        case 7 -> {
          mirror.sql(alter + " DROP COLUMN " + column);
          columns.remove(column);
        }
        default ->
            mirror.sql(
                alter + " DROP COLUMN " + column, alter + " ADD COLUMN " + column + " BIGINT");
      }
    }
  }

  private void create() throws SQLException {
    String table = "t" + extras.size();
    mirror.sql("CREATE TABLE " + table + " (id INT PRIMARY KEY, n INT, doc TEXT)");
    if (postgres) {
      mirror.sql("ALTER TABLE " + table + " ALTER COLUMN doc SET STORAGE EXTERNAL");
    }
    extras.put(table, new ArrayList<>());
  }

  private void change() throws SQLException {
    String table = anyOf(List.copyOf(extras.keySet()));
    int id = random.nextInt(KEYS);
    int small = random.nextInt(4);
    List<String> columns = extras.get(table);
    String column = columns.isEmpty() ? "n" : anyOf(columns);
    switch (random.nextInt(12)) {
      case 0 -> mirror.sql("DELETE FROM " + table + " WHERE id = " + id);
      case 1, 2 -> mirror.sql("UPDATE " + table + " SET n = n + 1 WHERE id % 20 = " + id % 20);
      case 3, 4 ->
          mirror.sql(
              "UPDATE " + table + " SET " + column + " = " + id + " WHERE id % 30 = " + id % 30);
      case 5 ->
          mirror.sql(
              "DELETE FROM " + table + " WHERE id = " + (id + KEYS),
              "UPDATE "
                  + table
                  + " SET id = id + "
                  + KEYS
                  + " WHERE length(doc) < 100 AND id = "
                  + id);
      case 6 ->
          mirror.sql(
              "INSERT INTO loose VALUES ("
                  + small
                  + ", 'x'), ("
                  + small
                  + ", NULL), ("
                  + small
                  + ", 'x')");
      case 7 ->
          mirror.sql(
              random.nextBoolean()
                  ? "UPDATE loose SET a = a + 1 WHERE b = 'x' AND a = " + small
                  : postgres
                      ? "DELETE FROM loose WHERE ctid = (SELECT min(ctid) FROM loose WHERE a = "
                          + small
                          + ")"
                      : "DELETE FROM loose WHERE a = " + small + " LIMIT 1");
      default ->
          mirror.sql(
              "DELETE FROM " + table + " WHERE id = " + id,
              "INSERT INTO "
                  + table
                  + " (id, n, doc) VALUES ("
                  + id
                  + ", 0, repeat('"
                  + random.nextInt(1000)
                  + "é', "
                  + (small == 0 ? 1500 : 2)
                  + "))");
    }
  }

  private String anyOf(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
