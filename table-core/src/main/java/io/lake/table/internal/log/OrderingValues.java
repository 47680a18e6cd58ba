package io.lake.table.internal.log;

import io.lake.table.internal.datum.Decimals;
import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Turns the ordering values of rows and of deletes into bytes that compare as the values do. A null
 * is empty, and so below every value. Each result is valid until the next call.
 */
public final class OrderingValues {
  private final Schema schema;
  private final Schema column;
  private final Schema type;
  private final OrderingCodec codec;
  private final DatumInput in = new DatumInput();
  private final DatumOutput converted = new DatumOutput();
  private final DatumOutput out = new DatumOutput();
  private final Bytes view = new Bytes();

  /** Takes a record whose only field is the ordering column. */
  public OrderingValues(Schema orderingColumn) {
    Schema.Field field = orderingColumn.getFields().get(0);
    schema = orderingColumn;
    column = field.schema();
    type = Schemas.valueType(column);
    codec = new OrderingCodec(field);
  }

  public Schema schema() {
    return schema;
  }

  /**
   * The value of a record that is read with {@link #schema}, or null if it is a delete that applies
   * whatever the row holds.
   */
  public @Nullable Bytes of(RecordCursor record) throws IOException {
    Bytes ofDelete = record.orderingOfDelete();
    return ofDelete == null ? ofRow(record.row()) : ofDelete(new DatumInput().reset(ofDelete));
  }

  /** Takes a datum of that record. */
  public Bytes ofRow(Bytes datum) {
    in.reset(datum);
    if (column.isUnion() && in.readLong() != Schemas.valueBranch(column)) {
      return view.set(out.array(), 0, 0);
    }
    return encode(in);
  }

  /**
   * Returns null for a delete that applies whatever the row holds. As in Hudi, that is one with no
   * value, with the int 0, or with a value of another type than the column's.
   */
  @Nullable Bytes ofDelete(DatumInput value) {
    int branch = value.readInt();
    Schema.Type wanted = type.getType();
    boolean decimal = type.getLogicalType() instanceof LogicalTypes.Decimal;
    return switch (branch) {
      case DeleteRecords.BOOLEAN -> wanted == Schema.Type.BOOLEAN ? encode(value) : null;
      case DeleteRecords.FLOAT -> wanted == Schema.Type.FLOAT ? encode(value) : null;
      case DeleteRecords.DOUBLE -> wanted == Schema.Type.DOUBLE ? encode(value) : null;
      case DeleteRecords.STRING -> wanted == Schema.Type.STRING ? encode(value) : null;
      case DeleteRecords.BYTES -> wanted == Schema.Type.BYTES && !decimal ? encode(value) : null;
      case DeleteRecords.DECIMAL -> ofDecimal(value);
      case DeleteRecords.NULL -> null;
      default -> ofNumber(branch, value.readLong());
    };
  }

  private @Nullable Bytes ofNumber(int branch, long number) {
    boolean whole = type.getType() == Schema.Type.INT || type.getType() == Schema.Type.LONG;
    if (!whole || (branch == DeleteRecords.INT && number == 0)) {
      return null;
    }
    boolean microsToMillis =
        (branch == DeleteRecords.TIME_MICROS || branch == DeleteRecords.TIMESTAMP_MICROS)
            && type.getLogicalType() != null
            && type.getLogicalType().getName().endsWith("-millis");
    converted.clear();
    converted.writeLong(microsToMillis ? Math.floorDiv(number, 1000) : number);
    return encode(in.reset(converted.view(view)));
  }

  private @Nullable Bytes ofDecimal(DatumInput value) {
    byte[] unscaled = value.readBytes(view).copy();
    if (unscaled.length == 0 || !(type.getLogicalType() instanceof LogicalTypes.Decimal decimal)) {
      return null;
    }
    BigDecimal number =
        new BigDecimal(new BigInteger(unscaled), DeleteRecords.DECIMAL_SCALE)
            .setScale(decimal.getScale(), RoundingMode.FLOOR);
    converted.clear();
    Decimals.write(Bytes.of(number.unscaledValue().toByteArray()), type, converted);
    return encode(in.reset(converted.view(view)));
  }

  private Bytes encode(DatumInput value) {
    out.clear();
    out.writeByte(1); // Sets an empty string apart from null.
    codec.encode(value, out);
    return out.view(view);
  }
}
