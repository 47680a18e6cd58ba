package io.lake.table.internal.datum;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import org.apache.avro.Schema;

/** Avro's decimals: an unscaled number in big-endian two's complement. */
public final class Decimals {
  private Decimals() {}

  /** Writes an unscaled value as {@code bytes}, or as {@code fixed} with the sign extended. */
  public static void write(Bytes unscaled, Schema type, DatumOutput out) {
    if (type.getType() == Schema.Type.BYTES) {
      out.writeBytes(unscaled);
      return;
    }
    byte[] array = unscaled.array();
    int sign = unscaled.length() == 0 ? 0 : array[unscaled.offset()] >> 7;
    int start = unscaled.offset();
    for (; unscaled.end() - start > type.getFixedSize(); start++) {
      if (array[start] != sign || array[start + 1] >> 7 != sign) {
        throw new MalformedDataException("a decimal has more digits than its type allows");
      }
    }
    for (int length = unscaled.end() - start; length < type.getFixedSize(); length++) {
      out.writeByte(sign);
    }
    out.writeRaw(array, start, unscaled.end() - start);
  }
}
