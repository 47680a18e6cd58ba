package io.lake.flink.internal.types;

import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Turns Avro's binary data into Flink's rows. Each row is new and owns its memory, so Flink may
 * keep it. Not thread-safe.
 */
public final class RowDecoder {
  private final ValueLayout root;
  private final DatumInput in = new DatumInput();
  private Bytes datum = new Bytes();

  /** A copy of the current datum that all its strings share, made for the first of them. */
  private MemorySegment @Nullable [] text;

  /** Gives rows of the type, whose fields are any of the schema's, in any order. */
  public RowDecoder(RowType type, Schema schema) {
    this(ValueLayout.of(type, schema));
  }

  RowDecoder(ValueLayout root) {
    this.root = root;
  }

  public RowData decode(Bytes datum) {
    begin(datum);
    RowData row = readRow(root);
    if (in.remaining() != 0) {
      throw new MalformedDataException(in.remaining() + " bytes follow the last column of a row");
    }
    return row;
  }

  /** Moves to the first of some values. */
  void begin(Bytes values) {
    datum = values;
    text = null;
    in.reset(values);
  }

  private GenericRowData readRow(ValueLayout layout) {
    GenericRowData row = new GenericRowData(layout.arity);
    for (ValueLayout field : layout.children) {
      Object value = read(field);
      if (field.position != ValueLayout.ABSENT) {
        row.setField(field.position, value);
      }
    }
    return row;
  }

  private @Nullable Object read(ValueLayout layout) {
    return layout.tagged && readsNull(layout) ? null : readValue(layout);
  }

  /** Reads a value that has no union branch before it. */
  Object readValue(ValueLayout layout) {
    return switch (layout.kind) {
      case BOOLEAN -> in.readByte() != 0;
      case BYTE -> (byte) readWithin(Byte.MIN_VALUE, Byte.MAX_VALUE, layout);
      case SHORT -> (short) readWithin(Short.MIN_VALUE, Short.MAX_VALUE, layout);
      case INT -> in.readInt();
      case LONG -> in.readLong();
      case FLOAT -> in.readFloat();
      case DOUBLE -> in.readDouble();
      case TEXT -> readText();
      case ENUM ->
          StringData.fromString(
              layout.symbols.get(readWithin(0, layout.symbols.size() - 1, layout)));
      case BINARY -> readBinary(layout);
      case DECIMAL -> Decimals.read(in, layout);
      case TIME -> readTime(layout);
      case TIMESTAMP -> Timestamps.fromCount(in.readLong(), layout);
      case ARRAY -> readArray(layout.children[0]);
      case MAP -> readMap(layout.children[0]);
      case ROW -> readRow(layout);
    };
  }

  private boolean readsNull(ValueLayout layout) {
    int tag = in.readByte();
    if (tag == (layout.nullTag ^ 2)) {
      return false;
    }
    if (tag != layout.nullTag) {
      throw new MalformedDataException(
          "column " + Text.quote(layout.column) + " has an unknown union branch");
    }
    if (!layout.nullable) {
      throw layout.unexpectedNull();
    }
    return true;
  }

  private int readWithin(int least, int greatest, ValueLayout layout) {
    long value = in.readLong();
    if (value < least || value > greatest) {
      throw layout.doesNotFit(value);
    }
    return (int) value;
  }

  private int readTime(ValueLayout layout) {
    if (layout.unitDigits == 3) {
      return in.readInt();
    }
    long micros = in.readLong();
    int millis = (int) (micros / 1000);
    if (millis * 1000L != micros) {
      throw layout.doesNotFit(micros + " microseconds");
    }
    return millis;
  }

  private StringData readText() {
    int length = in.readInt();
    int offset = in.skip(length) - datum.offset();
    if (text == null) {
      text = BinaryText.wrap(datum.copy());
    }
    return BinaryText.slice(text, offset, length);
  }

  private byte[] readBinary(ValueLayout layout) {
    int length = layout.size == ValueLayout.VARIABLE ? in.readInt() : layout.size;
    int start = in.skip(length);
    return Arrays.copyOfRange(in.array(), start, start + length);
  }

  private ArrayData readArray(ValueLayout element) {
    @Nullable Object[] values = emptyArray(element);
    int size = 0;
    for (int count = in.readBlockCount(); count > 0; count = in.readBlockCount()) {
      if (count > values.length - size) {
        values = Arrays.copyOf(values, Math.max(size + count, 2 * size));
      }
      for (int i = 0; i < count; i++) {
        values[size++] = read(element);
      }
    }
    return new GenericArrayData(size == values.length ? values : Arrays.copyOf(values, size));
  }

  private MapData readMap(ValueLayout value) {
    Map<StringData, @Nullable Object> entries = new LinkedHashMap<>();
    for (int count = in.readBlockCount(); count > 0; count = in.readBlockCount()) {
      for (int i = 0; i < count; i++) {
        entries.put(readText(), read(value));
      }
    }
    return new GenericMapData(entries);
  }

  /** Flink's converters hand an array of boxed numbers on as it is, so it needs their class. */
  private static Object[] emptyArray(ValueLayout element) {
    return switch (element.kind) {
      case BOOLEAN -> new Boolean[0];
      case BYTE -> new Byte[0];
      case SHORT -> new Short[0];
      case INT, TIME -> new Integer[0];
      case LONG -> new Long[0];
      case FLOAT -> new Float[0];
      case DOUBLE -> new Double[0];
      case BINARY -> new byte[0][];
      default -> new Object[0];
    };
  }
}
