package io.lake.table.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.MalformedDataException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.LocalInputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetWriterTest {
  private static final Schema TEXT = Schema.create(Schema.Type.STRING);
  private static final Schema LONG = Schema.create(Schema.Type.LONG);

  @TempDir Path directory;

  private static Schema row(Schema type) {
    return SchemaBuilder.record("row").fields().name("c").type().optional().type(type).endRecord();
  }

  private static List<GenericRecord> rows(Schema type, Stream<?> values) {
    Schema schema = row(type);
    return values
        .<GenericRecord>map(value -> new GenericRecordBuilder(schema).set("c", value).build())
        .toList();
  }

  /** Writes the values, has parquet-java read them back, and returns its view of the footer. */
  private List<BlockMetaData> write(Schema type, Stream<?> values, long rowGroupBytes)
      throws IOException {
    List<GenericRecord> rows = rows(type, values);
    byte[] bytes = ParquetFiles.write(row(type), rows, rowGroupBytes);
    Path file = Files.write(directory.resolve("f"), bytes);
    assertThat(ParquetFiles.readWithParquetJava(file)).isEqualTo(rows);
    assertThat(ParquetFiles.read(bytes, row(type))).isEqualTo(rows);
    try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
      return reader.getRowGroups();
    }
  }

  private ColumnChunkMetaData chunk(Schema type, Stream<?> values) throws IOException {
    return write(type, values, 32 << 20).get(0).getColumns().get(0);
  }

  private List<String> bounds(Schema type, Object... values) throws IOException {
    var statistics = chunk(type, Arrays.stream(values)).getStatistics();
    assertThat(statistics.getNumNulls())
        .isEqualTo(Arrays.stream(values).filter(Objects::isNull).count());
    return statistics.hasNonNullValue()
        ? List.of(statistics.minAsString(), statistics.maxAsString())
        : List.of();
  }

  @Test
  void boundsFollowTheOrderOfTheType() throws IOException {
    Schema decimal = LogicalTypes.decimal(4, 0).addToSchema(Schema.createFixed("d", null, null, 2));
    Object[] decimals =
        IntStream.of(255, -129, -1, 127)
            .mapToObj(i -> new GenericData.Fixed(decimal, new byte[] {(byte) (i >> 8), (byte) i}))
            .toArray();

    assertThat(bounds(decimal, decimals)).containsExactly("-129", "255");
    assertThat(bounds(LONG, 5L, null, -7L)).containsExactly("-7", "5");
    assertThat(bounds(Schema.create(Schema.Type.INT), -5, -7, -5, -7)).containsExactly("-7", "-5");
    assertThat(bounds(Schema.create(Schema.Type.BOOLEAN), true, false))
        .containsExactly("false", "true");
    assertThat(bounds(Schema.create(Schema.Type.FLOAT), 1.5f, -2f)).containsExactly("-2.0", "1.5");
    assertThat(bounds(TEXT, "z", "é", "", "za")).containsExactly("", "é");
    assertThat(bounds(TEXT, null, null)).isEmpty();
  }

  @Test
  void boundsAllowForNanAndBothZeros() throws IOException {
    Schema type = Schema.create(Schema.Type.DOUBLE);

    assertThat(bounds(type, 1.0, Double.NaN, 2.0)).isEmpty();
    assertThat(bounds(type, 0.0)).containsExactly("-0.0", "0.0");
  }

  @Test
  void longTextGetsShortBoundsThatEncloseIt() throws IOException {
    assertThat(bounds(TEXT, "a" + "日".repeat(200), "bc" + "日".repeat(200)))
        .containsExactly("a" + "日".repeat(85), "bd");
    assertThat(bounds(TEXT, "日".repeat(200))).isEmpty();
  }

  @Test
  void theDataChoosesTheDictionary() throws IOException {
    assertThat(chunk(LONG, LongStream.range(0, 1000).boxed()).hasDictionaryPage()).isFalse();
    assertThat(chunk(LONG, LongStream.range(0, 1000).map(i -> i % 10).boxed()).hasDictionaryPage())
        .isTrue();
  }

  @Test
  void aFullDictionaryGivesWayToPlainPages() throws IOException {
    String padding = "x".repeat(60);
    ColumnChunkMetaData chunk =
        chunk(
            TEXT,
            IntStream.range(0, 80_000)
                .mapToObj(i -> i < 20_000 ? "m" + i % 7 : i < 55_000 ? null : "n" + i + padding));

    assertThat(chunk.getEncodings())
        .map(Enum::name)
        .containsExactlyInAnyOrder("PLAIN", "PLAIN_DICTIONARY", "RLE");
    assertThat(chunk.getStatistics().minAsString()).isEqualTo("m0");
    assertThat(chunk.getStatistics().maxAsString()).isEqualTo("n79999" + padding);
  }

  @Test
  void rowGroupsAreBoundedByBytes() throws IOException {
    assertThat(write(LONG, new Random(1).longs(10_000).boxed(), 10_000))
        .hasSizeGreaterThan(5)
        .allSatisfy(group -> assertThat(group.getCompressedSize()).isLessThan(13_000));
  }

  @Test
  void takesListsInSeveralBlocksWithSizes() throws IOException {
    Schema schema = row(Schema.createArray(LONG));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (ParquetWriter writer = new ParquetWriter(out, schema)) {
      writer.write(Bytes.of(new byte[] {2, 3, 4, 2, 4, 2, 6, 0}));
      writer.finish(Map.of());
    }

    assertThat(ParquetFiles.read(out.toByteArray(), schema)).hasToString("[{\"c\": [1, 2, 3]}]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "02", "04", "0000"})
  void aMalformedRowEndsTheFile(String hex) throws IOException {
    try (ParquetWriter writer = new ParquetWriter(OutputStream.nullOutputStream(), row(LONG))) {
      assertThatThrownBy(() -> writer.write(Bytes.of(HexFormat.of().parseHex(hex))))
          .isInstanceOf(MalformedDataException.class);
      assertThatThrownBy(() -> writer.finish(Map.of())).isInstanceOf(IllegalStateException.class);
    }
  }

  @Test
  void nestsDeeplyUpToTheLimit() throws IOException {
    Schema type = LONG;
    Object value = 7L;
    for (int i = 0; i < 127; i++) {
      type = Schema.createArray(type);
      value = List.of(value);
    }
    List<GenericRecord> rows = rows(type, Stream.of(value));
    Schema tooDeep = row(Schema.createArray(type));

    assertThat(ParquetFiles.read(ParquetFiles.write(row(type), rows, 1000), row(type)))
        .hasToString(rows.toString());
    assertThatThrownBy(() -> ParquetFiles.write(tooDeep, List.of(), 1000))
        .isInstanceOf(LakeException.class)
        .hasMessageContaining("256");
  }
}
