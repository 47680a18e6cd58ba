package io.lake.table.internal.compact;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.parquet.ParquetFiles;
import io.lake.table.internal.parquet.RowGroupFilter;
import io.lake.table.internal.records.RecordBatch;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.internal.records.RecordColumns;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.testing.RandomData;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.util.Utf8;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.avro.AvroParquetReader;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.LocalInputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Parquet logs and their compaction, judged by a plain map and by parquet-java. */
class ColumnarMergeTest {
  private static final long AMPLE = 256 << 20;
  private static final int COPIED_ROWS = 70_000;
  private static final Schema SIMPLE = EncodedRow.schema("id long, n int?, text string?");

  @TempDir Path directory;

  static IntStream seeds() {
    return IntStream.range(0, 12);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void scansAndCompactionsOfAnySchemaMatchAPlainMap(int seed) throws IOException {
    RandomData data = new RandomData(seed);
    Random random = new Random(seed);
    Schema schema =
        Schemas.withColumns(data.schema(), List.of("id"), name -> SIMPLE.getField("id"));
    GroupFixture group = new GroupFixture(schema, "id");
    for (int round = 0; round < 2; round++) {
      for (int log = 0; log < 3; log++) {
        // Few rows make an Avro block, and rows that repeat make dictionaries.
        int count = random.nextInt(3) == 0 ? 20 : 4000;
        List<GenericRecord> values = data.rows(schema, random.nextBoolean() ? 10 : count);
        List<GenericRecord> rows = new ArrayList<>();
        for (int i = 0; i < count; i++) {
          GenericRecord row =
              new GenericData.Record((GenericData.Record) values.get(i % values.size()), false);
          row.put("id", random.nextLong(-6000, 6000));
          rows.add(row);
        }
        group.write(rows, row -> random.nextInt(10) == 0);
      }
      group.assertHoldsModel();

      group.compact(seed % 2 == 0 ? AMPLE : 100_000, false);

      group.assertHoldsModel();
    }
    assertThat(ParquetFiles.readWithParquetJava(group.saveBase(directory)))
        .hasSize(group.model.size())
        .allSatisfy(
            row -> assertThat(row.get(Schemas.RECORD_KEY)).hasToString(row.get("id").toString()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"long", "int", "string", "double", "decimal", "bigdecimal", "date", "boolean"})
  void aBaseFileIsInTheOrderOfItsKeysValues(String type) throws IOException {
    Schema schema = EncodedRow.schema("k " + type + ", id long");
    GroupFixture group = new GroupFixture(schema, "k", "id");
    RandomData data = new RandomData(1);
    for (int log = 0; log < 2; log++) {
      List<GenericRecord> rows = data.rows(schema, 3000);
      if (type.equals("string")) {
        rows.forEach(row -> row.put("k", new Utf8("a long shared prefix " + row.get("k"))));
      }
      group.write(rows, row -> false);
    }

    group.compact(AMPLE, false);

    Schema keyType = schema.getField("k").schema();
    Comparator<GenericRecord> byKey =
        keyType.getType() == Schema.Type.FIXED
            ? Comparator.comparing(row -> new BigInteger(((GenericFixed) row.get("k")).bytes()))
            : (a, b) -> GenericData.get().compare(a.get("k"), b.get("k"), keyType);
    assertThat(ParquetFiles.readWithParquetJava(group.saveBase(directory)))
        .hasSize(group.model.size())
        .isSortedAccordingTo(byKey.thenComparing(row -> (Long) row.get("id")));
  }

  @Test
  void rowsBeyondMemoryMakeSortedRunsAndASortedFileStaysOneRun() throws IOException {
    GroupFixture group = new GroupFixture(SIMPLE, "id");
    group.write(rows(new Random(1).longs(40_000), "first"), row -> false);
    group.write(
        rows(group.model.keySet().stream().mapToLong(Long::parseLong), "second"), row -> false);
    group.compact(2 << 20, false);
    assertThat(runs(group)).isBetween(3L, 8L);

    group.compact(AMPLE, false);
    assertThat(runs(group)).isEqualTo(1);

    group.write(rows(new Random(2).longs(1000), "third"), row -> false);
    group.compact(2 << 20, false);
    assertThat(runs(group)).isEqualTo(1);
    group.assertHoldsModel();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRowGroupThatNothingReplacesIsCopiedByteForByte(boolean hidden) throws IOException {
    GroupFixture group = new GroupFixture(SIMPLE, "id");
    group.write(rows(LongStream.range(0, COPIED_ROWS).map(i -> 2 * i), "kept"), row -> false);
    String written = group.now.text();
    byte[] log = group.files.read(group.logs.get(0).file().path());
    group.write(
        rows(LongStream.range(0, COPIED_ROWS).map(i -> 2 * i + 1), "touched"), row -> false);
    group.write(rows(LongStream.of(2 * COPIED_ROWS - 1001), "update"), row -> false);

    group.compact(AMPLE, hidden);

    group.assertHoldsModel();
    Path file = group.saveBase(directory);
    try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
      ColumnChunkMetaData text = reader.getRowGroups().get(0).getColumns().get(7);
      String chunk =
          new String(
              Files.readAllBytes(file),
              (int) text.getStartingPos(),
              (int) text.getTotalSize(),
              ISO_8859_1);
      assertThat(new String(log, ISO_8859_1).contains(chunk))
          .as("the log has the same bytes")
          .isTrue();
    }
    List<GenericRecord> found = readWithPageIndex(file, 5000, 5001);
    assertThat(found)
        .map(row -> row.get("text").toString())
        .containsExactly("kept5000", "touched5001");
    assertThat(found.get(0).get(Schemas.COMMIT_TIME))
        .hasToString(hidden ? group.now.text() : written);
    assertThat(found.get(0).get(Schemas.FILE_NAME)).hasToString(group.base.name().toString());
  }

  @Test
  void columnsThatWereAddedOrWidenedAreConvertedAndNotCopied() throws IOException {
    GroupFixture group = new GroupFixture(SIMPLE, "id");
    group.write(rows(LongStream.range(0, COPIED_ROWS), "v"), row -> false);
    Schema wider = EncodedRow.schema("id long, added array?, n double?, text string?");
    group.table = group.table.withSchema(wider);
    group.model.replaceAll(
        (key, row) ->
            new GenericRecordBuilder(wider)
                .set("id", row.get("id"))
                .set("n", ((Integer) row.get("n")).doubleValue())
                .set("text", row.get("text"))
                .build());
    group.assertHoldsModel();

    group.compact(AMPLE, false);

    group.assertHoldsModel();
  }

  @Test
  void aLookUpAndAKeyRangeReadOnlyThePagesThatMayMatch() throws IOException {
    GroupFixture group = new GroupFixture(SIMPLE, "id");
    List<GenericRecord> rows = new ArrayList<>(rows(LongStream.range(100_000, 160_000), "v"));
    Collections.shuffle(rows, new Random(1));
    group.write(rows, row -> false);
    group.compact(AMPLE, false);
    Bytes key = Bytes.utf8("130000");
    Selection lookUp =
        new Selection(stored -> stored.compare(key.copy()) == 0, List.of(key), List.of());
    RowGroupFilter from150000 =
        new RowGroupFilter(
            "id",
            SIMPLE.getField("id").schema(),
            bounds -> new DatumInput().reset(Bytes.of(bounds.max())).readLong() >= 150_000);

    assertThat(group.rows(lookUp))
        .containsExactly(ByteBuffer.wrap(RandomData.encode(group.model.get("130000"))));
    assertThat(rowsLookedAt(group, lookUp)).isBetween(1, 8500);
    assertThat(group.rows(new Selection(null, null, List.of(from150000))))
        .hasSizeBetween(10_000, 18_500);
  }

  @Test
  void columnsOfNullsThatFillMemoryWithTheirLevelsStillMakeLongRuns() throws IOException {
    Schema items = Schema.createArray(Schemas.nullableString());
    Schema schema =
        SchemaBuilder.record("r")
            .fields()
            .requiredLong("id")
            .name("items")
            .type(items)
            .noDefault()
            .endRecord();
    List<GenericRecord> rows =
        new Random(1)
            .longs(20_000)
            .<GenericRecord>mapToObj(
                id ->
                    new GenericRecordBuilder(schema)
                        .set("id", id)
                        .set("items", Collections.nCopies(30, null))
                        .build())
            .toList();
    GroupFixture group = new GroupFixture(schema, "id");
    group.write(rows.subList(0, 10), row -> true);
    group.write(rows, row -> false);
    group.write(rows.subList(0, 1), row -> true);

    group.compact(2 << 20, false);

    group.assertHoldsModel();
    assertThat(runs(group)).isLessThan(12);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBatchStaysSmallHoweverMuchADictionaryExpandsTo(boolean nested) throws IOException {
    Schema bytes = Schema.create(Schema.Type.BYTES);
    Schema schema =
        SchemaBuilder.record("r")
            .fields()
            .requiredLong("id")
            .name("v")
            .type(nested ? Schema.createArray(bytes) : bytes)
            .noDefault()
            .endRecord();
    Object value =
        nested ? Collections.nCopies(50, ByteBuffer.allocate(1000)) : ByteBuffer.allocate(50_000);
    GroupFixture group = new GroupFixture(schema, "id");
    group.write(
        LongStream.range(0, 300)
            .<GenericRecord>mapToObj(
                id -> new GenericRecordBuilder(schema).set("id", id).set("v", value).build())
            .toList(),
        row -> false);

    try (ColumnBatches batches = new RecordColumns(group.open(Selection.ALL), schema)) {
      assertThat(batches.next()).isBetween(2, 25);
    }
    group.assertHoldsModel();
  }

  private static int rowsLookedAt(GroupFixture group, Selection selection) throws IOException {
    int rows = 0;
    try (RecordBatches batches = group.open(selection)) {
      for (RecordBatch batch = batches.next(); batch != null; batch = batches.next()) {
        rows += batch.picks().batchSize();
      }
    }
    return rows;
  }

  private long runs(GroupFixture group) throws IOException {
    List<GenericRecord> rows = ParquetFiles.readWithParquetJava(group.saveBase(directory));
    return 1
        + IntStream.range(1, rows.size())
            .filter(i -> (Long) rows.get(i).get("id") < (Long) rows.get(i - 1).get("id"))
            .count();
  }

  /** Also asserts that parquet-java could leave out most pages. */
  private static List<GenericRecord> readWithPageIndex(Path file, long least, long greatest)
      throws IOException {
    FilterCompat.Filter filter =
        FilterCompat.get(
            FilterApi.and(
                FilterApi.gtEq(FilterApi.longColumn("id"), least),
                FilterApi.ltEq(FilterApi.longColumn("id"), greatest)));
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            new LocalInputFile(file),
            ParquetReadOptions.builder().withRecordFilter(filter).build())) {
      assertThat(reader.getFilteredRecordCount()).isLessThan(COPIED_ROWS / 3);
    }
    List<GenericRecord> rows = new ArrayList<>();
    try (var reader =
        AvroParquetReader.<GenericRecord>builder(new LocalInputFile(file))
            .withDataModel(GenericData.get())
            .withFilter(filter)
            .build()) {
      for (GenericRecord row = reader.read(); row != null; row = reader.read()) {
        rows.add(row);
      }
    }
    return rows;
  }

  private static List<GenericRecord> rows(LongStream ids, String prefix) {
    return ids.<GenericRecord>mapToObj(
            id ->
                new GenericRecordBuilder(SIMPLE)
                    .set("id", id)
                    .set("n", (int) (id % 7))
                    .set("text", prefix + id)
                    .build())
        .toList();
  }
}
