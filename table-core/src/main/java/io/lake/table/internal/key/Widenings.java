package io.lake.table.internal.key;

import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/**
 * The schema changes that are safe: they lose no value, Hudi's reader supports them in base files
 * and logs, and they leave stored keys, paths and ordering values unchanged.
 */
public final class Widenings {
  /**
   * A float does not widen: Hudi would read 0.1f as 0.1, and as 0.10000000149 once it is compacted.
   */
  private static final Set<Schema.Type> WIDER_THAN_INT =
      Set.of(Schema.Type.LONG, Schema.Type.DOUBLE);

  private Widenings() {}

  /** Whether changes that are all safe, or none, lead from one schema to the other. */
  public static boolean leadsTo(Schema from, Schema to) {
    List<String> before = ColumnHistory.retired(from);
    List<String> after = ColumnHistory.retired(to);
    if (Collections.indexOfSubList(after, before) != 0
        || ColumnRule.keepsFirstRow(from) != ColumnRule.keepsFirstRow(to)) {
      return false;
    }
    List<String> retired = after.subList(before.size(), after.size());
    Map<String, Schema.Field> added = new HashMap<>(ColumnHistory.byId(to));
    for (Schema.Field old : from.getFields()) {
      Schema.Field now = added.remove(ColumnHistory.idOf(old));
      boolean named =
          (now != null && now.name().equals(old.name())) || retired.contains(old.name());
      if (!named || (now != null && !widensType(old.schema(), now.schema(), false))) {
        return false;
      }
    }
    return added.values().stream().allMatch(column -> Schemas.isNullable(column.schema()));
  }

  /** Whether a column of one simple type may take another. */
  public static boolean widensValue(Schema from, Schema to) {
    if (to.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      return Schemas.fitsInDecimal(from, decimal)
          && to.getType() == (from.getLogicalType() == null ? Schema.Type.FIXED : from.getType());
    }
    boolean plain = from.getLogicalType() == null && to.getLogicalType() == null;
    return storedAlike(from, to)
        || (plain && from.getType() == Schema.Type.INT && WIDER_THAN_INT.contains(to.getType()));
  }

  /** Whether two simple types differ at most in properties that only Lake reads. */
  public static boolean storedAlike(Schema from, Schema to) {
    return from.getType() == to.getType()
        && Objects.equals(from.getLogicalType(), to.getLogicalType())
        && (from.equals(to)
            || (from.getType() != Schema.Type.FIXED && from.getType() != Schema.Type.ENUM));
  }

  /** Why the key, partition and ordering columns cannot become what they are in another schema. */
  public static List<String> objections(TableDefinition table, Schema wider) {
    List<String> objections = new ArrayList<>();
    for (Schema.Field from : table.schema().getFields()) {
      String name = Schemas.nameOf(from);
      Schema.Field to = wider.getField(from.name());
      if (to == null) {
        if (table.keyFields().contains(name)
            || table.partitionFields().contains(name)
            || name.equals(table.orderingField())) {
          objections.add(
              "its column '"
                  + name
                  + "' is a key, partition or ordering column, and so cannot be dropped or renamed");
        }
      } else if (table.keyFields().contains(name) && !sameNumbers(from, to)) {
        objections.add("widening its key column '" + name + "' so would change the stored keys");
      } else if (table.partitionFields().contains(name) && !sameNumbers(from, to)) {
        objections.add(
            "widening its partition column '" + name + "' so would change the partitions' paths");
      } else if (name.equals(table.orderingField()) && !sameOrderingBytes(from, to)) {
        objections.add(
            "widening its ordering column '"
                + name
                + "' so would change the ordering values in its index");
      }
    }
    return objections;
  }

  private static boolean widensFields(Schema narrow, Schema wide) {
    List<Schema.Field> from = narrow.getFields();
    List<Schema.Field> to = wide.getFields();
    return to.size() >= from.size()
        && from.stream()
            .allMatch(
                old ->
                    old.name().equals(to.get(old.pos()).name())
                        && widensType(old.schema(), to.get(old.pos()).schema(), true))
        && to.stream().skip(from.size()).allMatch(added -> Schemas.isNullable(added.schema()));
  }

  private static boolean widensType(Schema from, Schema to, boolean nested) {
    if (from.getType() != to.getType()) {
      return !nested && widensValue(from, to);
    }
    return switch (from.getType()) {
      case UNION ->
          Schemas.valueBranch(from) == Schemas.valueBranch(to)
              && widensType(Schemas.valueType(from), Schemas.valueType(to), nested);
      case ARRAY -> widensType(from.getElementType(), to.getElementType(), true);
      case MAP -> widensType(from.getValueType(), to.getValueType(), true);
      case RECORD -> widensFields(from, to);
      // Hudi's vectorized reader, which Spark uses by default, fails on a nested type that has
      // changed.
      default ->
          (nested ? storedAlike(from, to) : widensValue(from, to)) && rangeOf(from) <= rangeOf(to);
    };
  }

  /** Tells apart the SQL types that share an Avro type. */
  private static int rangeOf(Schema type) {
    return type.getObjectProp(Schemas.PRECISION) instanceof Integer digits
        ? digits
        : Schemas.bitsOf(type);
  }

  /** Whether every value keeps its digits, and so its text. */
  private static boolean sameNumbers(Schema.Field narrow, Schema.Field wide) {
    Schema from = Schemas.valueType(narrow.schema());
    Schema to = Schemas.valueType(wide.schema());
    if (from.getLogicalType() instanceof LogicalTypes.Decimal a
        && to.getLogicalType() instanceof LogicalTypes.Decimal b) {
      return a.getScale() == b.getScale();
    }
    return from.getType() == to.getType() || to.getType() == Schema.Type.LONG;
  }

  private static boolean sameOrderingBytes(Schema.Field from, Schema.Field to) {
    return sameNumbers(from, to)
        && new OrderingCodec(from).isNarrow() == new OrderingCodec(to).isNarrow();
  }
}
