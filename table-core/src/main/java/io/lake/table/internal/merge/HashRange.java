package io.lake.table.internal.merge;

import io.lake.LakeException;
import io.lake.table.spi.data.KeyHash;
import java.io.IOException;

/** A range of key hashes. Work whose keys do not fit in memory is done one range at a time. */
record HashRange(long from, long to) {
  private static final long END = 1L << 32;

  /** Work on the keys of one range. */
  @FunctionalInterface
  interface Pass {
    /** Returns false if the keys do not fit. They then come again, in narrower ranges. */
    boolean run(HashRange range) throws IOException;
  }

  /** Runs a pass on ranges that together hold every key, beginning with this many of them. */
  static void cover(int ranges, Pass pass) throws IOException {
    long width = END / ranges;
    for (long from = 0; from < END; ) {
      if (pass.run(new HashRange(from, from + width))) {
        from += width;
      } else if (width > 1) {
        width /= 2;
      } else {
        throw new LakeException("A merge has too little memory for even a few keys. Give it more.");
      }
    }
  }

  boolean contains(KeyHash hash) {
    long position = hash.high() & (END - 1);
    return position >= from && position < to;
  }
}
