package io.lake.table.internal.log;

import io.lake.table.internal.datum.Skipper;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;

/** The entries of a delete block: a nullable key, a nullable partition and an ordering value. */
final class DeleteRecords {
  static final int NULL = 0;
  static final int BOOLEAN = 1;
  static final int INT = 2;
  static final int LONG = 3;
  static final int FLOAT = 4;
  static final int DOUBLE = 5;
  static final int BYTES = 6;
  static final int STRING = 7;
  static final int DATE = 8;
  static final int DECIMAL = 9;
  static final int TIME_MICROS = 10;
  static final int TIMESTAMP_MICROS = 11;
  static final int DECIMAL_SCALE = 15;

  private static final int LIST = 12;

  private DeleteRecords() {}

  /** Points the view at the key, and leaves the input at the ordering value. */
  static Bytes readKey(DatumInput in, Bytes key) {
    if (Skipper.readBranch(in, 2) == 0) {
      throw new MalformedDataException("a delete has no key");
    }
    in.readBytes(key);
    skipText(in);
    return key;
  }

  static void skip(DatumInput in) {
    skipText(in);
    skipText(in);
    switch (Skipper.readBranch(in, LIST + 1)) {
      case NULL -> {}
      case BOOLEAN -> in.skip(1);
      case FLOAT -> in.skip(Float.BYTES);
      case DOUBLE -> in.skip(Double.BYTES);
      case BYTES, STRING, DECIMAL -> in.skip(in.readInt());
      case LIST -> throw new UnsupportedLogException("deletes with several ordering values");
      default -> in.readLong();
    }
  }

  private static void skipText(DatumInput in) {
    if (Skipper.readBranch(in, 2) == 1) {
      in.skip(in.readInt());
    }
  }
}
