package io.lake.table.internal.key;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;

/** A row as {@link ChangeEncoder} takes it, encoded by Avro's own writer. */
public record EncodedRow(Bytes bytes, int[] offsets) {
  /** The row does not start its array, so that a forgotten offset shows. */
  private static final int PADDING = 3;

  /** A null in a column that cannot hold one is left out, as it is in a delete. */
  public static EncodedRow of(Schema schema, Object... values) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.writeBytes(new byte[PADDING]);
    int[] offsets = new int[values.length];
    for (int i = 0; i < values.length; i++) {
      Schema type = schema.getFields().get(i).schema();
      offsets[i] = values[i] == null ? -1 : out.size() + (type.isUnion() ? 1 : 0);
      if (values[i] != null || type.isUnion()) {
        out.writeBytes(avro(type, values[i]));
      }
    }
    return new EncodedRow(
        new Bytes().set(out.toByteArray(), PADDING, out.size() - PADDING), offsets);
  }

  /** One value in Avro's encoding. A {@link BigDecimal} and a {@link LocalDate} are converted. */
  public static byte[] avro(Schema type, Object value) {
    Schema valueType = Schemas.valueType(type);
    Object stored = value;
    if (value instanceof BigDecimal decimal) {
      var conversion = new org.apache.avro.Conversions.DecimalConversion();
      stored =
          valueType.getType() == Schema.Type.FIXED
              ? conversion.toFixed(decimal, valueType, valueType.getLogicalType())
              : conversion.toBytes(decimal, valueType, valueType.getLogicalType());
    } else if (value instanceof LocalDate date) {
      stored = (int) date.toEpochDay();
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    BinaryEncoder encoder = EncoderFactory.get().directBinaryEncoder(out, null);
    try {
      new GenericDatumWriter<>(type).write(stored, encoder);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  /**
   * A schema from text such as {@code id long, region string?}, where ? makes a column nullable.
   */
  public static Schema schema(String columns) {
    List<Schema.Field> fields = new ArrayList<>();
    for (String column : columns.split(", ", -1)) {
      String[] parts = column.split(" ", -1);
      Schema type = type(parts[1].replace("?", ""), parts[0]);
      fields.add(
          column.endsWith("?")
              ? new Schema.Field(
                  parts[0],
                  Schema.createUnion(Schema.create(Schema.Type.NULL), type),
                  null,
                  Schema.Field.NULL_DEFAULT_VALUE)
              : new Schema.Field(parts[0], type));
    }
    return Schema.createRecord("t_record", null, "hoodie.t", false, fields);
  }

  private static Schema type(String name, String column) {
    return switch (name) {
      case "date" -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case "timestamp" ->
          LogicalTypes.timestampMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case "decimal" ->
          LogicalTypes.decimal(9, 2).addToSchema(Schema.createFixed(column, null, null, 4));
      case "bigdecimal" ->
          LogicalTypes.decimal(38, 0).addToSchema(Schema.createFixed(column, null, null, 16));
      case "bytesdecimal" ->
          LogicalTypes.decimal(30, 10).addToSchema(Schema.create(Schema.Type.BYTES));
      case "array" -> Schema.createArray(Schema.create(Schema.Type.INT));
      default -> Schema.create(Schema.Type.valueOf(name.toUpperCase(Locale.ROOT)));
    };
  }

  public Change upsert(ChangeEncoder encoder) {
    return new Change().wrap(Bytes.of(encoder.upsert(bytes, offsets).copy()));
  }

  public Change delete(ChangeEncoder encoder) {
    return new Change().wrap(Bytes.of(encoder.delete(bytes, offsets).copy()));
  }
}
