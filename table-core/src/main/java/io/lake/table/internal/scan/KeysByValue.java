package io.lake.table.internal.scan;

import io.lake.table.internal.datum.Projection;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.avro.Schema;

/**
 * Keeps the rows whose key column holds a wanted string. Their record keys cannot tell: {@code
 * id:1} is the value {@code 1} to one release of Hudi and the value {@code id:1} to another.
 */
final class KeysByValue extends ForwardingCursor {
  private final String label;
  private final Set<String> wanted;
  private final Projection toKey;
  private final Projection toRow;
  private final DatumInput in = new DatumInput();

  /** The changes have the schema that {@link #widen} gives. */
  KeysByValue(RowCursor changes, Schema readSchema, String column, Set<String> wanted) {
    super(changes);
    Schema wide = widen(readSchema, column);
    this.label = column + ":";
    this.wanted = wanted;
    this.toKey = new Projection(wide, widen(Schemas.project(wide, List.of()), column));
    this.toRow = new Projection(wide, readSchema);
  }

  /** Adds the key column, if the schema lacks it. */
  static Schema widen(Schema row, String column) {
    return Schemas.withColumns(
        row, List.of(column), name -> new Schema.Field(name, Schemas.nullableString()));
  }

  @Override
  public boolean next() throws IOException {
    while (source.next()) {
      if (isWanted()) {
        return true;
      }
    }
    return false;
  }

  @Override
  public Bytes row() throws IOException {
    return toRow.apply(source.row());
  }

  private boolean isWanted() throws IOException {
    if (source.isDelete()) {
      // It has no columns, so this goes by the value that it would be reported with.
      String key = source.key().toString();
      return wanted.contains(key.startsWith(label) ? key.substring(label.length()) : key);
    }
    in.reset(toKey.apply(source.row()));
    return in.readLong() == 1 && wanted.contains(in.readString());
  }
}
