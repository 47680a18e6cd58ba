package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import org.apache.parquet.format.Type;

/** One column's entries in memory: their levels, and their values in Parquet's plain encoding. */
final class PlainColumn {
  final SchemaNode column;

  /** A boolean takes a byte here. */
  final DatumOutput plain = new DatumOutput();

  final LevelBuffer repetitions;
  final LevelBuffer definitions;
  final int width;
  private final Type type;
  int entries;
  int nulls;

  @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping the loads that prefetch.
  private int prefetched;

  PlainColumn(SchemaNode column) {
    this.column = column;
    this.type = column.element().getType();
    this.width = column.width();
    this.repetitions = new LevelBuffer(column.repetition(), 0);
    this.definitions = new LevelBuffer(column.definition(), column.definition());
  }

  /** Takes one Avro value from the input. */
  void write(DatumInput in, int repetition) {
    if (repetition != 0) {
      repetitions.set(entries, repetition);
    }
    entries++;
    if (type == Type.BYTE_ARRAY) {
      int length = in.readInt();
      plain.writeFixedInt(length);
      plain.writeRaw(in.array(), in.skip(length), length);
    } else if (type == Type.INT64) {
      plain.writeFixedLong(in.readLong());
    } else if (type == Type.INT32) {
      plain.writeFixedInt(in.readInt());
    } else if (width == Long.BYTES) {
      plain.writeFixedLong(in.readFixedLong());
    } else if (type == Type.BOOLEAN) {
      plain.writeByte(in.readByte() == 0 ? 0 : 1);
    } else {
      plain.writeRaw(in.array(), in.skip(width), width);
    }
  }

  void writeNull(int repetition, int definition) {
    repetitions.set(entries, repetition);
    definitions.set(entries++, definition);
    nulls++;
  }

  /**
   * Takes one entry.
   *
   * @param start where its plain value is in the data, or the complement of a null's definition
   *     level
   */
  void add(byte[] data, int start, int repetition) {
    if (start < 0) {
      writeNull(repetition, ~start);
    } else {
      repetitions.set(entries++, repetition);
      plain.writeRaw(data, start, lengthAt(data, start));
    }
  }

  /** Takes entries as {@link #add} does, each of which is a row. It overwrites their starts. */
  void addAll(byte[] data, int[] starts, int from, int to) {
    int values = 0;
    for (int i = from; i < to; i++) {
      if (starts[i] < 0) {
        definitions.set(entries + i - from, ~starts[i]);
      } else {
        starts[from + values++] = starts[i];
      }
    }
    entries += to - from;
    nulls += to - from - values;
    if (width == Long.BYTES) {
      addLongs(data, starts, from, values);
    } else if (width == Integer.BYTES) {
      addInts(data, starts, from, values);
    } else {
      addBinaries(data, starts, from, values);
    }
  }

  void addAll(PlainColumn other) {
    for (int i = 0; i < other.entries; i++) {
      repetitions.set(entries, other.repetitions.get(i));
      definitions.set(entries++, other.definitions.get(i));
    }
    nulls += other.nulls;
    plain.writeRaw(other.plain.array(), 0, other.plain.size());
  }

  /** The bytes of the plain value that starts here. */
  int lengthAt(byte[] data, int start) {
    return width > 0 ? width : Integer.BYTES + Binary.intAt(data, start);
  }

  void clear() {
    repetitions.clear(entries);
    definitions.clear(entries);
    plain.clear();
    entries = 0;
    nulls = 0;
  }

  private void addLongs(byte[] data, int[] starts, int from, int count) {
    int at = plain.reserve(count * Long.BYTES);
    byte[] target = plain.array();
    for (int i = 0; i < count; i++) {
      Binary.putLong(target, at + i * Long.BYTES, Binary.longAt(data, starts[from + i]));
    }
  }

  private void addInts(byte[] data, int[] starts, int from, int count) {
    int at = plain.reserve(count * Integer.BYTES);
    byte[] target = plain.array();
    for (int i = 0; i < count; i++) {
      Binary.putInt(target, at + i * Integer.BYTES, Binary.intAt(data, starts[from + i]));
    }
  }

  private void addBinaries(byte[] data, int[] starts, int from, int count) {
    // Loading both ends of every value first lets the cache misses of scattered ones overlap.
    long bytes = 0;
    int sum = 0;
    for (int i = from; i < from + count; i++) {
      int length = lengthAt(data, starts[i]);
      bytes += length;
      sum += data[starts[i] + length - 1];
    }
    prefetched = sum;
    int at = plain.reserve(Math.toIntExact(bytes));
    byte[] target = plain.array();
    for (int i = from; i < from + count; i++) {
      int length = lengthAt(data, starts[i]);
      System.arraycopy(data, starts[i], target, at, length);
      at += length;
    }
  }
}
