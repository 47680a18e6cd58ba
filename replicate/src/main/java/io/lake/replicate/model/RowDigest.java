package io.lake.replicate.model;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A hash of a row's values, the same whether they come from the database or from a replica. */
public final class RowDigest {
  private RowDigest() {}

  public static KeyHash of(List<? extends @Nullable Object> values) {
    DatumOutput out = new DatumOutput(128);
    write(values, out);
    return KeyHash.of(out.view(new Bytes()));
  }

  private static void write(@Nullable Object value, DatumOutput out) {
    out.writeByte(value == null ? 0 : 1);
    if (value instanceof List<?> list) {
      out.writeLong(list.size());
      list.forEach(element -> write(element, out));
    } else if (value instanceof byte[] bytes) {
      out.writeBytes(Bytes.of(bytes));
    } else if (value instanceof Float || value instanceof Double) {
      // Their text differs between versions of Java.
      out.writeFixedLong(Double.doubleToLongBits(((Number) value).doubleValue()));
    } else if (value != null) {
      out.writeString(value.toString());
    }
  }
}
