package io.lake.table.internal.parquet;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Schemas;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;

/** Matches a read schema to a file's schema by name, and collects the columns that it needs. */
final class Resolver {
  private final List<ColumnReader> columns = new ArrayList<>();
  private final SparkCalendar calendar;

  Resolver(SparkCalendar calendar) {
    this.calendar = calendar;
  }

  List<ColumnReader> columns() {
    return columns;
  }

  /** A field of a group, whose columns are added to {@link #columns}. */
  Assembler field(SchemaNode group, Schema.Field field) {
    Optional<SchemaNode> stored = group.child(field.name());
    return stored.isPresent()
        ? resolve(Shape.of(stored.get()), field.schema())
        : missing(group, field);
  }

  private static Assembler missing(SchemaNode group, Schema.Field field) {
    if (!Schemas.isNullable(field.schema())) {
      throw new LakeException(
          "The Parquet file has no column "
              + Text.quote(field.name())
              + (group.path().isEmpty() ? "" : " in " + group.label())
              + ", which is read as NOT NULL. Add the column, or make it nullable.");
    }
    return new Assembler.Missing(field.schema().getIndexNamed("null"));
  }

  private Assembler resolve(Shape shape, Schema target) {
    if (target.isUnion() && !(target.isNullable() && target.getTypes().size() == 2)) {
      throw shape.node().unsupported("is read as a union other than a nullable type");
    }
    int firstColumn = columns.size();
    Assembler value = present(shape, Schemas.valueType(target));
    if (shape.presence() == 0 && !target.isUnion()) {
      return value;
    }
    int branch = target.isUnion() ? Schemas.valueBranch(target) : Assembler.Maybe.NOT_NULLABLE;
    return new Assembler.Maybe(
        shape.node(), shape.presence(), branch, columnsFrom(firstColumn), value);
  }

  private Assembler present(Shape shape, Schema target) {
    SchemaNode node = shape.node();
    int firstColumn = columns.size();
    return switch (shape.kind()) {
      case VALUE -> new Assembler.Value(add(node), Converter.of(node, target, calendar));
      case ROW -> {
        expect(node, "a row", target, Schema.Type.RECORD);
        Assembler fields =
            new Assembler.Fields(
                target.getFields().stream()
                    .map(field -> field(node, field))
                    .toArray(Assembler[]::new));
        yield columns.size() > firstColumn ? fields : withLevelsOnly(node, fields);
      }
      case BARE_LIST, LIST -> {
        expect(node, "a list", target, Schema.Type.ARRAY);
        Assembler element = resolve(shape.item(), target.getElementType());
        yield new Assembler.Items(node, columnsFrom(firstColumn), element);
      }
      case MAP -> {
        expect(node, "a map", target, Schema.Type.MAP);
        Assembler[] entry = {
          key(Shape.of(node.child(0))), resolve(shape.item(), target.getValueType())
        };
        yield new Assembler.Items(node, columnsFrom(firstColumn), new Assembler.Fields(entry));
      }
    };
  }

  private Assembler key(Shape key) {
    SchemaNode node = key.node();
    if (LeafType.of(node).meaning() == LeafType.Meaning.TEXT) {
      return resolve(key, Schema.create(Schema.Type.STRING));
    }
    ColumnReader column = add(node);
    return new Assembler.Maybe(
        node,
        key.presence(),
        Assembler.Maybe.NOT_NULLABLE,
        new ColumnReader[] {column},
        new Assembler.Value(column, Converter.unmarkedKey(node)));
  }

  /** When none of a row's stored fields is read, one of its columns still tells where it occurs. */
  private Assembler withLevelsOnly(SchemaNode row, Assembler fields) {
    ColumnReader column = add(row.leaves().findFirst().orElseThrow());
    return avro -> {
      column.skipValue(row.repetition());
      fields.read(avro);
    };
  }

  private static void expect(SchemaNode node, String stored, Schema target, Schema.Type type) {
    if (target.getType() != type) {
      throw Converter.mismatch(node, stored, target);
    }
  }

  private ColumnReader add(SchemaNode node) {
    ColumnReader column = new ColumnReader(node);
    columns.add(column);
    return column;
  }

  private ColumnReader[] columnsFrom(int first) {
    return columns.subList(first, columns.size()).toArray(ColumnReader[]::new);
  }
}
