package io.lake.table.internal.datum;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A reusable view of the values of one row, any of which may be omitted. */
public final class Cells {
  private final Schema.Field[] columns;
  private final FieldOffsets offsets;
  private final DatumInput in = new DatumInput();
  private byte[] array = new byte[0];

  public Cells(Schema row) {
    columns = row.getFields().toArray(Schema.Field[]::new);
    offsets = new FieldOffsets(row, columns.length);
  }

  public Cells wrap(Bytes row) {
    return wrap(row, Bytes.NONE);
  }

  /**
   * Points this instance at a row.
   *
   * @param omitted a bit for each column that the datum has no bytes for
   */
  public Cells wrap(Bytes row, Bytes omitted) {
    array = row.array();
    offsets.locate(in.reset(row), omitted);
    return this;
  }

  /** Whether the row says anything of the column, if only that it is null. */
  public boolean has(int column) {
    return length(column) > 0;
  }

  /** Where the value starts behind its union branch; -1 if it is null or omitted. */
  public int valueStart(int column) {
    return has(column) ? offsets.valueStart(columns[column], array) : -1;
  }

  public boolean hasValue(int column) {
    return valueStart(column) >= 0;
  }

  /** A value that is there, with no union branch. It is valid until the next call. */
  public DatumInput value(int column) {
    int start = valueStart(column);
    return in.reset(array, start, offsets.start(column + 1) - start);
  }

  /** The column's datum, with its union branch. It is valid until the next call. */
  public DatumInput datum(int column) {
    return in.reset(array, offsets.start(column), length(column));
  }

  public boolean isEqual(int column, byte[] datum) {
    return Arrays.equals(
        array, offsets.start(column), offsets.start(column + 1), datum, 0, datum.length);
  }

  public void copy(int column, DatumOutput out) {
    out.writeRaw(array, offsets.start(column), length(column));
  }

  /** The columns that the row has, as {@link JavaValues}. */
  public Map<String, @Nullable Object> toMap() {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (Schema.Field column : columns) {
      if (has(column.pos())) {
        values.put(Schemas.nameOf(column), JavaValues.read(column.schema(), datum(column.pos())));
      }
    }
    return values;
  }

  private int length(int column) {
    return offsets.start(column + 1) - offsets.start(column);
  }
}
