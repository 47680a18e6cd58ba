package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Parquet's little-endian numbers, variable-length numbers and checksums. */
final class Binary {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Binary() {}

  static int intAt(byte[] array, int offset) {
    return (int) INT.get(array, offset);
  }

  static long longAt(byte[] array, int offset) {
    return (long) LONG.get(array, offset);
  }

  static void putInt(byte[] array, int offset, int value) {
    INT.set(array, offset, value);
  }

  static void putLong(byte[] array, int offset, long value) {
    LONG.set(array, offset, value);
  }

  /** The bits needed for values from zero to {@code greatest}. */
  static int bitWidth(int greatest) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(greatest);
  }

  /** Reads a ULEB128 number, which is Avro's long without the zigzag. */
  static long readUnsigned(DatumInput in) {
    long value = in.readLong();
    return (value << 1) ^ (value >> 63);
  }

  static void writeUnsigned(DatumOutput out, long value) {
    out.writeLong((value >>> 1) ^ -(value & 1));
  }
}
