package io.lake.flink.internal.types;

import org.apache.avro.Schema;
import org.apache.flink.table.types.logical.RowType;

/**
 * Maps Flink's row types to a table's Avro schema and back. A round trip keeps everything that
 * limits a value, except the declared length of text and binary types, which Flink itself does not
 * enforce by default.
 */
public final class AvroSchemas {
  /** How many arrays, maps and rows may lie inside one another in a column. */
  public static final int MAX_DEPTH = 32;

  /** How many values a schema may describe, nested ones included. */
  public static final int MAX_FIELDS = 50_000;

  private AvroSchemas() {}

  /** The schema of a table's columns. Refuses, by column, what a Hudi table cannot hold. */
  public static Schema of(String tableName, RowType type) {
    return new FlinkToAvro().table(tableName, type);
  }

  /** The Flink type of any Avro record whose values Flink can hold. */
  public static RowType toRowType(Schema schema) {
    return new AvroToFlink().table(schema);
  }
}
