package io.lake.ingest.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.datum.FieldNames;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Parquet and Avro files get the same names and the same guards. */
class TypedFilesTest {
  private static final String ID = "{'name':'id','type':'int'}";
  private static final String DATE = "{'type':'int','logicalType':'date'}";
  private static final Map<String, String> LEGACY =
      Map.of("org.apache.spark.version", "3.5.5", "org.apache.spark.legacyDateTime", "");

  enum Format {
    PARQUET,
    AVRO
  }

  @TempDir Path directory;

  /** Writes one row, whose encoding is these integers. */
  private void write(Format format, Map<String, String> metadata, String fields, long... values)
      throws IOException {
    String json = "{'type':'record','name':'r','fields':[" + fields + "]}";
    Schema schema =
        FieldNames.unchecked(
            () -> new Schema.Parser(NameValidator.NO_VALIDATION).parse(json.replace('\'', '"')));
    DatumOutput row = new DatumOutput();
    for (long value : values) {
      row.writeLong(value);
    }
    try (OutputStream out = Files.newOutputStream(directory.resolve("f"))) {
      if (format == Format.PARQUET) {
        try (ParquetWriter writer = new ParquetWriter(out, schema)) {
          writer.write(Bytes.of(row.toByteArray()));
          writer.finish(metadata);
        }
      } else {
        try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
          metadata.forEach(writer::setMeta);
          writer.create(schema, out);
          writer.appendEncoded(ByteBuffer.wrap(row.toByteArray()));
        }
      }
    }
  }

  private String read(Format format, String... ignored) throws IOException {
    SourceFile file = SourceFile.list(directory.toString(), Map.of()).get(0);
    try (Records records =
        format == Format.PARQUET
            ? TypedRecords.ofParquet(
                file, file.directory().open().open(file.path()), List.of(ignored))
            : TypedRecords.ofAvro(
                file, new BufferedInputStream(file.content(file.length())), List.of(ignored))) {
      assertThat(records.schema().orElseThrow().getFields())
          .map(Schema.Field::name)
          .isEqualTo(records.columns());
      List<String> values = new ArrayList<>();
      while (records.next()) {
        for (int i = 0; i < records.columns().size(); i++) {
          values.add(records.columns().get(i) + "=" + records.value(i));
        }
      }
      return String.join(" ", values);
    }
  }

  @ParameterizedTest
  @EnumSource
  void namesBecomeThoseOfATableAtAnyDepth(Format format) throws IOException {
    write(
        format,
        Map.of(),
        """
        {'name':'Order ID','type':'int'},
        {'name':'2nd','type':{'type':'array','items':
          {'type':'record','name':'e','fields':[{'name':'unit-price (€)','type':'int'}]}}}""",
        7,
        1,
        8,
        0);

    assertThat(read(format)).isEqualTo("Order_ID=7 _2nd=[{unit_price=8}]");
    assertThat(read(format, "order_id")).isEqualTo("_2nd=[{unit_price=8}]");
  }

  @ParameterizedTest
  @EnumSource
  void namesThatBecomeOneAreRefusedUnlessIgnored(Format format) throws IOException {
    write(
        format, Map.of(), "{'name':'a b','type':'int'},{'name':'a,b','type':'int'}," + ID, 1, 2, 3);

    assertThatThrownBy(() -> read(format))
        .hasMessageContainingAll("'a b'", "'a,b'", "--ignore 'a_b'");
    assertThat(read(format, "a_b")).isEqualTo("id=3");
  }

  @ParameterizedTest
  @EnumSource
  void anEarlyDateInSparksLegacyCalendarIsRefusedUnlessIgnored(Format format) throws IOException {
    String fields = "{'name':'days','type':{'type':'array','items':" + DATE + "}}," + ID;

    write(format, LEGACY, fields, 1, -141_428, 0, 5);
    assertThatThrownBy(() -> read(format))
        .hasMessageContainingAll(
            "legacy calendar", "--ignore 'days'", "datetimeRebaseModeInWrite=CORRECTED");
    assertThat(read(format, "days")).isEqualTo("id=5");

    write(format, LEGACY, fields, 1, -141_427, 0, 5);
    assertThat(read(format)).isEqualTo("days=[1582-10-15] id=5");

    write(format, Map.of(), fields, 1, -141_428, 0, 5);
    assertThat(read(format)).isEqualTo("days=[1582-10-14] id=5");
  }

  @ParameterizedTest
  @EnumSource
  void anEarlyInstantInSparksLegacyCalendarIsRefused(Format format) throws IOException {
    String field = "{'name':'at','type':{'type':'long','logicalType':'timestamp-millis'}}";
    write(format, LEGACY, field, -2_208_988_800_001L);

    assertThatThrownBy(() -> read(format)).hasMessageContainingAll("'at'", "legacy calendar");
  }

  @ParameterizedTest
  @EnumSource
  void theEndOfADayIsRefusedUnlessIgnored(Format format) throws IOException {
    String field = "{'name':'t','type':{'type':'int','logicalType':'time-millis'}},";
    write(format, Map.of(), field + ID, 86_400_000, 5);

    assertThatThrownBy(() -> read(format)).hasMessageContainingAll("24:00", "column 't'");
    assertThat(read(format, "t")).isEqualTo("id=5");
  }

  @Test
  void aRecursiveColumnCanBeReadOrIgnored() throws IOException {
    write(Format.AVRO, Map.of(), "{'name':'next','type':['null','r']}," + ID, 1, 0, 2, 1);

    assertThat(read(Format.AVRO)).isEqualTo("next={next=null, id=2} id=1");
    assertThat(read(Format.AVRO, "next")).isEqualTo("id=1");
  }
}
