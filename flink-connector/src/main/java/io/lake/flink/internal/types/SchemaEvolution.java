package io.lake.flink.internal.types;

import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/**
 * Works out what a declaration makes of a table's schema. Stored columns keep their places, their
 * nullability, their rules and, unless they are widened, their exact Avro types. New ones follow
 * them.
 */
public final class SchemaEvolution {
  /** Who declares the columns. */
  public enum Source {
    /** A writer, which may not know every column, or the widest type of each. */
    WRITER,
    /**
     * {@code ALTER TABLE}, which states them all, and may give a new column the name of an earlier
     * one.
     */
    ALTER
  }

  private final List<String> refusals = new ArrayList<>();
  private final List<String> lacking = new ArrayList<>();
  private final List<String> added = new ArrayList<>();
  private final Source source;
  private final Schema schema;
  private final Schema rows;

  public SchemaEvolution(TableDefinition table, Schema declared, Source source) {
    this.source = source;
    schema = record("", Typed.of(table.schema()), Typed.of(declared));
    if (!lacking.isEmpty() && !added.isEmpty()) {
      refusals.add(
          "its column '%s' is not declared, and '%s' is new. To rename a column, use ALTER TABLE; to add one, declare the others too"
              .formatted(lacking.get(0), added.get(0)));
    }
    if (ColumnRule.keepsFirstRow(table.schema()) != ColumnRule.keepsFirstRow(declared)) {
      refusals.add("its 'merge.first-row' is " + ColumnRule.keepsFirstRow(table.schema()));
    }
    refusals.addAll(Values.objectionsToWidening(table, schema));
    rows = refusals.isEmpty() ? declaredPart(Typed.of(schema), Typed.of(declared)) : schema;
    refusals.addAll(Values.objectionsToWidening(table.withSchema(rows), schema));
  }

  /**
   * The part of {@link #schema} that is declared, with the declared types where those are narrower.
   */
  public Schema rows() {
    return rows;
  }

  /** The table's schema with every change that is allowed. */
  public Schema schema() {
    return schema;
  }

  /** A clause about the table for each change that is not allowed. */
  public List<String> refusals() {
    return List.copyOf(refusals);
  }

  /**
   * @param depth 0 for the table, 1 for a column
   */
  private record Typed(Schema avro, LogicalType flink, int depth) {
    static Typed of(Schema row) {
      return new Typed(row, AvroSchemas.toRowType(row), 0);
    }

    /** Another type in the place of the value's. */
    Schema with(Schema value) {
      if (!avro.isUnion()) {
        return value;
      }
      List<Schema> branches = new ArrayList<>(avro.getTypes());
      branches.set(Schemas.valueBranch(avro), value);
      return Schema.createUnion(branches);
    }

    Schema value() {
      return Schemas.valueType(avro);
    }

    Typed field(Schema.Field field) {
      return new Typed(field.schema(), flink.getChildren().get(field.pos()), depth + 1);
    }

    Typed element() {
      return new Typed(
          flink.is(LogicalTypeRoot.ARRAY) ? value().getElementType() : value().getValueType(),
          Columns.element(flink),
          depth + 1);
    }

    /** Nullability may differ: the encoder refuses a null where the table has no room for one. */
    String describe() {
      return flink.asSummaryString().replace(" NOT NULL", "");
    }
  }

  private Schema evolve(String column, Typed stored, Typed declared) {
    if (stored.describe().equals(declared.describe())) {
      return stored.avro;
    }
    Schema value =
        !stored.flink.is(declared.flink.getTypeRoot())
            ? scalar(column, stored, declared)
            : switch (stored.flink.getTypeRoot()) {
              case ROW -> record(column + ".", stored, declared);
              case ARRAY ->
                  Schema.createArray(evolve(column, stored.element(), declared.element()));
              case MAP -> Schema.createMap(evolve(column, stored.element(), declared.element()));
              default -> scalar(column, stored, declared);
            };
    return stored.with(value);
  }

  private static Schema declaredPart(Typed stored, Typed declared) {
    if (stored.describe().equals(declared.describe())) {
      return stored.avro;
    }
    return stored.with(
        switch (stored.flink.getTypeRoot()) {
          case ROW ->
              withFields(
                  stored.value(),
                  stored.value().getFields().stream()
                      .filter(field -> declared.value().getField(field.name()) != null)
                      .map(
                          field ->
                              retyped(
                                  field,
                                  declaredPart(
                                      stored.field(field),
                                      declared.field(declared.value().getField(field.name())))))
                      .toList());
          case ARRAY -> Schema.createArray(declaredPart(stored.element(), declared.element()));
          case MAP -> Schema.createMap(declaredPart(stored.element(), declared.element()));
          default -> declared.value();
        });
  }

  private Schema record(String prefix, Typed stored, Typed declared) {
    Schema old = stored.value();
    List<Schema.Field> fields = new ArrayList<>();
    for (Schema.Field field : old.getFields()) {
      String column = prefix + Schemas.nameOf(field);
      Schema.Field given = Schemas.find(declared.value(), field.name());
      Schema type = field.schema();
      if (given == null) {
        lack(column, field);
      } else if (!given.name().equals(field.name())) {
        refusals.add(
            "Hudi has stored its column '"
                + prefix
                + field.name()
                + "' under a name that Avro's specification does not allow, which Lake reads but does not write");
      } else {
        type = evolve(column, stored.field(field), declared.field(given));
        if (!ColumnRule.of(given).equals(ColumnRule.of(field))) {
          refusals.add(
              "its column '"
                  + column
                  + "' keeps the merge function, the order and the default that it was added with. To change them, add a new column");
        }
      }
      fields.add(retyped(field, type));
    }
    Schema record = withFields(old, fields);
    for (Schema.Field field : declared.value().getFields()) {
      if (Schemas.find(old, Schemas.nameOf(field)) == null) {
        record = add(prefix + Schemas.nameOf(field), record, declared.field(field), field);
      }
    }
    return record;
  }

  private void lack(String column, Schema.Field field) {
    if (source == Source.ALTER) {
      refusals.add(
          "its column '"
              + column
              + "' is not declared, and only a top-level column can be dropped or renamed, with DROP or RENAME");
    } else if (!Schemas.isNullable(field.schema())) {
      refusals.add(
          "its column '"
              + column
              + "' is NOT NULL and not declared, so new rows would have no value in it");
    } else {
      lacking.add(column);
    }
  }

  private Schema add(String column, Schema record, Typed type, Schema.Field field) {
    added.add(column);
    if (!Schemas.isNullable(field.schema())) {
      refusals.add(
          "it has no column '"
              + column
              + "', and a new column cannot be NOT NULL, as stored rows have no value in it");
    }
    List<String> formerNames = Values.formerNames(record);
    if (!formerNames.contains(column)) {
      return Values.withColumn(record, field);
    }
    if (source == Source.WRITER) {
      refusals.add(
          "its column '"
              + column
              + "' has been dropped or renamed, and only ALTER TABLE adds one of that name again");
    }
    // Avro names a decimal or a ROW after its column, and a renamed column still has that type.
    RowType alone = RowType.of(new LogicalType[] {type.flink}, new String[] {column});
    return Values.withColumn(
        record,
        retyped(
            field,
            AvroSchemas.of("again" + formerNames.size(), alone).getFields().get(0).schema()));
  }

  private static Schema.Field retyped(Schema.Field field, Schema type) {
    return type.equals(field.schema()) ? field : Schemas.copy(field, field.name(), type);
  }

  private static Schema withFields(Schema record, List<Schema.Field> fields) {
    return fields.equals(record.getFields()) ? record : Schemas.withFields(record, fields);
  }

  private Schema scalar(String column, Typed stored, Typed declared) {
    boolean widens = holds(declared, stored);
    if (widens && Values.widens(stored.value(), declared.value(), stored.depth > 1)) {
      return declared.value();
    }
    if (source == Source.WRITER
        && holds(stored, declared)
        && Values.widens(declared.value(), stored.value(), stored.depth > 1)) {
      return stored.value();
    }
    String reason =
        widens
            ? "Hudi's reader does not follow a wider type inside a ROW, ARRAY or MAP"
            : holds(stored, declared)
                ? "a type cannot be narrowed"
                : "that is no widening that keeps every value and that Hudi's reader follows";
    refusals.add(
        "its column '%s' is %s, not %s, and %s"
            .formatted(column, stored.describe(), declared.describe(), reason));
    return stored.value();
  }

  /** Adds to the table's rules those of the SQL types that share an Avro type. */
  private static boolean holds(Typed wide, Typed narrow) {
    return Values.widens(narrow.value(), wide.value(), false)
        && (wide.flink.isAnyOf(LogicalTypeRoot.DECIMAL, LogicalTypeRoot.DOUBLE)
            || (wide.flink.isAnyOf(
                    LogicalTypeFamily.INTEGER_NUMERIC,
                    LogicalTypeFamily.TIME,
                    LogicalTypeFamily.TIMESTAMP)
                && LogicalTypeChecks.getPrecision(wide.flink)
                    >= LogicalTypeChecks.getPrecision(narrow.flink)));
  }
}
