package io.lake.index.internal;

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

  /** Whether a value of this kind can have that length. */
  boolean allows(int length) {
    return this == WIDE || length == (this == NARROW ? Long.BYTES : 0);
  }
}
