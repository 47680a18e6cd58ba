package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import java.util.List;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Rows in memory, split into the columns that {@link SchemaWriter} makes of their schema. */
final class PlainRows {
  final SchemaNode root;
  final List<PlainColumn> columns;
  private final Shredder[] fields;

  /** Null for a nested field. */
  private final @Nullable FlatShredder[] flatFields;

  private final int[] present = new int[DatumBatch.MOST_ROWS];
  private final DatumInput in = new DatumInput();

  PlainRows(Schema schema) {
    root = SchemaNode.parse(SchemaWriter.elementsOf(schema));
    columns = root.leaves().map(PlainColumn::new).toList();
    fields =
        schema.getFields().stream()
            .map(field -> new Shredder(field.schema(), root.child(field.pos()), columns))
            .toArray(Shredder[]::new);
    flatFields = new FlatShredder[fields.length];
    for (Schema.Field field : schema.getFields()) {
      SchemaNode node = root.child(field.pos());
      if (node.isLeaf()) {
        flatFields[field.pos()] = new FlatShredder(field.schema(), columns.get(node.column()));
      }
    }
  }

  /** Adds a row, which is one Avro datum cut in two between any two fields. */
  void add(Bytes head, Bytes tail) {
    int field = 0;
    for (in.reset(head); field < fields.length && in.remaining() > 0; field++) {
      fields[field].write(in, 0);
    }
    int left = in.remaining();
    for (in.reset(tail); field < fields.length; field++) {
      fields[field].write(in, 0);
    }
    if (left + in.remaining() != 0) {
      throw new MalformedDataException(
          "a row has " + (left + in.remaining()) + " bytes after its last column");
    }
  }

  /** Adds the rows of a batch, and empties it. */
  void add(DatumBatch rows) {
    for (int field = 0; field < fields.length; field++) {
      FlatShredder flat = flatFields[field];
      if (flat != null) {
        flat.write(rows, present);
        continue;
      }
      for (int row = 0; row < rows.count; row++) {
        fields[field].write(rows.read(row, in), 0);
        rows.positions[row] = in.position();
      }
    }
    rows.finish();
  }

  /** Adds one field of a row from the input. The caller adds the others. */
  void addField(int field, DatumInput value) {
    fields[field].write(value, 0);
  }

  /** The columns of a field. */
  List<PlainColumn> columnsOf(int field) {
    return root.child(field).leaves().map(leaf -> columns.get(leaf.column())).toList();
  }

  /** The size of the values, and a byte for each entry. */
  long bytes() {
    long bytes = 0;
    for (PlainColumn column : columns) {
      bytes += (long) column.plain.size() + column.entries;
    }
    return bytes;
  }
}
