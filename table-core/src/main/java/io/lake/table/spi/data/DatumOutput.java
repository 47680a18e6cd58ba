package io.lake.table.spi.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A growing buffer that Avro's binary encoding is written to. */
public final class DatumOutput {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private byte[] array;
  private int size;

  public DatumOutput() {
    this(256);
  }

  public DatumOutput(int capacity) {
    array = new byte[capacity];
  }

  /** The backing array, which any later write may replace. */
  public byte[] array() {
    return array;
  }

  public int size() {
    return size;
  }

  /** Forgets everything after the first {@code newSize} bytes. */
  public void truncate(int newSize) {
    size = newSize;
  }

  public void clear() {
    size = 0;
  }

  public byte[] toByteArray() {
    return Arrays.copyOf(array, size);
  }

  /** Points the view at everything written. */
  public Bytes view(Bytes view) {
    return view.set(array, 0, size);
  }

  /** Appends {@code length} bytes for the caller to fill in, and returns their offset. */
  public int reserve(int length) {
    ensure(length);
    size += length;
    return size - length;
  }

  public void writeByte(int value) {
    ensure(1);
    array[size++] = (byte) value;
  }

  /** Avro's int and long, and so also a union branch, a length or a block count. */
  public void writeLong(long value) {
    ensure(10);
    long zigZag = (value << 1) ^ (value >> 63);
    byte[] target = array;
    int position = size;
    while ((zigZag & ~0x7FL) != 0) {
      target[position++] = (byte) (zigZag | 0x80);
      zigZag >>>= 7;
    }
    target[position++] = (byte) zigZag;
    size = position;
  }

  public void writeFloat(float value) {
    writeFixedInt(Float.floatToRawIntBits(value));
  }

  public void writeDouble(double value) {
    writeFixedLong(Double.doubleToRawLongBits(value));
  }

  /** Four bytes, little-endian. */
  public void writeFixedInt(int value) {
    int offset = reserve(4);
    INT.set(array, offset, value);
  }

  /** Eight bytes, little-endian. */
  public void writeFixedLong(long value) {
    int offset = reserve(8);
    LONG.set(array, offset, value);
  }

  /** Avro's string and bytes: a length, then the content. */
  public void writeBytes(byte[] source, int offset, int length) {
    writeLong(length);
    writeRaw(source, offset, length);
  }

  public void writeBytes(Bytes source) {
    writeBytes(source.array(), source.offset(), source.length());
  }

  public void writeString(String text) {
    byte[] utf8 = text.getBytes(UTF_8);
    writeBytes(utf8, 0, utf8.length);
  }

  public void writeRaw(byte[] source, int offset, int length) {
    int target = reserve(length);
    System.arraycopy(source, offset, array, target, length);
  }

  public void writeRaw(byte[] source) {
    writeRaw(source, 0, source.length);
  }

  public void writeRaw(Bytes source) {
    writeRaw(source.array(), source.offset(), source.length());
  }

  private void ensure(int length) {
    if (length > array.length - size) {
      array = Arrays.copyOf(array, Math.max(Math.addExact(size, length), array.length * 2));
    }
  }
}
