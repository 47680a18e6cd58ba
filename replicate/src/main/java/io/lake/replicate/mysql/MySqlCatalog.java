package io.lake.replicate.mysql;

import static io.lake.replicate.database.Connections.query;
import static io.lake.replicate.database.Connections.texts;

import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.Selection;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.SourceColumn;
import io.lake.replicate.model.TableName;
import io.lake.replicate.model.ValueType;
import io.lake.table.spi.common.Text;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables' shapes from MySQL's catalog, where neither a table nor a column has an id but its
 * name.
 */
final class MySqlCatalog {
  /** The character sets in which Lake can read the log's text. */
  private static final Set<String> CHARSETS =
      Set.of("", "utf8mb4", "utf8mb3", "utf8", "ascii", "latin1", "ucs2", "utf16", "utf32");

  private record Attribute(
      String table,
      String name,
      String type,
      String declared,
      String charset,
      int precision,
      int scale,
      boolean nullable,
      @Nullable String fill,
      String extra) {}

  private MySqlCatalog() {}

  /**
   * The chosen tables.
   *
   * @param only the one table to read, or null for all
   * @param logsCascades whether the log has the rows that a foreign key changes
   */
  static Map<TableName, SourceTable> read(
      Connection connection,
      String database,
      @Nullable String only,
      Selection selection,
      boolean logsCascades)
      throws SQLException {
    String scope = only == null ? "= ?" : "= ? AND TABLE_NAME = ?";
    String[] names = only == null ? new String[] {database} : new String[] {database, only};
    Map<String, List<Attribute>> attributes =
        query(
                connection,
                """
        SELECT TABLE_NAME, COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, COALESCE(CHARACTER_SET_NAME, ''), COALESCE(NUMERIC_PRECISION, CHARACTER_OCTET_LENGTH, 0) % 65536, NUMERIC_SCALE, IS_NULLABLE, COLUMN_DEFAULT, EXTRA
        FROM information_schema.COLUMNS WHERE TABLE_SCHEMA\s"""
                    + scope
                    + " ORDER BY ORDINAL_POSITION",
                row ->
                    new Attribute(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        row.getString(5),
                        row.getInt(6),
                        row.getInt(7),
                        row.getString(8).equals("YES"),
                        row.getString(9),
                        row.getString(10)),
                names)
            .stream()
            .collect(Collectors.groupingBy(Attribute::table));
    Map<String, List<String>> keys =
        query(
                connection,
                "SELECT TABLE_NAME, COLUMN_NAME FROM information_schema.STATISTICS WHERE TABLE_SCHEMA "
                    + scope
                    + " AND INDEX_NAME = 'PRIMARY' ORDER BY SEQ_IN_INDEX",
                row -> Map.entry(row.getString(1), row.getString(2)),
                names)
            .stream()
            .collect(
                Collectors.groupingBy(
                    Map.Entry::getKey,
                    Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    List<String> cascading =
        logsCascades
            ? List.of()
            : texts(
                connection,
                "SELECT TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA "
                    + scope
                    + " AND (DELETE_RULE IN ('CASCADE', 'SET NULL') OR UPDATE_RULE IN ('CASCADE', 'SET NULL'))",
                names);
    Map<TableName, SourceTable> tables = new LinkedHashMap<>();
    for (Map.Entry<String, String> table :
        query(
            connection,
            "SELECT TABLE_NAME, ENGINE FROM information_schema.TABLES WHERE TABLE_SCHEMA "
                + scope
                + " AND TABLE_TYPE = 'BASE TABLE' ORDER BY 1",
            row -> Map.entry(row.getString(1), String.valueOf(row.getString(2))),
            names)) {
      TableName name = new TableName(database, table.getKey());
      if (selection.includes(name)) {
        String obstacle = null;
        if (!table.getValue().equals("InnoDB")) {
          obstacle =
              "its engine has no consistent snapshots. Run: ALTER TABLE "
                  + quote(name.table())
                  + " ENGINE = InnoDB";
        } else if (cascading.contains(name.table())) {
          obstacle =
              "the log lacks the rows that its foreign keys change. Use MySQL 9.6 or later without innodb_native_foreign_keys, or make the keys RESTRICT";
        }
        tables.put(
            name,
            tableOf(
                name,
                attributes.getOrDefault(name.table(), List.of()),
                keys.getOrDefault(name.table(), List.of()),
                selection,
                obstacle));
      }
    }
    return tables;
  }

  static String quote(String name) {
    return '`' + name.replace("`", "``") + '`';
  }

  private static SourceTable tableOf(
      TableName name,
      List<Attribute> attributes,
      List<String> key,
      Selection selection,
      @Nullable String known) {
    String obstacle = known;
    List<SourceColumn> columns = new ArrayList<>();
    List<String> remarks = new ArrayList<>();
    for (Attribute column : attributes) {
      boolean virtual = column.extra.contains("VIRTUAL");
      ValueType natural = typeOf(column);
      ValueType type = virtual ? null : selection.typeOf(name, column.name, natural);
      if (virtual) {
        remarks.add(
            "the virtual column " + Text.quote(column.name) + " is left out, as it is not stored");
      }
      if (type != null && !CHARSETS.contains(column.charset)) {
        obstacle =
            "Lake cannot read the character set "
                + column.charset
                + " of its column "
                + Text.quote(column.name)
                + ". Convert it to utf8mb4, or leave it out";
      }
      boolean literal =
          column.fill == null
              ? column.nullable
              : column.type.matches(".*int|decimal|varchar|date|datetime")
                  && column
                      .fill
                      .chars()
                      .allMatch(c -> c >= ' ' && c < 127 && c != '?' && c != '\\');
      columns.add(
          new SourceColumn(
              column.name,
              column.name,
              column.declared + " " + column.charset,
              type,
              "",
              column.fill,
              literal && column.extra.isEmpty()));
    }
    return new SourceTable(
        name,
        new Shape(name.table(), columns, key, false, "", 0, Set.of(), Set.of()),
        obstacle,
        false,
        remarks);
  }

  private static ValueType typeOf(Attribute column) {
    boolean unsigned = column.declared.contains("unsigned");
    return switch (column.type) {
      case "tinyint", "smallint", "mediumint", "year" -> ValueType.of(ValueType.Kind.INT);
      case "int" -> ValueType.of(unsigned ? ValueType.Kind.BIGINT : ValueType.Kind.INT);
      case "bigint" -> unsigned ? ValueType.decimal(20, 0) : ValueType.of(ValueType.Kind.BIGINT);
      case "bit" ->
          column.precision < Long.SIZE
              ? ValueType.of(ValueType.Kind.BIGINT)
              : ValueType.decimal(20, 0);
      case "decimal" -> ValueType.decimal(column.precision, column.scale);
      case "float" -> ValueType.of(ValueType.Kind.FLOAT);
      case "double" -> ValueType.of(ValueType.Kind.DOUBLE);
      case "date" -> ValueType.of(ValueType.Kind.DATE);
      case "datetime" -> ValueType.of(ValueType.Kind.TIMESTAMP);
      case "timestamp" -> ValueType.of(ValueType.Kind.INSTANT);
      case "json" -> ValueType.of(ValueType.Kind.JSON);
      case "time" -> ValueType.TEXT;
      default -> column.charset.isEmpty() ? ValueType.of(ValueType.Kind.BYTES) : ValueType.TEXT;
    };
  }
}
