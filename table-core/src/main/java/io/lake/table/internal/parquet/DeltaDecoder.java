package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;

/** Reads the integers of Parquet's DELTA_BINARY_PACKED encoding. */
final class DeltaDecoder {
  private final DatumInput in;
  private final int miniblocks;
  private final int miniblockSize;
  private long left;
  private long value;
  private boolean first = true;
  private long leastDelta;
  private int widthsAt;
  private int miniblock;
  private int bitWidth;
  private int dataAt;
  private int index;

  /** Steps the source over all the integers, to whatever follows them. */
  static DeltaDecoder take(DatumInput source) {
    DatumInput copy = new DatumInput().reset(source.array(), source.position(), source.remaining());
    DeltaDecoder skipper = new DeltaDecoder(source);
    for (long deltas = skipper.left - 1; deltas > 0; deltas -= skipper.miniblockSize) {
      skipper.nextMiniblock();
    }
    return new DeltaDecoder(copy);
  }

  private DeltaDecoder(DatumInput in) {
    this.in = in;
    long blockSize = Binary.readUnsigned(in);
    long count = Binary.readUnsigned(in);
    left = Binary.readUnsigned(in);
    if (blockSize <= 0
        || blockSize > 1 << 24
        || count <= 0
        || count > blockSize
        || blockSize % (count * 8) != 0
        || left < 0) {
      throw new MalformedDataException("a delta-encoded page has an impossible header");
    }
    miniblocks = (int) count;
    miniblockSize = (int) (blockSize / count);
    miniblock = miniblocks;
    index = miniblockSize;
    value = in.readLong();
  }

  long next() {
    if (left-- <= 0) {
      throw new MalformedDataException("a page ends before its last value");
    }
    if (first) {
      first = false;
      return value;
    }
    if (index == miniblockSize) {
      nextMiniblock();
    }
    long delta = 0;
    int bit = index++ * bitWidth;
    for (int have = 0; have < bitWidth; ) {
      int shift = (bit + have) & 7;
      delta |= (long) ((in.array()[dataAt + ((bit + have) >>> 3)] & 0xFF) >>> shift) << have;
      have += Byte.SIZE - shift;
    }
    value += leastDelta + (bitWidth == Long.SIZE ? delta : delta & ((1L << bitWidth) - 1));
    return value;
  }

  private void nextMiniblock() {
    if (miniblock == miniblocks) {
      leastDelta = in.readLong();
      widthsAt = in.skip(miniblocks);
      miniblock = 0;
    }
    bitWidth = in.array()[widthsAt + miniblock++] & 0xFF;
    if (bitWidth > Long.SIZE) {
      throw new MalformedDataException("values cannot be " + bitWidth + " bits wide");
    }
    dataAt = in.skip(miniblockSize / Byte.SIZE * bitWidth);
    index = 0;
  }
}
