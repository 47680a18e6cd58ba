package io.lake.table.internal.key;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.datum.Cells;
import io.lake.table.internal.datum.ColumnMapping;
import io.lake.table.internal.datum.ScalarValues;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** What the columns of a schema hold in a row that has never set them. */
public final class Defaults {
  private Defaults() {}

  /**
   * The column's datum; null if it is NOT NULL and has no default. Refuses a default that does not
   * fit.
   */
  public static byte @Nullable [] of(Schema.Field column) {
    String text = ColumnRule.of(column).defaultValue();
    DatumOutput datum = new DatumOutput(16);
    if (column.schema().isUnion()) {
      int branch = Schemas.valueBranch(column.schema());
      datum.writeLong(text == null ? 1 - branch : branch);
    }
    if (text != null) {
      datum.writeRaw(ScalarValues.encode(column, ColumnValues.coerce(column, text)));
    }
    return datum.size() == 0 ? null : datum.toByteArray();
  }

  /** Turns whole rows into those of a later schema, each valid until the next. Not thread-safe. */
  public static UnaryOperator<Bytes> upgrade(Schema from, Schema to) {
    ColumnMapping mapping = new ColumnMapping(from, to);
    if (mapping.changesNothing()) {
      return UnaryOperator.identity();
    }
    List<byte @Nullable []> defaults = to.getFields().stream().map(Defaults::of).toList();
    DatumOutput out = new DatumOutput();
    Bytes view = new Bytes();
    return row -> {
      Cells cells = mapping.apply(row, Bytes.NONE, null);
      out.clear();
      for (int column = 0; column < defaults.size(); column++) {
        if (cells.has(column)) {
          cells.copy(column, out);
        } else {
          out.writeRaw(requireNonNull(defaults.get(column)));
        }
      }
      return out.view(view);
    };
  }
}
