package io.lake.table.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.datum.JavaValues;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.testing.RandomData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.avro.AvroParquetWriter;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random schemas and rows, judged in both directions by parquet-java. */
class ParquetInteropTest {
  private static final List<CompressionCodecName> CODECS =
      List.of(
          CompressionCodecName.UNCOMPRESSED,
          CompressionCodecName.SNAPPY,
          CompressionCodecName.GZIP,
          CompressionCodecName.ZSTD,
          CompressionCodecName.LZ4_RAW);

  @TempDir Path directory;

  static IntStream seeds() {
    return IntStream.range(0, 40);
  }

  /** Even seeds repeat a few rows at first, so that dictionaries are chosen. */
  private static List<GenericRecord> rows(RandomData data, Schema schema, int seed) {
    List<GenericRecord> rows = new ArrayList<>();
    if (seed % 2 == 0) {
      List<GenericRecord> few = data.rows(schema, 5);
      new Random(seed)
          .ints(200, 0, few.size())
          .forEach(i -> rows.addAll(Collections.nCopies(i == 0 ? 5 : 1, few.get(i))));
    }
    rows.addAll(data.rows(schema, seed * 5));
    return rows;
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void bothReadersReturnWhatLakeWrote(int seed) throws IOException {
    RandomData data = new RandomData(seed);
    Schema schema = data.schema();
    List<GenericRecord> rows = rows(data, schema, seed);
    byte[] file = ParquetFiles.write(schema, rows, seed % 3 == 0 ? 1 << 20 : 16_000);

    assertThat(ParquetFiles.readWithParquetJava(Files.write(directory.resolve("f"), file)))
        .isEqualTo(rows);
    assertSameBytes(file, schema, rows);
    ParquetFiles.assertSkippingChangesNothing(file, schema, seed);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void lakeReadsWhatParquetJavaWrote(int seed) throws IOException {
    RandomData data = new RandomData(1000 + seed);
    Schema schema = data.schema();
    List<GenericRecord> rows = rows(data, schema, seed);
    Random random = new Random(seed * 7919L);
    Configuration conf = new Configuration(false);
    conf.setBoolean("parquet.avro.write-old-list-structure", !hasNullableElements(schema));
    Path path = directory.resolve("f");
    try (var writer =
        AvroParquetWriter.<GenericRecord>builder(new LocalOutputFile(path))
            .withSchema(schema)
            .withDataModel(GenericData.get())
            .withConf(conf)
            .withCompressionCodec(CODECS.get(seed % CODECS.size()))
            .withWriterVersion(
                random.nextBoolean() ? WriterVersion.PARQUET_1_0 : WriterVersion.PARQUET_2_0)
            .withDictionaryEncoding(random.nextBoolean())
            .withByteStreamSplitEncoding(random.nextBoolean())
            .withDictionaryPageSize(512)
            .withPageRowCountLimit(20 + random.nextInt(300))
            .withRowGroupSize(8_000L)
            .build()) {
      for (GenericRecord row : rows) {
        writer.write(row);
      }
    }
    byte[] file = Files.readAllBytes(path);

    assertSameBytes(file, schema, rows);
    ParquetFiles.assertSkippingChangesNothing(file, schema, seed);
    try (ParquetReader reader = ParquetFiles.open(file)) {
      assertThat(ParquetFiles.read(file, reader.schema()))
          .hasToString(ParquetFiles.read(file, schema).toString());
    }
  }

  private static void assertSameBytes(byte[] file, Schema schema, List<GenericRecord> rows)
      throws IOException {
    try (ParquetReader reader = ParquetFiles.open(file)) {
      assertThat(ParquetFiles.drain(reader.rows(schema)).toArray())
          .isEqualTo(rows.stream().map(RandomData::encode).toArray());
      for (String name : Schemas.columnNames(schema)) {
        Schema column = Schemas.project(schema, List.of(name));
        assertThat(inBatches(reader, column.getFields().get(0)).toArray())
            .as(name)
            .isEqualTo(ParquetFiles.drain(reader.rows(column)).toArray());
      }
    }
  }

  /** Each value of a column as a row of its own. */
  private static List<byte[]> inBatches(ParquetReader reader, Schema.Field field)
      throws IOException {
    Schema type = field.schema();
    RowBatches batches = reader.batches(List.of());
    FieldReader fields = reader.fields(List.of(field));
    ColumnBatch batch = new ColumnBatch();
    List<byte[]> values = new ArrayList<>();
    while (batches.next()) {
      int count = fields.read(batches.picks(), 0, new ColumnBatch[] {batch});
      assertThat(count).isEqualTo(batches.picks().count());
      DatumInput inline = new DatumInput().reset(batch.values());
      for (int row = 0; row < count; row++) {
        int entry = batch.entry(row);
        DatumOutput out = new DatumOutput(16);
        if (type.isUnion()) {
          out.writeLong(
              entry == ColumnBatch.NULL ? type.getIndexNamed("null") : Schemas.valueBranch(type));
        }
        if (entry == ColumnBatch.INLINE) {
          int start = inline.position();
          JavaValues.read(Schemas.valueType(type), inline);
          out.writeRaw(inline.array(), start, inline.position() - start);
        } else if (entry != ColumnBatch.NULL) {
          out.writeRaw(batch.dictionaryValue(entry));
        }
        values.add(out.toByteArray());
      }
    }
    return values;
  }

  private static boolean hasNullableElements(Schema schema) {
    Schema type = Schemas.valueType(schema);
    return switch (type.getType()) {
      case ARRAY -> type.getElementType().isUnion() || hasNullableElements(type.getElementType());
      case MAP -> hasNullableElements(type.getValueType());
      case RECORD ->
          type.getFields().stream().anyMatch(field -> hasNullableElements(field.schema()));
      default -> false;
    };
  }
}
