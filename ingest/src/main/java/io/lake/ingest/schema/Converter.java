package io.lake.ingest.schema;

import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Converts Java values to Flink's form of one type. */
public interface Converter {

  /**
   * Returns null for blank text, unless the type is text or bytes.
   *
   * @throws BadValueException if the type cannot hold the value
   */
  @Nullable Object convert(Object value);

  static Converter to(LogicalType type, TextFormats formats) {
    return switch (type.getTypeRoot()) {
      case ARRAY, MAP, MULTISET, ROW -> new NestedConverter(type, formats);
      default -> new ScalarConverter(type, formats);
    };
  }
}
