package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import java.util.List;
import org.apache.avro.Schema;

/** Splits Avro values of one type into the columns beneath it. */
final class Shredder {
  private final Schema.Type type;
  private final int valueBranch;
  private final int definition;
  private final int itemRepetition;
  private final Shredder[] children;
  private final PlainColumn[] columns;

  /** {@code node} is what {@link SchemaWriter} made of {@code schema}. */
  Shredder(Schema schema, SchemaNode node, List<PlainColumn> allColumns) {
    Schema value = Schemas.valueType(schema);
    type = value.getType();
    valueBranch = schema.isUnion() ? Schemas.valueBranch(schema) : -1;
    definition = node.definition();
    itemRepetition = node.repetition() + 1;
    columns = node.leaves().map(leaf -> allColumns.get(leaf.column())).toArray(PlainColumn[]::new);
    List<Schema> childTypes =
        switch (type) {
          case RECORD -> value.getFields().stream().map(Schema.Field::schema).toList();
          case ARRAY -> List.of(value.getElementType());
          case MAP -> List.of(Schema.create(Schema.Type.STRING), value.getValueType());
          default -> List.of();
        };
    SchemaNode parent = type == Schema.Type.ARRAY || type == Schema.Type.MAP ? node.child(0) : node;
    children = new Shredder[childTypes.size()];
    for (int i = 0; i < children.length; i++) {
      children[i] = new Shredder(childTypes.get(i), parent.child(i), allColumns);
    }
  }

  void write(DatumInput in, int repetition) {
    if (valueBranch >= 0 && !hasValue(in)) {
      writeNulls(repetition, definition - 1);
    } else if (children.length == 0) {
      columns[0].write(in, repetition);
    } else if (type == Schema.Type.RECORD) {
      writeChildren(in, repetition);
    } else {
      writeItems(in, repetition);
    }
  }

  private boolean hasValue(DatumInput in) {
    int branch = in.readByte();
    if ((branch & ~2) != 0) {
      throw new MalformedDataException("a nullable value has a branch other than 0 and 1");
    }
    return branch >> 1 == valueBranch;
  }

  private void writeChildren(DatumInput in, int repetition) {
    for (Shredder child : children) {
      child.write(in, repetition);
    }
  }

  private void writeItems(DatumInput in, int repetition) {
    int next = repetition;
    for (long count = in.readLong(); count != 0; count = in.readLong()) {
      if (count < 0) {
        count = -count;
        in.readLong(); // The block's size in bytes.
      }
      for (long i = 0; i < count; i++) {
        writeChildren(in, next);
        next = itemRepetition;
      }
    }
    if (next != itemRepetition) {
      writeNulls(repetition, definition);
    }
  }

  private void writeNulls(int repetition, int level) {
    for (PlainColumn column : columns) {
      column.writeNull(repetition, level);
    }
  }
}
