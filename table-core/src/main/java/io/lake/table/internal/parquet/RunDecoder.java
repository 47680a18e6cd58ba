package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import java.util.Arrays;

/** Reads Parquet's RLE/bit-packing hybrid encoding. */
final class RunDecoder {
  private final DatumInput in = new DatumInput();
  private final int[] unpacked = new int[128];

  /** Has room after the last value, so that each can be read with one load of eight bytes. */
  private final byte[] packed = new byte[unpacked.length * Integer.BYTES + Long.BYTES];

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
    while (repeatsLeft == 0 && next == available) {
      refill();
    }
    if (repeatsLeft > 0) {
      repeatsLeft--;
      return repeatedValue;
    }
    return unpacked[next++];
  }

  /** Fills the start of the target with the next values. */
  void read(int[] target, int count) {
    for (int done = 0; done < count; ) {
      if (repeatsLeft > 0) {
        int repeats = (int) Math.min(repeatsLeft, count - done);
        Arrays.fill(target, done, done + repeats, repeatedValue);
        repeatsLeft -= repeats;
        done += repeats;
      } else if (next < available) {
        int part = Math.min(available - next, count - done);
        System.arraycopy(unpacked, next, target, done, part);
        next += part;
        done += part;
      } else {
        refill();
      }
    }
  }

  /** Passes over the next values if they are one run of this value, and else over none. */
  boolean skipRun(int value, int count) {
    if (repeatsLeft == 0 && next == available) {
      refill();
    }
    boolean isRun = repeatsLeft >= count && repeatedValue == value;
    repeatsLeft -= isRun ? count : 0;
    return isRun;
  }

  private void refill() {
    if (groupsLeft > 0) {
      unpack();
      return;
    }
    long header = Binary.readUnsigned(in);
    if ((header & 1) == 1) {
      groupsLeft = header >>> 1;
      return;
    }
    repeatsLeft = header >>> 1;
    repeatedValue = 0;
    for (int shift = 0; shift < bitWidth; shift += Byte.SIZE) {
      repeatedValue |= (in.readByte() & 0xFF) << shift;
    }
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
    System.arraycopy(in.array(), in.skip(length), packed, 0, length);
    long mask = (1L << bitWidth) - 1;
    for (int i = 0, bit = 0; i < count; i++, bit += bitWidth) {
      unpacked[i] = (int) (Binary.longAt(packed, bit >>> 3) >>> (bit & 7) & mask);
    }
    next = 0;
    available = count;
  }
}
