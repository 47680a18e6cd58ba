package io.lake.replicate.postgres;

import static io.lake.replicate.database.Connections.query;

import io.lake.replicate.database.SourceTable;
import io.lake.replicate.model.ArrayText;
import io.lake.replicate.model.Selection;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.SourceColumn;
import io.lake.replicate.model.TableName;
import io.lake.replicate.model.ValueType;
import io.lake.table.spi.common.Text;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads tables' shapes from PostgreSQL's catalog. */
final class PostgresCatalog {
  private static final String TABLES =
      """
      SELECT c.oid, n.nspname, c.relname, c.relpersistence, c.relreplident, c.relfilenode, c.relnatts,
        c.reltoastrelid <> 0 OR c.relkind = 'p' AS toasts,
        has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE') AS readable,
        pg_has_role(c.relowner, 'USAGE') AS owned, pg_get_userbyid(c.relowner) AS owner, row_security_active(c.oid) AS filtered,
        (SELECT (i.indkey::int2[])[0:i.indnkeyatts - 1]::text FROM pg_index i WHERE i.indrelid = c.oid AND i.indimmediate
          AND CASE c.relreplident WHEN 'i' THEN i.indisreplident ELSE i.indisprimary END) AS key,
        (SELECT k.oid FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'p') AS constraint,
        (SELECT r.oid FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid WHERE r.prrelid = c.oid AND p.pubname = ?) AS published
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't' AND c.oid >= 16384
        AND n.nspname <> 'information_schema' AND (? = '' OR c.oid::text = ?)
      ORDER BY 2, 3""";

  private static final String COLUMNS =
      """
      SELECT a.attrelid, a.attnum, a.attname, a.atttypid, a.atttypmod, a.attndims, a.attgenerated <> '' AS generated, a.xmin::text AS stamp,
        CASE WHEN a.atthasmissing THEN a.attmissingval::text END AS fill
      FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
      WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.oid >= 16384 AND a.attnum > 0 AND NOT a.attisdropped AND (? = '' OR c.oid::text = ?)
      ORDER BY 1, 2""";

  /**
   * A partition whose row type is older than its link to the parent was attached with whatever rows
   * it had.
   */
  private static final String PARTITIONS =
      """
      SELECT pg_partition_root(c.oid)::oid AS root, c.oid, c.relfilenode, c.relreplident, c.relpersistence = 'p' AND c.relkind <> 'f' AS logged, c.relkind = 'p' AS parent,
        t.xmin::text <> i.xmin::text AS attached
      FROM pg_class c JOIN pg_inherits i ON i.inhrelid = c.oid JOIN pg_type t ON t.oid = c.reltype
      WHERE c.relispartition AND c.relkind IN ('r', 'p', 'f')""";

  private static final String TYPES =
      """
      SELECT t.oid, t.typbasetype, t.typtypmod, CASE WHEN t.typinput = 'array_in'::regproc AND t.typdelim = ',' THEN t.typelem ELSE 0 END AS element,
        (SELECT array_agg(e.oid || ' ' || e.enumlabel)::text FROM pg_enum e WHERE e.enumtypid = t.oid) AS labels,
        (SELECT array_agg(a.atttypid ORDER BY a.attnum)::text FROM pg_attribute a WHERE a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped) AS fields
      FROM pg_type t WHERE t.typtype IN ('d', 'e') OR (t.typtype = 'c' AND t.oid >= 16384) OR t.typinput = 'array_in'::regproc""";

  private static final int NUMERIC = 1700;
  private static final Map<Long, ValueType.Kind> KINDS =
      Map.ofEntries(
          Map.entry(16L, ValueType.Kind.BOOLEAN),
          Map.entry(17L, ValueType.Kind.BYTES),
          Map.entry(20L, ValueType.Kind.BIGINT),
          Map.entry(21L, ValueType.Kind.INT),
          Map.entry(23L, ValueType.Kind.INT),
          Map.entry(26L, ValueType.Kind.BIGINT),
          Map.entry(700L, ValueType.Kind.FLOAT),
          Map.entry(701L, ValueType.Kind.DOUBLE),
          Map.entry(1082L, ValueType.Kind.DATE),
          Map.entry(1114L, ValueType.Kind.TIMESTAMP),
          Map.entry(1184L, ValueType.Kind.INSTANT));

  /** A domain, an array, an enum or a composite. An oid is 0 where there is none. */
  private record Type(
      long base, int modifier, long element, List<String> labels, List<String> fields) {}

  private record Attribute(
      long table,
      String number,
      String name,
      long type,
      int modifier,
      int dimensions,
      boolean generated,
      String stamp,
      @Nullable String fill) {}

  private record Partition(
      long root,
      long oid,
      long file,
      String identity,
      boolean logged,
      boolean parent,
      boolean attached) {}

  private final Selection selection;
  private final String user;
  private final Map<Long, Type> types = new HashMap<>();
  private final Map<Long, List<Attribute>> attributes;
  private final Map<Long, List<Partition>> partitions;

  private PostgresCatalog(Connection connection, Selection selection, String user, String only)
      throws SQLException {
    this.selection = selection;
    this.user = user;
    query(
            connection,
            TYPES,
            row ->
                Map.entry(
                    row.getLong("oid"),
                    new Type(
                        row.getLong("typbasetype"),
                        row.getInt("typtypmod"),
                        row.getLong("element"),
                        listOf(row.getString("labels")),
                        listOf(row.getString("fields")))))
        .forEach(type -> types.put(type.getKey(), type.getValue()));
    attributes =
        query(
                connection,
                COLUMNS,
                row ->
                    new Attribute(
                        row.getLong("attrelid"),
                        row.getString("attnum"),
                        row.getString("attname"),
                        row.getLong("atttypid"),
                        row.getInt("atttypmod"),
                        row.getInt("attndims"),
                        row.getBoolean("generated"),
                        row.getString("stamp"),
                        row.getString("fill")),
                only,
                only)
            .stream()
            .collect(Collectors.groupingBy(Attribute::table));
    partitions =
        query(
                connection,
                PARTITIONS,
                row ->
                    new Partition(
                        row.getLong("root"),
                        row.getLong("oid"),
                        row.getLong("relfilenode"),
                        row.getString("relreplident"),
                        row.getBoolean("logged"),
                        row.getBoolean("parent"),
                        row.getBoolean("attached")))
            .stream()
            .collect(Collectors.groupingBy(Partition::root));
  }

  /**
   * The chosen tables. The connection must be in a transaction that sees one snapshot.
   *
   * @param only a table's oid; empty for all
   */
  static Map<TableName, SourceTable> read(
      Connection connection, Selection selection, String user, String publication, String only)
      throws SQLException {
    PostgresCatalog catalog = new PostgresCatalog(connection, selection, user, only);
    Map<TableName, SourceTable> tables = new LinkedHashMap<>();
    for (SourceTable table : query(connection, TABLES, catalog::tableOf, publication, only, only)) {
      if (selection.includes(table.name())) {
        tables.put(table.name(), table);
      }
    }
    return tables;
  }

  static String quote(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  static String quote(TableName name) {
    return quote(name.schema()) + "." + quote(name.table());
  }

  /** A type as the log states it, with whether the column is among those that name a row there. */
  static String declared(long type, int modifier, boolean identifies) {
    return type + "/" + modifier + (identifies ? " key" : "");
  }

  private SourceTable tableOf(ResultSet row) throws SQLException {
    long oid = row.getLong("oid");
    TableName name = new TableName(row.getString("nspname"), row.getString("relname"));
    List<Attribute> all = attributes.getOrDefault(oid, List.of());
    List<Partition> parts = partitions.getOrDefault(oid, List.of());
    String identity = row.getString("relreplident");
    List<String> key =
        listOf(row.getString("key")).stream()
            .flatMap(
                number ->
                    all.stream()
                        .filter(column -> column.number.equals(number))
                        .map(Attribute::name))
            .toList();
    Set<String> relies = new TreeSet<>(Set.of("published " + row.getString("published")));
    // While a key is dropped and added again, rows may share it.
    relies.add("key " + row.getString("constraint"));
    Set<String> suspects = new TreeSet<>();
    for (Partition part : parts) {
      relies.add("partition " + part.oid + " " + part.file);
      if (part.attached) {
        suspects.add("attached " + part.oid);
      }
    }
    List<SourceColumn> columns = new ArrayList<>();
    List<String> remarks = new ArrayList<>();
    boolean partitioned = row.getLong("relfilenode") == 0;
    for (Attribute column : all) {
      if (column.generated) {
        remarks.add(
            "the generated column "
                + Text.quote(column.name)
                + " is left out, as the log does not carry it");
        continue;
      }
      ValueType type =
          selection.typeOf(
              name,
              column.name,
              column.dimensions > 1 ? ValueType.TEXT : typeOf(column.type, column.modifier));
      if (type != null) {
        relies.addAll(spellingOf(column.type));
      }
      // Only partitions have rows, and so only they record what those hold in a new column.
      columns.add(
          new SourceColumn(
              column.number,
              column.name,
              declared(
                  column.type, column.modifier, identity.equals("f") || key.contains(column.name)),
              type,
              column.stamp,
              column.fill == null ? null : ArrayText.elementsOf(column.fill).get(0),
              !partitioned));
    }
    boolean sameIdentity =
        parts.stream().allMatch(part -> part.parent || part.identity.equals(identity));
    Shape shape =
        new Shape(
            Long.toString(oid),
            columns,
            key,
            row.getBoolean("toasts") && !identity.equals("f"),
            row.getString("relfilenode"),
            row.getInt("relnatts"),
            relies,
            suspects);
    String table = quote(name);
    String obstacle = null;
    if (!row.getString("relpersistence").equals("p")
        || !parts.stream().allMatch(Partition::logged)) {
      obstacle = "the log does not have its changes. Run: ALTER TABLE " + table + " SET LOGGED";
    } else if (!sameIdentity) {
      obstacle = "its partitions differ from it in their REPLICA IDENTITY. Give all the same";
    } else if (!identity.equals("f") && (key.isEmpty() || identity.equals("n"))) {
      obstacle =
          "the log cannot name its rows. Add a primary key, or run: ALTER TABLE "
              + table
              + " REPLICA IDENTITY FULL";
    }
    String denial = obstacle == null ? denialOf(row, name) : null;
    return new SourceTable(
        name, shape, denial != null ? denial : obstacle, denial != null, remarks);
  }

  private @Nullable String denialOf(ResultSet row, TableName name) throws SQLException {
    if (!row.getBoolean("owned")) {
      return "only its owner can publish its changes. Run: GRANT "
          + quote(row.getString("owner"))
          + " TO "
          + quote(user);
    }
    if (!row.getBoolean("readable")) {
      return "it cannot be read. Run: GRANT USAGE ON SCHEMA %s TO %s; GRANT SELECT ON %s TO %s"
          .formatted(quote(name.schema()), quote(user), quote(name), quote(user));
    }
    return row.getBoolean("filtered")
        ? "row security hides some of its rows. Run: ALTER ROLE " + quote(user) + " BYPASSRLS"
        : null;
  }

  private ValueType typeOf(long oid, int modifier) {
    Type type = types.get(oid);
    if (type != null && type.base != 0) {
      return typeOf(type.base, type.modifier);
    }
    if (type != null && type.element != 0) {
      ValueType element = typeOf(type.element, modifier);
      return element.array() ? ValueType.TEXT : element.asArray();
    }
    if (oid == NUMERIC && modifier >= Integer.BYTES) {
      int digits = modifier - Integer.BYTES;
      return ValueType.decimal(digits >> 16, digits & 0xFFFF);
    }
    return ValueType.of(KINDS.getOrDefault(oid, ValueType.Kind.TEXT));
  }

  /**
   * What the text of a type's values rests on. Renaming an enum's label or adding a composite's
   * field changes every row.
   */
  private List<String> spellingOf(long oid) {
    Type type = types.get(oid);
    if (type == null) {
      return List.of();
    }
    List<String> facts = new ArrayList<>(type.labels);
    facts.addAll(spellingOf(Math.max(type.base, type.element)));
    if (!type.fields.isEmpty()) {
      facts.add("fields " + oid + " " + type.fields);
    }
    type.fields.forEach(field -> facts.addAll(spellingOf(Long.parseLong(field))));
    return facts;
  }

  private static List<String> listOf(@Nullable String array) {
    return array == null
        ? List.of()
        : ArrayText.elementsOf(array).stream().map(String::valueOf).toList();
  }
}
