package io.lake.table.internal.datum;

import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;

/** Reads one value as it is stored and writes it as it is wanted. */
@FunctionalInterface
interface Conversion {
  void copy(DatumInput in, DatumOutput out);
}
