package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;

/** Reads Parquet's RLE/bit-packing hybrid encoding. */
final class RunDecoder {
  private final DatumInput in = new DatumInput();
  private final int[] unpacked = new int[128];
  private int bitWidth;
  private int repeatedValue;
  private long repeatsLeft;
  private long groupsLeft;
  private int next;
  private int available;

  /** Takes {@code length} bytes from the source. */
  void reset(DatumInput source, int length, int bitWidth) {
    if (bitWidth < 0 || bitWidth > Integer.SIZE) {
      throw new MalformedDataException("values cannot be " + bitWidth + " bits wide");
    }
    in.reset(source.array(), source.skip(length), length);
    this.bitWidth = bitWidth;
    repeatsLeft = 0;
    groupsLeft = 0;
    next = 0;
    available = 0;
  }

  int next() {
    if (repeatsLeft > 0) {
      repeatsLeft--;
      return repeatedValue;
    }
    return next < available ? unpacked[next++] : refill();
  }

  private int refill() {
    while (groupsLeft == 0) {
      long header = Binary.readUnsigned(in);
      if ((header & 1) == 1) {
        groupsLeft = header >>> 1;
        continue;
      }
      repeatedValue = 0;
      for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
        repeatedValue |= (in.readByte() & 0xFF) << shift;
      }
      if (header != 0) {
        repeatsLeft = (header >>> 1) - 1;
        return repeatedValue;
      }
    }
    unpack();
    return unpacked[next++];
  }

  private void unpack() {
    int groups = (int) Math.min(groupsLeft, unpacked.length / Byte.SIZE);
    groupsLeft -= groups;
    // Some writers leave out the padding of the last group.
    int length = Math.min(groups * bitWidth, in.remaining());
    int count = bitWidth == 0 ? groups * Byte.SIZE : length * Byte.SIZE / bitWidth;
    if (count == 0) {
      throw new MalformedDataException("a page ends before its last value");
    }
    byte[] source = in.array();
    int position = in.skip(length);
    long mask = (1L << bitWidth) - 1;
    long pending = 0;
    int bits = 0;
    for (int i = 0; i < count; i++) {
      for (; bits < bitWidth; bits += Byte.SIZE) {
        pending |= (source[position++] & 0xFFL) << bits;
      }
      unpacked[i] = (int) (pending & mask);
      pending >>>= bitWidth;
      bits -= bitWidth;
    }
    next = 0;
    available = count;
  }
}
