package io.lake.table.internal.datum;

import static java.util.Objects.requireNonNullElse;

import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.Schemas;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What a schema records of the columns that were renamed or dropped.
 *
 * <p>Hudi's readers find a column by its name and know no default. So a change that gives a column
 * a new name, a name that files may still hold, or a default needs every file rewritten. Until that
 * is done it is <em>pending</em>: the schema carries the next one, and files get the columns of
 * both.
 */
public final class ColumnHistory {
  private static final String ID = "lake.id";
  private static final String RETIRED = "lake.retired";
  private static final String NEXT = "lake.next";
  private static final String REWRITTEN_AT = "lake.rewritten-at";

  private ColumnHistory() {}

  /** What a column keeps when it is renamed, and no other column of its table has ever had. */
  public static String idOf(Schema.Field column) {
    return requireNonNullElse(column.getProp(ID), column.name());
  }

  /** The row's columns by their {@link #idOf ids}. */
  public static Map<String, Schema.Field> byId(Schema row) {
    return row.getFields().stream()
        .collect(Collectors.toMap(ColumnHistory::idOf, column -> column));
  }

  /** The stored names that columns have given up, oldest first. */
  public static List<String> retired(Schema row) {
    return row.getObjectProp(RETIRED) instanceof List<?> names
        ? names.stream().map(String::valueOf).toList()
        : List.of();
  }

  /** Whether files may hold another column under this name. Spark takes no notice of case. */
  public static boolean isRetired(Schema row, String name) {
    return retired(row).stream().map(Schemas::nameOf).anyMatch(name::equalsIgnoreCase);
  }

  /** Whether files from before the column came lack its values, or hold others under its name. */
  public static boolean needsRewrite(Schema.Field column) {
    return column.getProp(ID) != null || ColumnRule.of(column).defaultValue() != null;
  }

  public static Schema add(Schema row, Schema.Field column) {
    List<Schema.Field> columns = new ArrayList<>(row.getFields());
    columns.add(
        isRetired(row, Schemas.nameOf(column))
            ? withId(column, column.name(), column.name() + "#" + retired(row).size())
            : column);
    return Schemas.withFields(row, columns);
  }

  public static Schema rename(Schema row, String from, String to) {
    Schema.Field renamed = Schemas.column(row, from);
    List<Schema.Field> columns = new ArrayList<>(row.getFields());
    columns.set(renamed.pos(), withId(renamed, Schemas.storedName(to), idOf(renamed)));
    columns.replaceAll(
        column -> {
          ColumnRule rule = ColumnRule.of(column);
          return from.equals(rule.orderedBy())
              ? new ColumnRule(rule.merge(), to, rule.defaultValue()).applyTo(column)
              : column;
        });
    return retire(Schemas.withFields(row, columns), renamed);
  }

  public static Schema drop(Schema row, String name) {
    return retire(Schemas.without(row, List.of(name)), Schemas.column(row, name));
  }

  /**
   * A writer's row with some columns as another schema has them. Each takes the place of the row's
   * column with its id or its name, or else goes last.
   */
  public static Schema withColumnsOf(Schema row, Schema other, Collection<String> names) {
    List<Schema.Field> columns = new ArrayList<>(row.getFields());
    for (Schema.Field taken : other.getFields()) {
      if (names.contains(Schemas.nameOf(taken))) {
        columns.replaceAll(
            own -> idOf(own).equals(idOf(taken)) || own.name().equals(taken.name()) ? taken : own);
        columns.add(taken);
      }
    }
    return Schemas.withFields(row, columns.stream().distinct().toList());
  }

  /** The schema that is pending, if one is. */
  public static Optional<Schema> next(Schema row) {
    return Optional.ofNullable(row.getProp(NEXT)).map(Schemas::parseRecord);
  }

  public static boolean isPending(Schema row) {
    return row.getProp(NEXT) != null;
  }

  /** The same columns, with this schema pending, or with null none. */
  public static Schema withNext(Schema row, @Nullable Schema next) {
    return Schemas.withProperty(row, NEXT, next == null ? null : next.toString());
  }

  /** The columns that new files get: the row's, and then those that only its next schema names. */
  public static Schema forFiles(Schema row) {
    return next(row)
        .map(
            next ->
                Schemas.withColumns(
                    withNext(row, null),
                    Schemas.columnNames(next),
                    name -> Schemas.column(next, name)))
        .orElse(row);
  }

  /**
   * The instant that last ended a pending change. Files that were live only before it may lack
   * columns.
   */
  public static Optional<String> rewrittenAt(Schema row) {
    return Optional.ofNullable(row.getProp(REWRITTEN_AT));
  }

  public static Schema rewrittenAt(Schema row, String instant) {
    return Schemas.withProperty(row, REWRITTEN_AT, instant);
  }

  /** Whether a read that was planned with this column gets its values from files of the schema. */
  public static boolean isReadable(Schema.Field column, Schema files) {
    Schema.Field stored = files.getField(column.name());
    return stored != null
        ? idOf(stored).equals(idOf(column))
        : !needsRewrite(column) && !isRetired(files, Schemas.nameOf(column));
  }

  private static Schema.Field withId(Schema.Field column, String storedName, String id) {
    Schema.Field copy = Schemas.copy(column, storedName, column.schema(), ID);
    copy.addProp(ID, id);
    return copy;
  }

  private static Schema retire(Schema row, Schema.Field column) {
    return Schemas.withProperty(
        row, RETIRED, Stream.concat(retired(row).stream(), Stream.of(column.name())).toList());
  }
}
