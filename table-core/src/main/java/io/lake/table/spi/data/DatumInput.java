package io.lake.table.spi.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A reusable cursor over Avro's binary encoding. It never reads past its limit. */
public final class DatumInput {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private byte[] array = new byte[0];
  private int position;
  private int limit;

  public DatumInput reset(byte[] array, int offset, int length) {
    // As in Bytes, this spares the garbage collector's write barrier.
    if (this.array != array) {
      this.array = array;
    }
    this.position = offset;
    this.limit = offset + length;
    return this;
  }

  public DatumInput reset(Bytes bytes) {
    return reset(bytes.array(), bytes.offset(), bytes.length());
  }

  public byte[] array() {
    return array;
  }

  public int position() {
    return position;
  }

  public int remaining() {
    return limit - position;
  }

  /** Steps over {@code length} bytes and returns their offset. */
  public int skip(int length) {
    if (length < 0 || length > limit - position) {
      throw new MalformedDataException(
          "a value of " + length + " bytes does not fit in the " + remaining() + " left");
    }
    position += length;
    return position - length;
  }

  public byte readByte() {
    return array[skip(1)];
  }

  /** Avro's int and long, and so also a union branch, a length or a block count. */
  public long readLong() {
    // Most numbers take one byte, and this much is cheap to inline everywhere.
    if (position < limit && array[position] >= 0) {
      long zigZag = array[position++];
      return (zigZag >>> 1) ^ -(zigZag & 1);
    }
    return readSeveralBytes();
  }

  private long readSeveralBytes() {
    long zigZag = 0;
    int at = position;
    for (int shift = 0; shift < 64 && at < limit; shift += 7) {
      byte next = array[at++];
      zigZag |= (next & 0x7FL) << shift;
      if (next >= 0) {
        position = at;
        return (zigZag >>> 1) ^ -(zigZag & 1);
      }
    }
    throw new MalformedDataException("a number does not end");
  }

  public int readInt() {
    long value = readLong();
    if (value != (int) value) {
      throw new MalformedDataException(value + " is too large for an int");
    }
    return (int) value;
  }

  /** Reads a count of items that take at least a byte each, so that it is safe to allocate for. */
  public int readCount() {
    return checkCount(readInt());
  }

  /** Reads the item count that starts each block of an array or map; 0 ends the value. */
  public int readBlockCount() {
    long count = readLong();
    if (count < 0) {
      count = -count;
      readLong(); // The block's size in bytes.
    }
    return checkCount(count);
  }

  private int checkCount(long count) {
    if (count < 0 || count > remaining()) {
      throw new MalformedDataException(
          count + " items do not fit in the " + remaining() + " bytes left");
    }
    return (int) count;
  }

  public float readFloat() {
    return Float.intBitsToFloat(readFixedInt());
  }

  public double readDouble() {
    return Double.longBitsToDouble(readFixedLong());
  }

  /** Four bytes, little-endian. */
  public int readFixedInt() {
    return (int) INT.get(array, skip(4));
  }

  /** Eight bytes, little-endian. */
  public long readFixedLong() {
    return (long) LONG.get(array, skip(8));
  }

  /** Points the view at Avro's string or bytes. */
  public Bytes readBytes(Bytes view) {
    int length = readInt();
    return view.set(array, skip(length), length);
  }

  public String readString() {
    int length = readInt();
    return new String(array, skip(length), length, UTF_8);
  }
}
