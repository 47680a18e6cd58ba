package io.lake.flink.internal.types;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.util.Arrays;
import java.util.BitSet;
import org.apache.avro.Schema;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Turns Flink's rows into Avro's binary data. A value is stored exactly or refused. The bytes and
 * offsets are valid until the next row. Not thread-safe.
 */
public final class RowEncoder {
  private final ValueLayout root;
  private final ValueLayout[] columns;
  private final int[] offsets;
  private final BitSet lacking = new BitSet();
  private final BitSet omitted = new BitSet();
  private final DatumOutput out = new DatumOutput();
  private final Bytes view = new Bytes();

  /**
   * The schema must have the type's columns, in any order. Only a partial row can do without its
   * others.
   */
  public RowEncoder(RowType type, Schema schema) {
    root = ValueLayout.of(type, schema);
    columns = root.children;
    for (int i = 0; i < columns.length; i++) {
      if (columns[i].position == ValueLayout.ABSENT) {
        lacking.set(i);
      } else {
        requireComplete(columns[i]);
      }
    }
    offsets = new int[columns.length];
  }

  /** The row as a datum of the schema. */
  public Bytes encode(RowData row) {
    if (lacksColumns()) {
      requireComplete(root);
    }
    begin(row);
    for (int i = 0; i < columns.length; i++) {
      ValueLayout column = columns[i];
      if (writeBranch(row.isNullAt(column.position), column)) {
        writeColumn(row, i);
      } else {
        offsets[i] = -1;
      }
    }
    return out.view(view);
  }

  /** Whether the schema has columns that the type has not. */
  public boolean lacksColumns() {
    return !lacking.isEmpty();
  }

  /**
   * The row as a datum that has no bytes for the columns that are {@link #omitted}.
   *
   * @param leftOut positions in the row
   * @param mayLackValues whether a null where the schema has no room for one is omitted too, as a
   *     retraction may have only its key
   */
  public Bytes encodePart(RowData row, BitSet leftOut, boolean mayLackValues) {
    begin(row);
    omitted.clear();
    for (int i = 0; i < columns.length; i++) {
      ValueLayout column = columns[i];
      offsets[i] = -1;
      if (lacking.get(i) || leftOut.get(column.position)) {
        omitted.set(i);
      } else if (mayLackValues && !column.nullable && row.isNullAt(column.position)) {
        if (column.tagged) {
          out.writeByte(column.nullTag);
        } else {
          omitted.set(i);
        }
      } else if (writeBranch(row.isNullAt(column.position), column)) {
        writeColumn(row, i);
      }
    }
    return out.view(view);
  }

  /** The columns of the schema that the last part has no bytes for. */
  public BitSet omitted() {
    return omitted;
  }

  /**
   * Only the values of some columns, any of which may be null. The result is no datum: find the
   * values through {@link #offsets}.
   *
   * @param indexes positions in the schema
   */
  public Bytes encodeColumns(RowData row, int[] indexes) {
    begin(row);
    Arrays.fill(offsets, -1);
    for (int index : indexes) {
      if (!lacking.get(index) && !row.isNullAt(columns[index].position)) {
        writeColumn(row, index);
      }
    }
    return out.view(view);
  }

  /**
   * For each column of the schema, where its value starts in the last result's array, after any
   * union branch; -1 if it is null or was not encoded.
   */
  public int[] offsets() {
    return offsets;
  }

  private void begin(RowData row) {
    if (row.getArity() != root.arity) {
      throw new LakeException(
          "A row has "
              + row.getArity()
              + " fields, but its type "
              + root.type.asSummaryString()
              + " has "
              + root.arity
              + ". Give the sink the type of the rows that it receives.");
    }
    out.clear();
  }

  private void writeColumn(RowData row, int index) {
    ValueLayout column = columns[index];
    offsets[index] = out.size();
    try {
      writeField(row, column);
    } catch (ClassCastException e) {
      throw new LakeException(
          "Column "
              + Text.quote(column.column)
              + " holds an object that is not Flink's internal form of "
              + column.type.asSummaryString()
              + ". See RowData for the class that each type takes.",
          e);
    }
  }

  /** Returns whether a value must follow. */
  private boolean writeBranch(boolean isNull, ValueLayout layout) {
    if (isNull) {
      if (!layout.nullable) {
        throw layout.unexpectedNull();
      }
      out.writeByte(layout.nullTag);
    } else if (layout.tagged) {
      out.writeByte(layout.nullTag ^ 2);
    }
    return !isNull;
  }

  private void writeField(RowData row, ValueLayout layout) {
    int at = layout.position;
    switch (layout.kind) {
      case BOOLEAN -> out.writeByte(row.getBoolean(at) ? 1 : 0);
      case BYTE -> out.writeLong(row.getByte(at));
      case SHORT -> out.writeLong(row.getShort(at));
      case INT -> out.writeLong(row.getInt(at));
      case LONG -> out.writeLong(row.getLong(at));
      case FLOAT -> out.writeFloat(row.getFloat(at));
      case DOUBLE -> out.writeDouble(row.getDouble(at));
      case TEXT -> BinaryText.write(row, at, layout, out);
      case ENUM -> writeEnum(row.getString(at), layout);
      case BINARY -> writeBinary(row.getBinary(at), layout);
      case DECIMAL ->
          Decimals.write(row.getDecimal(at, layout.precision, layout.scale), layout, out);
      case TIME -> writeTime(row.getInt(at), layout);
      case TIMESTAMP ->
          out.writeLong(Timestamps.toCount(row.getTimestamp(at, layout.precision), layout));
      case ARRAY -> writeArray(row.getArray(at), layout.children[0]);
      case MAP -> writeMap(row.getMap(at), layout.children[0]);
      case ROW -> writeRow(row.getRow(at, layout.arity), layout);
    }
  }

  /** The twin of {@link #writeField}: Flink's rows and arrays share no interface. */
  private void writeElement(ArrayData array, int at, ValueLayout layout) {
    if (!writeBranch(array.isNullAt(at), layout)) {
      return;
    }
    switch (layout.kind) {
      case BOOLEAN -> out.writeByte(array.getBoolean(at) ? 1 : 0);
      case BYTE -> out.writeLong(array.getByte(at));
      case SHORT -> out.writeLong(array.getShort(at));
      case INT -> out.writeLong(array.getInt(at));
      case LONG -> out.writeLong(array.getLong(at));
      case FLOAT -> out.writeFloat(array.getFloat(at));
      case DOUBLE -> out.writeDouble(array.getDouble(at));
      case TEXT -> BinaryText.write(array.getString(at), layout, out);
      case ENUM -> writeEnum(array.getString(at), layout);
      case BINARY -> writeBinary(array.getBinary(at), layout);
      case DECIMAL ->
          Decimals.write(array.getDecimal(at, layout.precision, layout.scale), layout, out);
      case TIME -> writeTime(array.getInt(at), layout);
      case TIMESTAMP ->
          out.writeLong(Timestamps.toCount(array.getTimestamp(at, layout.precision), layout));
      case ARRAY -> writeArray(array.getArray(at), layout.children[0]);
      case MAP -> writeMap(array.getMap(at), layout.children[0]);
      case ROW -> writeRow(array.getRow(at, layout.arity), layout);
    }
  }

  private void writeRow(RowData row, ValueLayout layout) {
    if (row.getArity() != layout.arity) {
      throw layout.doesNotFit("a row of " + row.getArity() + " fields");
    }
    for (ValueLayout field : layout.children) {
      if (writeBranch(row.isNullAt(field.position), field)) {
        writeField(row, field);
      }
    }
  }

  private void writeArray(ArrayData array, ValueLayout element) {
    int size = array.size();
    if (size > 0) {
      out.writeLong(size);
    }
    for (int i = 0; i < size; i++) {
      writeElement(array, i, element);
    }
    out.writeByte(0);
  }

  private void writeMap(MapData map, ValueLayout value) {
    ArrayData keys = map.keyArray();
    ArrayData values = map.valueArray();
    int size = keys.size();
    if (size > 0) {
      out.writeLong(size);
    }
    for (int i = 0; i < size; i++) {
      if (keys.isNullAt(i)) {
        throw new LakeException(
            "Column "
                + Text.quote(value.column)
                + " holds a map with a null key, which a Hudi table cannot store. Remove the entry or give it a key.");
      }
      BinaryText.write(keys.getString(i), value, out);
      writeElement(values, i, value);
    }
    out.writeByte(0);
  }

  private void writeBinary(byte[] value, ValueLayout layout) {
    if (layout.size == ValueLayout.VARIABLE) {
      out.writeLong(value.length);
    } else if (layout.size != value.length) {
      throw layout.doesNotFit(value.length + " bytes where the table stores " + layout.size);
    }
    out.writeRaw(value);
  }

  private void writeEnum(StringData value, ValueLayout layout) {
    int index = layout.symbols.indexOf(value.toString());
    if (index < 0) {
      throw layout.doesNotFit(value);
    }
    out.writeLong(index);
  }

  private void writeTime(int millis, ValueLayout layout) {
    out.writeLong(layout.unitDigits == 3 ? millis : millis * 1000L);
  }

  private static void requireComplete(ValueLayout layout) {
    if (layout.position == ValueLayout.ABSENT) {
      throw new LakeException(
          "The table has a column "
              + Text.quote(layout.column)
              + " that the rows lack. Declare every column of the table.");
    }
    for (ValueLayout child : layout.children) {
      requireComplete(child);
    }
  }
}
