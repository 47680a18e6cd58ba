package io.lake.table.internal.parquet;

import io.lake.LakeException;

/** Size limits for reading and writing Parquet files. */
final class Limits {
  /** The most bytes in a footer, an uncompressed page or a row. */
  static final int BYTES = 256 << 20;

  /** The most levels in a Parquet schema, where a list or a map takes two. */
  static final int DEPTH = 256;

  private Limits() {}

  static void checkBytes(String what, long bytes) {
    if (bytes > BYTES) {
      throw new LakeException(
          "A Parquet %s of %s bytes is over the limit of %s MiB. Store less in it."
              .formatted(what, bytes, BYTES >> 20));
    }
  }

  static void checkDepth(int depth) {
    if (depth > DEPTH) {
      throw new LakeException(
          "A column is nested more than " + DEPTH + " Parquet levels deep. Flatten it.");
    }
  }
}
