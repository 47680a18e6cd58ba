package io.lake.flink.internal.types;

import static io.lake.flink.internal.types.RandomRows.rowType;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.Schemas;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.Utf8;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Avro's own reader, writer and conversions judge the encoder and the decoder. */
class RowCodecTest {
  private static final Schema SCHEMA = AvroSchemas.of("t", RandomRows.TYPE);
  private static final GenericData AVRO = new GenericData();

  static {
    AVRO.addLogicalTypeConversion(new Conversions.DecimalConversion());
    AVRO.addLogicalTypeConversion(new TimeConversions.DateConversion());
    AVRO.addLogicalTypeConversion(new TimeConversions.TimestampMicrosConversion());
    AVRO.addLogicalTypeConversion(new TimeConversions.LocalTimestampMicrosConversion());
  }

  private final DataStructureConverter<Object, Object> converter =
      DataStructureConverters.getConverter(RandomRows.dataType());

  @BeforeEach
  void open() {
    converter.open(getClass().getClassLoader());
  }

  @Test
  void avroReadsWhatTheEncoderWritesFromEveryKindOfRow() throws IOException {
    RowEncoder encoder = new RowEncoder(RandomRows.TYPE, SCHEMA);
    RowDataSerializer serializer = new RowDataSerializer(RandomRows.TYPE);
    for (int seed = 0; seed < 500; seed++) {
      Row row = new RandomRows(seed).next(seed);
      BinaryRowData binary = serializer.toBinaryRow((RowData) converter.toInternal(row));
      for (RowData form : List.of((RowData) converter.toInternal(row), binary, scattered(binary))) {
        BinaryDecoder in = DecoderFactory.get().binaryDecoder(encoder.encode(form).copy(), null);
        Object read = new GenericDatumReader<>(SCHEMA, SCHEMA, AVRO).read(null, in);
        assertThat(plain(read)).as("seed %d", seed).isEqualTo(plain(toAvro(row, SCHEMA)));
        assertThat(in.isEnd()).isTrue();
      }
    }
  }

  @Test
  void theDecoderReadsWhatAvroWritesInPlainAndSizedBlocks() throws IOException {
    RowDecoder decoder = new RowDecoder(AvroSchemas.toRowType(SCHEMA), SCHEMA);
    for (int seed = 0; seed < 500; seed++) {
      Row row = new RandomRows(seed).next(seed);
      byte[] datum = write(SCHEMA, toAvro(row, SCHEMA), seed % 2 == 0);
      byte[] padded = new byte[datum.length + 5];
      System.arraycopy(datum, 0, padded, 3, datum.length);
      RowData decoded = decoder.decode(new Bytes().set(padded, 3, datum.length));
      Arrays.fill(padded, (byte) 0);
      assertThat(converter.toExternal(decoded)).as("seed %d", seed).isEqualTo(row);
    }
  }

  @Test
  void damagedDataIsAlwaysALakeException() throws IOException {
    RowDecoder decoder = new RowDecoder(AvroSchemas.toRowType(SCHEMA), SCHEMA);
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      byte[] datum = write(SCHEMA, toAvro(new RandomRows(seed).next(0), SCHEMA), false);
      Bytes cut = new Bytes().set(datum, 0, random.nextInt(datum.length));
      assertThatThrownBy(() -> decoder.decode(cut)).isInstanceOf(LakeException.class);
      datum[random.nextInt(datum.length)] = (byte) random.nextInt();
      assertThat(catchThrowable(() -> decoder.decode(Bytes.of(datum))))
          .satisfiesAnyOf(
              e -> assertThat(e).isNull(), e -> assertThat(e).isInstanceOf(LakeException.class));
    }
  }

  @Test
  void bothFollowAnotherWritersSchema() throws IOException {
    Schema schema =
        new Schema.Parser()
            .parse(
                """
                {"type": "record", "name": "r", "fields": [
                  {"name": "late", "type": ["long", "null"]},
                  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
                  {"name": "fine", "type": {"type": "long", "logicalType": "local-timestamp-nanos"}},
                  {"name": "clock", "type": {"type": "long", "logicalType": "time-micros"}},
                  {"name": "price", "type":
                    {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
                  {"name": "suit", "type": {"type": "enum", "name": "e", "symbols": ["A", "B"]}},
                  {"name": "hash", "type": {"type": "fixed", "name": "h", "size": 2}}]}""");
    GenericRecord record =
        new GenericRecordBuilder(schema)
            .set("late", 7L)
            .set("at", -1L)
            .set("fine", -1L)
            .set("clock", 5000L)
            .set("price", ByteBuffer.wrap(new byte[] {-1, 127}))
            .set("suit", new GenericData.EnumSymbol(schema.getField("suit").schema(), "B"))
            .set("hash", new GenericData.Fixed(schema.getField("hash").schema(), new byte[] {1, 2}))
            .build();
    byte[] datum = write(schema, record, false);

    RowType type = AvroSchemas.toRowType(schema);
    assertThat(type)
        .isEqualTo(
            rowType(
                "late BIGINT, `at` TIMESTAMP_LTZ(3) NOT NULL, fine TIMESTAMP(9) NOT NULL, clock TIME(3) NOT NULL,"
                    + " price DECIMAL(9, 2) NOT NULL, suit STRING NOT NULL, hash BYTES NOT NULL"));
    RowData row = new RowDecoder(AvroSchemas.toRowType(schema), schema).decode(Bytes.of(datum));
    assertThat(row)
        .isEqualTo(
            GenericRowData.of(
                7L,
                TimestampData.fromEpochMillis(-1),
                TimestampData.fromEpochMillis(-1, 999_999),
                5,
                DecimalData.fromUnscaledLong(-129, 9, 2),
                StringData.fromString("B"),
                new byte[] {1, 2}));
    assertThat(new RowEncoder(type, schema).encode(row).copy()).isEqualTo(datum);
    assertThat(new RowDecoder(rowType("suit STRING, late BIGINT"), schema).decode(Bytes.of(datum)))
        .isEqualTo(GenericRowData.of(StringData.fromString("B"), 7L));
    assertThatThrownBy(
            () -> new RowDecoder(rowType("fine TIMESTAMP(6)"), schema).decode(Bytes.of(datum)))
        .hasMessageContaining("Column 'fine' holds '1969-12-31T23:59:59.999999999'");
  }

  @Test
  void offsetsPointAtTheValues() {
    RowType type = rowType("a BIGINT NOT NULL, b STRING, c INT, d STRING NOT NULL");
    RowEncoder encoder = new RowEncoder(type, AvroSchemas.of("t", type));
    encoder.encode(GenericRowData.of(300L, null, 1, StringData.fromString("x")));
    assertThat(encoder.offsets()).containsExactly(0, -1, 4, 5);

    Bytes values =
        encoder.encodeColumns(
            GenericRowData.of(1L, StringData.fromString("x"), 2, null), new int[] {0, 2, 3});
    assertThat(values.copy()).containsExactly(2, 4);
    assertThat(encoder.offsets()).containsExactly(0, -1, 1, -1);
  }

  static Stream<Object[]> misfits() {
    return Stream.of(
        new Object[] {"INT NOT NULL", null, "'c' holds a null"},
        new Object[] {"ROW<x INT NOT NULL>", new GenericRowData(1), "'c.x' holds a null"},
        new Object[] {
          "ARRAY<INT NOT NULL>", new GenericArrayData(new Integer[1]), "'c' holds a null"
        },
        new Object[] {
          "MAP<STRING, INT>", new GenericMapData(Collections.singletonMap(null, 1)), "null key"
        },
        new Object[] {"STRING", StringData.fromString("a\uD800"), "surrogate"},
        new Object[] {"STRING", "a plain String", "internal form"},
        new Object[] {"DECIMAL(3, 1)", DecimalData.fromUnscaledLong(-1000, 9, 1), "'-100.0'"},
        new Object[] {"DECIMAL(3, 1)", DecimalData.fromUnscaledLong(15, 9, 2), "'0.15'"},
        new Object[] {"DECIMAL(3, 1)", DecimalData.fromUnscaledLong(100, 9, 0), "'100'"},
        new Object[] {"TIMESTAMP(3)", TimestampData.fromEpochMillis(0, 1000), "does not fit"},
        new Object[] {"TIMESTAMP(6)", TimestampData.fromEpochMillis(0, 1), "does not fit"},
        new Object[] {
          "TIMESTAMP(6)", TimestampData.fromEpochMillis(Long.MAX_VALUE), "does not fit"
        });
  }

  @ParameterizedTest
  @MethodSource("misfits")
  void aValueThatDoesNotFitNamesItsColumn(String sqlType, Object value, String problem) {
    RowType type = rowType("c " + sqlType);
    RowEncoder encoder = new RowEncoder(type, AvroSchemas.of("t", type));
    assertThatThrownBy(() -> encoder.encode(GenericRowData.of(value)))
        .isInstanceOf(LakeException.class)
        .hasMessageStartingWith("Column 'c")
        .hasMessageContaining(problem);
  }

  /** The same row spread over small segments, as a sorter or a network buffer hands it over. */
  private static BinaryRowData scattered(BinaryRowData row) {
    int offset = 24;
    int segmentSize = 512;
    byte[] bytes = new byte[offset + row.getSizeInBytes() + segmentSize];
    row.getSegments()[0].get(0, bytes, offset, row.getSizeInBytes());
    MemorySegment[] segments = new MemorySegment[bytes.length / segmentSize];
    Arrays.setAll(
        segments,
        i ->
            MemorySegmentFactory.wrap(
                Arrays.copyOfRange(bytes, i * segmentSize, (i + 1) * segmentSize)));
    BinaryRowData copy = new BinaryRowData(row.getArity());
    copy.pointTo(segments, offset, row.getSizeInBytes());
    return copy;
  }

  private static byte[] write(Schema schema, Object record, boolean sizedBlocks)
      throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    BinaryEncoder out =
        sizedBlocks
            ? new EncoderFactory().configureBlockSize(64).blockingBinaryEncoder(bytes, null)
            : EncoderFactory.get().binaryEncoder(bytes, null);
    new GenericDatumWriter<>(schema, AVRO).write(record, out);
    out.flush();
    return bytes.toByteArray();
  }

  private static Object toAvro(Object value, Schema declared) {
    Schema schema = Schemas.valueType(declared);
    if (value instanceof Row row) {
      GenericRecord record = new GenericData.Record(schema);
      schema
          .getFields()
          .forEach(f -> record.put(f.pos(), toAvro(row.getField(f.pos()), f.schema())));
      return record;
    } else if (value instanceof Object[] array) {
      return Stream.of(array).map(element -> toAvro(element, schema.getElementType())).toList();
    } else if (value instanceof Map<?, ?> map) {
      Map<Object, Object> converted = new HashMap<>();
      map.forEach((k, v) -> converted.put(k, toAvro(v, schema.getValueType())));
      return converted;
    } else if (value instanceof Byte || value instanceof Short) {
      return ((Number) value).intValue();
    } else if (value instanceof LocalTime time) {
      return (int) (time.toNanoOfDay() / 1_000_000);
    }
    return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
  }

  /** Lists, maps and strings, which compare by content. */
  private static Object plain(Object value) {
    if (value instanceof GenericRecord record) {
      return record.getSchema().getFields().stream().map(f -> plain(record.get(f.pos()))).toList();
    } else if (value instanceof List<?> list) {
      return list.stream().map(RowCodecTest::plain).toList();
    } else if (value instanceof Map<?, ?> map) {
      Map<Object, Object> converted = new HashMap<>();
      map.forEach((k, v) -> converted.put(plain(k), plain(v)));
      return converted;
    }
    return value instanceof Utf8 ? value.toString() : value;
  }
}
