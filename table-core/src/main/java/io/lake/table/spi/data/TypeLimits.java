package io.lake.table.spi.data;

import org.apache.avro.Schema;

/** Refuses types that are recursive, or that named types blow up to an absurd size. */
public final class TypeLimits {
  private static final int MAX_DEPTH = 128;
  private static final int MAX_TYPES = 200_000;

  private int types;

  private TypeLimits() {}

  public static void check(Schema type) {
    new TypeLimits().visit(type, 0);
  }

  private void visit(Schema type, int depth) {
    if (depth > MAX_DEPTH || ++types > MAX_TYPES) {
      throw new MalformedDataException(
          "the schema is recursive, nests deeper than %s levels or has more than %s types"
              .formatted(MAX_DEPTH, MAX_TYPES));
    }
    switch (type.getType()) {
      case ARRAY -> visit(type.getElementType(), depth + 1);
      case MAP -> visit(type.getValueType(), depth + 1);
      case UNION -> type.getTypes().forEach(branch -> visit(branch, depth + 1));
      case RECORD -> type.getFields().forEach(field -> visit(field.schema(), depth + 1));
      default -> {}
    }
  }
}
