package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.values.Values;

/** The shape of a table's ordering values. */
enum OrderingKind {
  /** The table has no ordering field. */
  NONE(0),
  /** Every value takes eight bytes. */
  NARROW(1),
  /** Values are of any length. */
  WIDE(2);

  /** What state calls this kind. */
  final int code;

  OrderingKind(int code) {
    this.code = code;
  }

  static OrderingKind of(TableDefinition table) {
    String field = table.orderingField();
    if (field == null) {
      return NONE;
    }
    return Values.sortsInEightBytes(Schemas.column(table.schema(), field)) ? NARROW : WIDE;
  }

  /** Appends a value, after its length if that may vary. */
  void write(Bytes ordering, DatumOutput out) {
    if (this == WIDE) {
      out.writeLong(ordering.length());
    }
    out.writeRaw(ordering);
  }

  /** Points the view at what {@link #write} wrote. */
  Bytes read(DatumInput in, Bytes view) {
    int length = this == WIDE ? in.readInt() : this == NARROW ? Long.BYTES : 0;
    return view.set(in.array(), in.skip(length), length);
  }
}
