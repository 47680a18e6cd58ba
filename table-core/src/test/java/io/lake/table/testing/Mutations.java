package io.lake.table.testing;

import io.lake.table.internal.journal.Fields;
import io.lake.table.spi.data.DatumOutput;
import java.util.Arrays;
import java.util.Random;

/** Seeded damage for the parsers of Lake's own formats. */
public final class Mutations {
  private static final byte[] HUGE_NUMBER = {-2, -1, -1, -1, 15};

  private Mutations() {}

  /** Changes, inserts or cuts a few bytes, or plants a count that would not fit in memory. */
  public static byte[] of(byte[] original, Random random) {
    byte[] bytes = original.clone();
    int at = random.nextInt(bytes.length);
    switch (random.nextInt(5)) {
      case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
      case 1 -> bytes[at] = (byte) random.nextInt();
      case 2 -> bytes = Arrays.copyOf(bytes, at);
      case 3 ->
          System.arraycopy(
              HUGE_NUMBER, 0, bytes, at, Math.min(HUGE_NUMBER.length, bytes.length - at));
      default -> {
        int from = random.nextInt(bytes.length);
        System.arraycopy(original, from, bytes, at, Math.min(9, bytes.length - Math.max(at, from)));
      }
    }
    return bytes;
  }

  /**
   * Damages what precedes a trailing checksum and mends that, so that the parser itself meets the
   * damage.
   */
  public static byte[] behindChecksum(byte[] original, Random random) {
    DatumOutput out = new DatumOutput();
    out.writeRaw(of(Arrays.copyOf(original, original.length - Integer.BYTES), random));
    Fields.appendChecksum(out);
    return out.toByteArray();
  }
}
