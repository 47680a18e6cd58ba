package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumOutput;

/** Writes Parquet's RLE/bit-packing hybrid encoding. */
final class RunEncoder {
  private static final int GROUP = 8;

  /** Fewer equal values than this stay in the packed run around them. */
  private static final int SHORTEST_REPEAT = 24;

  private RunEncoder() {}

  static void write(int[] values, int count, int bitWidth, DatumOutput out) {
    int packedFrom = 0;
    int at = 0;
    while (at < count) {
      int end = at + 1;
      while (end < count && values[end] == values[at]) {
        end++;
      }
      if (end - at >= SHORTEST_REPEAT) {
        writePacked(values, packedFrom, at, bitWidth, out);
        writeRepeated(values[at], end - at, bitWidth, out);
        packedFrom = end;
        at = end;
      } else {
        at += GROUP;
      }
    }
    writePacked(values, packedFrom, count, bitWidth, out);
  }

  static void writeRepeated(int value, int count, int bitWidth, DatumOutput out) {
    Binary.writeUnsigned(out, (long) count << 1);
    for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
      out.writeByte(value >>> shift);
    }
  }

  private static void writePacked(int[] values, int from, int to, int bitWidth, DatumOutput out) {
    if (from == to) {
      return;
    }
    int groups = (to - from + GROUP - 1) / GROUP;
    Binary.writeUnsigned(out, (long) groups << 1 | 1);
    int position = out.reserve(groups * bitWidth);
    byte[] target = out.array();
    long pending = 0;
    int bits = 0;
    for (int i = from; i < to; i++) {
      pending |= (long) values[i] << bits;
      bits += bitWidth;
      if (bits >= Integer.SIZE) {
        Binary.putInt(target, position, (int) pending);
        position += Integer.BYTES;
        pending >>>= Integer.SIZE;
        bits -= Integer.SIZE;
      }
    }
    for (; position < out.size(); pending >>>= Byte.SIZE) {
      target[position++] = (byte) pending;
    }
  }
}
