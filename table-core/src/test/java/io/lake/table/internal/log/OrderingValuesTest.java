package io.lake.table.internal.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.datum.ScalarValues;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import java.math.BigDecimal;
import java.util.function.Consumer;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.Test;

class OrderingValuesTest {
  private static final Schema LONG = Schema.create(Schema.Type.LONG);

  @Test
  void deleteValuesCompareAsRowValuesOfTheColumnsType() {
    Schema decimal = LogicalTypes.decimal(9, 2).addToSchema(Schema.createFixed("d", null, null, 4));
    byte[] scaled = new BigDecimal("-12.5").setScale(15).unscaledValue().toByteArray();
    assertThat(ofDelete(decimal, DeleteRecords.DECIMAL, out -> out.writeBytes(Bytes.of(scaled))))
        .isEqualTo(ofRow(decimal, new BigDecimal("-12.5")));

    Schema millis = LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG));
    assertThat(ofDelete(millis, DeleteRecords.TIMESTAMP_MICROS, out -> out.writeLong(7000)))
        .isEqualTo(ofRow(LONG, 7L));

    Schema text = Schema.create(Schema.Type.STRING);
    assertThat(ofDelete(text, DeleteRecords.STRING, out -> out.writeString("")))
        .isEqualTo(ofRow(text, ""))
        .isNotEmpty();
    assertThat(ofDelete(LONG, DeleteRecords.LONG, out -> out.writeLong(0)))
        .isEqualTo(ofRow(LONG, 0L));
  }

  @Test
  void deletesWithNoComparableValueAlwaysApply() {
    assertThat(ofDelete(LONG, DeleteRecords.NULL, out -> {})).isNull();
    assertThat(ofDelete(LONG, DeleteRecords.INT, out -> out.writeLong(0))).isNull();
    assertThat(ofDelete(LONG, DeleteRecords.STRING, out -> out.writeString("1"))).isNull();
  }

  private static OrderingValues values(Schema type) {
    return new OrderingValues(
        SchemaBuilder.record("r").fields().name("ts").type(type).noDefault().endRecord());
  }

  private static byte[] ofRow(Schema type, Object value) {
    return values(type)
        .ofRow(Bytes.of(ScalarValues.encode(new Schema.Field("ts", type), value)))
        .copy();
  }

  private static byte[] ofDelete(Schema type, int branch, Consumer<DatumOutput> value) {
    DatumOutput out = new DatumOutput();
    out.writeLong(branch);
    value.accept(out);
    Bytes ordering = values(type).ofDelete(new DatumInput().reset(out.view(new Bytes())));
    return ordering == null ? null : ordering.copy();
  }
}
