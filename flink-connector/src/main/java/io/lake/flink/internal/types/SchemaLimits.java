package io.lake.flink.internal.types;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;

/** Stops a walk over a schema that is too deep or too large, or that refers to itself. */
final class SchemaLimits {
  private int fields;

  void visit(String column, int depth) {
    if (depth > AvroSchemas.MAX_DEPTH) {
      throw new LakeException(
          "Column %s is nested more than %s levels deep. Flatten it, or store it as a STRING."
              .formatted(Text.quote(column), AvroSchemas.MAX_DEPTH));
    }
    if (++fields > AvroSchemas.MAX_FIELDS) {
      throw new LakeException(
          "At column %s the table has more than %s fields. Split the table, or use a MAP."
              .formatted(Text.quote(column), AvroSchemas.MAX_FIELDS));
    }
  }
}
