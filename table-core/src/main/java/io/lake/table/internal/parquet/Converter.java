package io.lake.table.internal.parquet;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;

/** Turns one value from Parquet's plain encoding, with a byte for a boolean, into Avro's. */
interface Converter {
  void convert(DatumInput plain, DatumOutput avro);
}
