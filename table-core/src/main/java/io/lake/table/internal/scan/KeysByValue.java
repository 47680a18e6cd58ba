package io.lake.table.internal.scan;

import io.lake.table.internal.datum.Projection;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.avro.Schema;

/**
 * Keeps the rows whose key column holds a wanted string. Their record keys cannot tell: {@code
 * id:1} is the value {@code 1} to one release of Hudi and the value {@code id:1} to another.
 */
final class KeysByValue implements RowCursor {
  private final RowCursor changes;
  private final String label;
  private final Set<String> wanted;
  private final Projection toKey;
  private final Projection toRow;
  private final DatumInput in = new DatumInput();

  /** The changes have the schema that {@link #widen} gives. */
  KeysByValue(RowCursor changes, Schema readSchema, String column, Set<String> wanted) {
    Schema wide = widen(readSchema, column);
    this.changes = changes;
    this.label = column + ":";
    this.wanted = wanted;
    this.toKey = new Projection(wide, widen(Schemas.project(wide, List.of()), column));
    this.toRow = new Projection(wide, readSchema);
  }

  /** Adds the key column, if the schema lacks it. */
  static Schema widen(Schema row, String column) {
    if (row.getField(column) != null) {
      return row;
    }
    List<Schema.Field> fields = new ArrayList<>();
    row.getFields().forEach(field -> fields.add(new Schema.Field(field, field.schema())));
    fields.add(
        new Schema.Field(
            column,
            Schema.createUnion(
                Schema.create(Schema.Type.NULL), Schema.create(Schema.Type.STRING))));
    return Schema.createRecord(row.getName(), null, row.getNamespace(), false, fields);
  }

  @Override
  public boolean next() throws IOException {
    while (changes.next()) {
      if (isWanted()) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean isDelete() {
    return changes.isDelete();
  }

  @Override
  public Bytes key() {
    return changes.key();
  }

  @Override
  public Bytes commitTime() {
    return changes.commitTime();
  }

  @Override
  public Bytes row() {
    return toRow.apply(changes.row());
  }

  @Override
  public void close() throws IOException {
    changes.close();
  }

  private boolean isWanted() {
    if (changes.isDelete()) {
      // It has no columns, so this goes by the value that it would be reported with.
      String key = changes.key().toString();
      return wanted.contains(key.startsWith(label) ? key.substring(label.length()) : key);
    }
    in.reset(toKey.apply(changes.row()));
    return in.readLong() == 1 && wanted.contains(in.readString());
  }
}
