package io.lake.table.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas.ColumnException;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Types and layouts that only other writers make, and resolution to a read schema. */
class ParquetReaderTest {
  @TempDir Path directory;

  /** A file of one row, written by parquet-java. */
  private byte[] file(String fields, Consumer<Group> filler, Map<String, String> footer)
      throws IOException {
    MessageType type = MessageTypeParser.parseMessageType("message m {" + fields + "}");
    Path path = directory.resolve("f");
    Files.deleteIfExists(path);
    try (var writer =
        ExampleParquetWriter.builder(new LocalOutputFile(path))
            .withConf(new Configuration(false))
            .withType(type)
            .withExtraMetaData(footer)
            .build()) {
      Group row = new SimpleGroup(type);
      filler.accept(row);
      writer.write(row);
    }
    return Files.readAllBytes(path);
  }

  private byte[] file(String fields, Consumer<Group> filler) throws IOException {
    return file(fields, filler, Map.of());
  }

  private static GenericRecord read(byte[] file) throws IOException {
    try (ParquetReader reader = ParquetFiles.open(file)) {
      return ParquetFiles.read(file, reader.schema()).get(0);
    }
  }

  private static Schema record(String fields) {
    return new Schema.Parser()
        .parse(("{'type':'record','name':'r','fields':[" + fields + "]}").replace('\'', '"'));
  }

  private static String json(Object value) {
    return value.toString().replace('"', '\'');
  }

  private static Binary hex(String digits) {
    return Binary.fromConstantByteArray(HexFormat.of().parseHex(digits));
  }

  private static BigInteger unscaled(Object fixed) {
    return new BigInteger(((GenericData.Fixed) fixed).bytes());
  }

  @ParameterizedTest
  @CsvSource({"PARQUET_1_0, false", "PARQUET_1_0, true", "PARQUET_2_0, false", "PARQUET_2_0, true"})
  void skippedRowsLeaveTheOthersAsTheyAre(WriterVersion version, boolean dictionaries)
      throws IOException {
    MessageType type =
        MessageTypeParser.parseMessageType(
            """
            message m {
              optional int96 at; optional boolean flag; required fixed_len_byte_array(3) code;
              repeated int64 bare;
              optional group one { optional binary text (STRING); }
              repeated group many { repeated int32 inner; }
            }""");
    Random random = new Random(1);
    Path path = directory.resolve("f");
    try (var writer =
        ExampleParquetWriter.builder(new LocalOutputFile(path))
            .withConf(new Configuration(false))
            .withType(type)
            .withWriterVersion(version)
            .withDictionaryEncoding(dictionaries)
            .withDictionaryPageSize(512)
            .withPageRowCountLimit(37)
            .withRowGroupSize(8_000L)
            .build()) {
      for (int i = 0; i < 1500; i++) {
        // Few values and then many, so that dictionaries give way within a row group.
        writer.write(randomRow(type, random, i % 400 < 200 ? 4 : 1 << 20));
      }
    }
    byte[] file = Files.readAllBytes(path);
    String added = "{'name':'added','type':['null','int']}";
    Schema levelsOnly =
        record(
            "{'name':'one','type':['null',{'type':'record','name':'o','fields':[%s]}]},"
                    .formatted(added)
                + "{'name':'many','type':{'type':'array','items':{'type':'record','name':'m','fields':[%s]}}}"
                    .formatted(added));

    try (ParquetReader reader = ParquetFiles.open(file)) {
      for (Schema schema : List.of(reader.schema(), levelsOnly, record(added), record(""))) {
        ParquetFiles.assertSkippingChangesNothing(file, schema, 2);
      }
    }
  }

  private static Group randomRow(MessageType type, Random random, int values) {
    Group row = new SimpleGroup(type);
    if (random.nextInt(4) > 0) {
      row.add("at", new NanoTime(2_460_000, random.nextInt(values) * 1000L));
      row.add("flag", random.nextBoolean());
    }
    row.add("code", hex("%06x".formatted(random.nextInt(values))));
    random.longs(random.nextInt(4), 0, values).forEach(value -> row.add("bare", value));
    if (random.nextInt(4) > 0) {
      Group one = row.addGroup("one");
      if (random.nextInt(4) > 0) {
        one.add("text", "t" + random.nextInt(values));
      }
    }
    for (int i = random.nextInt(3); i > 0; i--) {
      Group many = row.addGroup("many");
      random.ints(random.nextInt(3), 0, values).forEach(value -> many.add("inner", value));
    }
    return row;
  }

  @Test
  void timestampsBecomeMicroseconds() throws IOException {
    GenericRecord row =
        read(
            file(
                "required int64 a (TIMESTAMP(MILLIS,true)); required int64 b (TIMESTAMP(NANOS,false)); required int96 c; required int64 d (TIME(NANOS,false));",
                g ->
                    g.append("a", -5L)
                        .append("b", -7000L)
                        .append("c", new NanoTime(2_440_587, 1000))
                        .append("d", 3000L)));

    assertThat(json(row)).isEqualTo("{'a': -5000, 'b': -7, 'c': -86399999999, 'd': 3}");
    assertThat(row.getSchema().getFields())
        .map(field -> field.schema().getLogicalType().getName())
        .containsExactly(
            "timestamp-micros", "local-timestamp-micros", "timestamp-micros", "time-micros");
  }

  @Test
  void aTimeThatWouldChangeIsRefused() throws IOException {
    byte[] nanos = file("required int64 a (TIMESTAMP(NANOS,true));", g -> g.append("a", 1001L));
    byte[] far =
        file("required int64 a (TIMESTAMP(MILLIS,true));", g -> g.append("a", Long.MAX_VALUE));
    byte[] julian =
        file(
            "required int32 a (DATE);",
            g -> g.append("a", -200_000),
            Map.of("org.apache.spark.legacyDateTime", ""));

    assertThatThrownBy(() -> read(nanos)).hasMessageContainingAll("'a'", "nanoseconds");
    assertThatThrownBy(() -> read(far)).hasMessageContainingAll("'a'", "too far");
    assertThatThrownBy(() -> read(julian)).hasMessageContainingAll("'a'", "legacy calendar");
  }

  @ParameterizedTest
  @CsvSource({
    "version, 2.4.8, true, true",
    "version, 3.0.3, false, true",
    "version, 3.5.5, false, false",
    "legacyDateTime, '', true, false",
    "legacyINT96, '', false, true",
    "sql.parquet.row.metadata, {}, true, true"
  })
  void earlyValuesAreRefusedOnlyWhereSparkUsedItsLegacyCalendar(
      String key, String value, boolean legacy, boolean legacyInt96) throws IOException {
    byte[] file =
        file(
            "required int32 day (DATE); required int64 instant (TIMESTAMP(MICROS,true)); required int96 old; required int64 local (TIMESTAMP(MICROS,false));",
            g ->
                g.append("day", -200_000)
                    .append("instant", -3_000_000_000_000_000L)
                    .append("old", new NanoTime(2_400_000, 0))
                    .append("local", -3_000_000_000_000_000L),
            Map.of("org.apache.spark." + key, value));

    try (ParquetReader reader = ParquetFiles.open(file)) {
      List<Boolean> refused = new ArrayList<>();
      for (Schema.Field column : reader.schema().getFields()) {
        Throwable refusal = catchThrowable(() -> reader.rows(List.of(column), List.of()).next());
        refused.add(refusal instanceof ColumnException);
      }
      assertThat(refused).containsExactly(legacy, legacy, legacyInt96, false);
    }
  }

  @Test
  void theEndOfADayIsNotTakenForItsStart() throws IOException {
    byte[] file =
        file("required int64 a (TIME(MICROS,false));", g -> g.append("a", 86_400_000_000L));

    assertThatThrownBy(() -> read(file)).hasMessageContainingAll("'a'", "24:00");
  }

  @ParameterizedTest
  @CsvSource({
    "003c, 1",
    "00c1, -2.5",
    "ff7b, 65504",
    "0100, 0x1p-24",
    "0004, 0x1p-14",
    "0080, -0.0",
    "00fc, -Infinity",
    "007e, NaN"
  })
  void float16BecomesFloat(String stored, String expected) throws IOException {
    byte[] file =
        file("required fixed_len_byte_array(2) a (FLOAT16);", g -> g.append("a", hex(stored)));

    assertThat(read(file).get("a")).isEqualTo(Float.valueOf(expected));
  }

  @Test
  void aMapsKeysMayBeBytesOnlyIfTheyAreText() throws IOException {
    String map =
        "required group m (MAP) { repeated group kv { required binary key; optional int32 value; } }";
    byte[] text = file(map, g -> g.addGroup("m").addGroup(0).append("key", hex("6b")));
    byte[] bytes = file(map, g -> g.addGroup("m").addGroup(0).append("key", hex("ff")));

    assertThat(json(read(text))).isEqualTo("{'m': {'k': null}}");
    assertThatThrownBy(() -> read(bytes)).hasMessageContainingAll("'m.kv.key'", "not text");
  }

  @Test
  void aFooterThatCountsNoRowsLeavesItToTheRowGroups() throws IOException {
    byte[] file = file("required int32 a;", g -> g.append("a", 7));
    byte[] uncounted = withFooter(file, footer(file).setNum_rows(0));

    assertThat(json(read(uncounted))).isEqualTo("{'a': 7}");
    try (ParquetReader reader = ParquetFiles.open(uncounted)) {
      assertThat(reader.rowCount()).isOne();
    }
    assertThatThrownBy(() -> read(withFooter(file, footer(file).setNum_rows(2))))
        .hasMessageContaining("not 2");
  }

  @Test
  void aNullListMayHaveSeveralEntriesAsInDuckDb() throws IOException {
    // Under the second schema, the levels of two empty groups are those of a null list, twice.
    byte[] levels =
        file(
            "repeated group s { optional group l { optional int32 v; } }",
            g -> {
              g.addGroup("s");
              g.addGroup("s");
            });
    byte[] schema =
        file("optional group s { optional group l (LIST) { repeated int32 v; } }", g -> {});

    assertThat(json(read(withFooter(levels, footer(levels).setSchema(footer(schema).getSchema())))))
        .isEqualTo("{'s': {'l': null}}");
  }

  private static FileMetaData footer(byte[] file) {
    int size = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getInt(file.length - 8);
    DatumInput in = new DatumInput().reset(file, file.length - 8 - size, size);
    return Thrift.read(in, new FileMetaData(), "the footer");
  }

  /** Appends a footer, which hides the old one. */
  private static byte[] withFooter(byte[] file, FileMetaData metadata) {
    byte[] footer = Thrift.toBytes(metadata);
    return ByteBuffer.allocate(file.length + footer.length + 8)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(file)
        .put(footer)
        .putInt(footer.length)
        .putInt(Footer.MAGIC)
        .array();
  }

  @ParameterizedTest
  @CsvSource({"local-timestamp-millis, MILLIS", "local-timestamp-micros, MICROS"})
  void lakeAnnotatesLocalTimestampsAsParquetJavaDoes(String logical, String unit)
      throws IOException {
    byte[] theirs =
        file("required int64 a (TIMESTAMP(" + unit + ",false));", g -> g.append("a", 1L));
    Schema schema = record("{'name':'a','type':{'type':'long','logicalType':'" + logical + "'}}");

    assertThat(SchemaWriter.elementsOf(schema).get(1))
        .isEqualTo(footer(theirs).getSchema().get(1).setField_id(1522395597));
  }

  @Test
  void readsDecimalsOfEveryPhysicalType() throws IOException {
    GenericRecord row =
        read(
            file(
                "required int32 a (DECIMAL(3,1)); required int64 b (DECIMAL(18,2)); required binary c (DECIMAL(30,0)); required fixed_len_byte_array(5) d (DECIMAL(4,0));",
                g ->
                    g.append("a", -999)
                        .append("b", 1L << 50)
                        .append("c", hex("80"))
                        .append("d", hex("ffffffff00"))));

    assertThat(Stream.of("a", "b", "c", "d").map(name -> unscaled(row.get(name)).longValueExact()))
        .containsExactly(-999L, 1L << 50, -128L, -256L);
  }

  @Test
  void readsUnsignedIntegersAndUuids() throws IOException {
    GenericRecord row =
        read(
            file(
                "required int32 a (INTEGER(8,false)); required int32 b (INTEGER(32,false)); required int64 c (INTEGER(64,false)); required fixed_len_byte_array(16) d (UUID);",
                g ->
                    g.append("a", 255)
                        .append("b", -1)
                        .append("c", -1L)
                        .append("d", hex("00112233445566778899aabbccddeeff"))));

    assertThat(row.get("a")).isEqualTo(255);
    assertThat(row.get("b")).isEqualTo(4_294_967_295L);
    assertThat(unscaled(row.get("c"))).hasToString("18446744073709551615");
    assertThat(row.get("d")).hasToString("00112233-4455-6677-8899-aabbccddeeff");
  }

  @Test
  void readsLegacyListsAndMaps() throws IOException {
    byte[] file =
        file(
            """
            repeated int32 bare;
            optional group two (LIST) { repeated int32 element; }
            optional group t (LIST) { repeated group t_tuple { required int32 x; } }
            optional group hive (LIST) { repeated group bag { optional int32 array_element; } }
            optional group m (MAP) { repeated group map (MAP_KEY_VALUE) { required binary key (UTF8); optional int32 value; } }
            """,
            g -> {
              g.append("bare", 1).append("bare", 2);
              g.addGroup("two").append("element", 3);
              g.addGroup("t").addGroup(0).append("x", 4);
              Group hive = g.addGroup("hive");
              hive.addGroup(0);
              hive.addGroup(0).append("array_element", 5);
              g.addGroup("m").addGroup(0).append("key", "k").append("value", 6);
            });

    assertThat(json(read(file)))
        .isEqualTo(
            "{'bare': [1, 2], 'two': [3], 't': [{'x': 4}], 'hive': [null, 5], 'm': {'k': 6}}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "optional fixed_len_byte_array(12) bad (INTERVAL);|INTERVAL",
        "optional group bad (MAP) { repeated group kv { required int32 key; required int32 value; } }|not strings",
        "optional int32 bad-name;|underscores"
      })
  void anUnsupportedColumnIsRefusedByNameAndCanBeLeftOut(String field, String problem)
      throws IOException {
    byte[] file = file("required int32 id;" + field, g -> g.append("id", 1));

    assertThatThrownBy(() -> read(file))
        .isInstanceOf(LakeException.class)
        .hasMessageContainingAll("'bad", problem);
    assertThat(json(ParquetFiles.read(file, record("{'name':'id','type':'int'}"))))
        .isEqualTo("[{'id': 1}]");
  }

  @Test
  void resolvesByNameAndWidens() throws IOException {
    byte[] file =
        file(
            "required int32 a; optional int32 b; required int32 c; required int64 d; required float e; required int32 f (DECIMAL(3,1)); required int32 unread;",
            g ->
                g.append("a", 1)
                    .append("b", 2)
                    .append("c", 3)
                    .append("d", 4L)
                    .append("e", 0.5f)
                    .append("f", -2)
                    .append("unread", 9));
    Schema schema =
        record(
            """
            {'name':'e','type':'double'}, {'name':'added','type':['int','null']}, {'name':'a','type':['long','null']},
            {'name':'b','type':'float'}, {'name':'c','type':['null','double']}, {'name':'d','type':'double'},
            {'name':'f','type':{'type':'fixed','name':'f','size':3,'logicalType':'decimal','precision':6,'scale':1}}
            """);

    assertThat(json(ParquetFiles.read(file, schema)))
        .isEqualTo(
            "[{'e': 0.5, 'added': null, 'a': 1, 'b': 2.0, 'c': 3.0, 'd': 4.0, 'f': [-1, -1, -2]}]");
  }

  @Test
  void rowsKeepTheirPlacesWhenNoStoredFieldIsRead() throws IOException {
    byte[] file =
        file(
            "required group l (LIST) { repeated group list { optional group element { repeated int32 old; } } }",
            g -> {
              Group list = g.addGroup("l");
              list.addGroup(0).addGroup(0).append("old", 1).append("old", 2);
              list.addGroup(0);
              list.addGroup(0).addGroup(0);
            });
    Schema schema =
        record(
            "{'name':'l','type':{'type':'array','items':['null',{'type':'record','name':'e','fields':[{'name':'n','type':['null','int']}]}]}}");

    assertThat(json(ParquetFiles.read(file, schema)))
        .isEqualTo("[{'l': [{'n': null}, null, {'n': null}]}]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'name':'big','type':'int'}",
        "{'name':'big','type':'string'}",
        "{'name':'big','type':{'type':'array','items':'long'}}",
        "{'name':'big','type':{'type':'long','logicalType':'timestamp-micros'}}",
        "{'name':'price','type':'int'}",
        "{'name':'price','type':{'type':'bytes','logicalType':'decimal','precision':9,'scale':1}}",
        "{'name':'price','type':{'type':'bytes','logicalType':'decimal','precision':4,'scale':2}}",
        "{'name':'empty','type':'int'}",
        "{'name':'absent','type':'int'}"
      })
  void aReadSchemaThatWouldChangeValuesIsRefused(String field) throws IOException {
    byte[] file =
        file(
            "required int64 big; required int32 price (DECIMAL(5,2)); optional int32 empty;",
            g -> g.append("big", 1L).append("price", 1));
    Schema schema = record(field);

    assertThatThrownBy(() -> ParquetFiles.read(file, schema))
        .isExactlyInstanceOf(LakeException.class)
        .hasMessageContaining("'" + schema.getFields().get(0).name() + "'");
  }

  @Test
  void skipsRowGroupsByStatistics() throws IOException {
    Schema schema = record("{'name':'id','type':'long'}");
    List<GenericRecord> rows =
        LongStream.range(0, 10_000)
            .<GenericRecord>mapToObj(id -> new GenericRecordBuilder(schema).set("id", id).build())
            .toList();
    RowGroupFilter filter =
        new RowGroupFilter(
            "id",
            Schema.create(Schema.Type.LONG),
            bounds ->
                bounds.nulls().orElseThrow() == 0
                    && number(bounds.min()) <= 5000
                    && number(bounds.max()) >= 5000);

    try (ParquetReader reader = ParquetFiles.open(ParquetFiles.write(schema, rows, 1000))) {
      assertThat(ParquetFiles.drain(reader.rows(schema.getFields(), List.of(filter))))
          .map(ParquetReaderTest::number)
          .contains(5000L)
          .hasSizeLessThan(2000);
    }
  }

  private static long number(byte[] datum) {
    return new DatumInput().reset(Bytes.of(datum)).readLong();
  }
}
