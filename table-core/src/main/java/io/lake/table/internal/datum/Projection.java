package io.lake.table.internal.datum;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.TypeLimits;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites rows of one schema as rows of another, byte to byte. Columns match by name; those that
 * the stored rows lack become null; numbers may widen. One thread at a time may use an instance.
 */
public final class Projection {
  private final @Nullable Conversion conversion;
  private final DatumInput in = new DatumInput();
  private final DatumOutput out = new DatumOutput();
  private final Bytes view = new Bytes();

  /** Refuses a pair of schemas that do not fit, naming the column. */
  public Projection(Schema stored, Schema wanted) {
    TypeLimits.check(stored);
    TypeLimits.check(wanted);
    conversion =
        Conversion.sameEncoding(stored, wanted) ? null : RecordConversion.ofRow(stored, wanted);
  }

  /** Returns the row itself if it needs no change, or else a view that the next call overwrites. */
  public Bytes apply(Bytes row) {
    if (conversion == null) {
      return row;
    }
    out.clear();
    conversion.copy(in.reset(row), out);
    return out.view(view);
  }
}
