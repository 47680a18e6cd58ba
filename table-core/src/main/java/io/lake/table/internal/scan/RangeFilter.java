package io.lake.table.internal.scan;

import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.internal.parquet.RowGroupFilter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.ScanRequest;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Tells from a row group's statistics whether it may have a value in a range. */
record RangeFilter(Schema column, byte @Nullable [] min, byte @Nullable [] max) {
  static RowGroupFilter of(ScanRequest.Range range) {
    return new RangeFilter(range.column(), range.min(), range.max()).toFilter();
  }

  private RowGroupFilter toFilter() {
    Schema.Field field = column.getFields().get(0);
    Schema.Type type = Schemas.valueType(field.schema()).getType();
    // NaN is above every number, and statistics leave it out.
    boolean wantsNaN =
        (type == Schema.Type.FLOAT || type == Schema.Type.DOUBLE) && !isBelowNaN(max, field);
    return new RowGroupFilter(
        field.name(),
        field.schema(),
        bounds ->
            bounds.nulls().orElse(0) < bounds.rows()
                && (wantsNaN || (!isAbove(min, bounds.max()) && !isAbove(bounds.min(), max))));
  }

  private static boolean isBelowNaN(byte @Nullable [] bound, Schema.Field field) {
    return bound != null
        && JavaValues.read(
                Schemas.valueType(field.schema()), new DatumInput().reset(Bytes.of(bound)))
            instanceof Number number
        && !Double.isNaN(number.doubleValue());
  }

  private boolean isAbove(byte @Nullable [] a, byte @Nullable [] b) {
    return a != null && b != null && Arrays.compareUnsigned(comparable(a), comparable(b)) > 0;
  }

  private byte[] comparable(byte[] value) {
    DatumOutput out = new DatumOutput();
    new OrderingCodec(column.getFields().get(0))
        .encode(new DatumInput().reset(Bytes.of(value)), out);
    return out.toByteArray();
  }
}
