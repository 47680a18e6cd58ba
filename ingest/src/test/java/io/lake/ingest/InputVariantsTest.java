package io.lake.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files as people save them, read as {@code ingest} reads them but without a Flink job. */
class InputVariantsTest {
  private static final String SCHEMA = "id BIGINT, full_name STRING, born DATE";
  private static final String CLEAN = "id,full_name,born\n1,Zoë,2001-02-03\n2,,\n";
  private static final List<String> ROWS = List.of("+I(1,Zoë,11356)", "+I(2,null,null)");

  @TempDir Path directory;
  private final DryLoad load = new DryLoad().schema(SCHEMA);

  @ParameterizedTest
  @ValueSource(
      strings = {
        CLEAN,
        "\uFEFFid,full_name,born\r\n1,Zoë,2001-02-03\r\n2,,",
        "id,full_name,born\r1,Zoë,2001-02-03\r2,,\r",
        "sep=;\nid;full_name;born\n1;Zoë;2001/02/03\n2;;\n",
        "id\tfull_name\tborn\n1\tZoë\t3 Feb 2001\n2\t\t\n",
        "People,,\n\n\" ID \",Full Name,BORN\n\n1,\"Zoë\",\"February 3, 2001\"\n,,\n  \n2,,\"\"\n\n",
        "id, full_name, born\n1, \"Zoë\", 2001-02-03 00:00:00\n2, , \n",
        ",id,full_name,born\n0,1,Zoë,2001-02-03\n1,2,,\n",
        "\"\",\"id\",\"full_name\",\"born\"\n\"1\",1,\"Zoë\",2001-02-03\n\"2\",2,,\n",
        CLEAN + "Total,,\n\n",
        "born,id,full_name,\n2001-02-03,1.0,Zoë,\n,2,,\n",
        "{\"id\":1,\"full_name\":\"Zoë\",\"born\":\"2001-02-03\"}\n\n{\"id\":\"2\"}",
        "[\n {\"id\": 1, \"fullName\": \"Zo\\u00eb\",\n \"born\": \"2001-02-03\"},\n {\"id\": 2, \"born\": null}\n]"
      })
  void spellingsGiveTheSameRows(String content) throws IOException {
    assertThat(read(content)).isEqualTo(ROWS);
  }

  @Test
  void encodingsAndCompressionGiveTheSameRows() throws IOException {
    assertThat(read(CLEAN.getBytes(UTF_16))).isEqualTo(ROWS);
    assertThat(read(("\uFEFF" + CLEAN).getBytes(UTF_16LE))).isEqualTo(ROWS);
    assertThatThrownBy(() -> read("id,full_name,born\n1,a,".getBytes(UTF_16LE)))
        .hasMessageContaining("--encoding UTF-16LE");
    assertThat(read(gzip(CLEAN.substring(0, 20), CLEAN.substring(20)))).isEqualTo(ROWS);
    byte[] whole = gzip(CLEAN);
    assertThatThrownBy(() -> read(Arrays.copyOf(whole, whole.length - 6)))
        .hasMessageContaining("ends too early");
    assertThatThrownBy(() -> read(CLEAN.getBytes(ISO_8859_1)))
        .hasMessageContainingAll("line 2:", "--encoding");
    load.encoding = "UTF-16LE";
    assertThat(read(CLEAN.getBytes(UTF_16LE))).isEqualTo(ROWS);
    load.encoding = "windows-1252";
    assertThat(read(CLEAN.getBytes(ISO_8859_1))).isEqualTo(ROWS);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      id,full_name,born~1,"a~b",2001-02-03~2,c,01/02/2001 | line 4, column 'born': '01/02/2001' is not a valid DATE. Say whether the day
      id,full_name,born~1,Smith, J,                       | line 2, column 4: the row has 4 values
      id,full_name,born~1,a                               | line 2, column 'born': the row has 2 values
      id,full_name,born~1,"a,~2,b,                        | line 2, column 'full_name': a quote opens
      id,full_name,born~1,"a"b,                           | line 2, column 'full_name': text follows
      id,full_name,born,~1,a,,x                           | line 2, column 4: the value 'x' has no name
      id,full_name,born,Born~1,a,,                        | has this column twice
      1,a,2001-02-03~2,b,2001-02-03                       | found no header
      a,b,c~id,full_name,born~1,a,                        | found no header
      {"id":1,"full_name":"a","born":null}~{"id":2,}      | line 2, column 9: the JSON cannot be read
      {"id":1,"id":2}                                     | Duplicate field 'id'
      {"id":1,"full_name":"\\ud800"}                      | half of a surrogate pair
      {"id":1,"full_name":"a","born":null}~7              | line 2, column 1: the JSON cannot be read: a record must be an object
      """)
  void mistakesAreNamed(String content, String message) {
    assertThatThrownBy(() -> read(content.replace('~', '\n')))
        .isInstanceOf(LakeException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"zstd", "bzip2", "xz"})
  void otherCompressionsGiveTheSameRows(String codec) throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (String member : List.of(CLEAN.substring(0, 20), CLEAN.substring(20))) {
      try (OutputStream out =
          new CompressorStreamFactory().createCompressorOutputStream(codec, bytes)) {
        out.write(member.getBytes(UTF_8));
      }
    }
    assertThat(read(bytes.toByteArray())).isEqualTo(ROWS);
    assertThatThrownBy(() -> read(Arrays.copyOf(bytes.toByteArray(), bytes.size() - 6)))
        .isInstanceOf(LakeException.class)
        .hasMessageContaining("input");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          id,v~1,12.50~2,"1,200.75"          | DECIMAL(20, 2) | +I(1,12.50) +I(2,1200.75)
          id,v~1,"1,200"~2,"1,234,567"       | BIGINT         | +I(1,1200) +I(2,1234567)
          id;v~1;1.200~2;12,50               | DECIMAL(20, 2) | +I(1,1200.00) +I(2,12.50)
          id,v~1,1 500~2,12                  | BIGINT         | +I(1,1500) +I(2,12)
          id,v~1,(7.25)~2,3-~3,１２．５        | DECIMAL(20, 2) | +I(1,-7.25) +I(2,-3.00) +I(3,12.50)
          id,v~1,(1)~2,inf                   | STRING         | +I(1,(1)) +I(2,inf)
          id,v~1,inf~2,1.5                   | DOUBLE         | +I(1,Infinity) +I(2,1.5)
          id,v~1,"1.200,5"                   | DECIMAL(19, 1) | +I(1,1200.5)
          id,v~1,02/01/1970~2,31/01/1970     | DATE           | +I(1,1) +I(2,30)
          id,v~1,01/02/1970~2,01/31/1970     | DATE           | +I(1,1) +I(2,30)
          id,v,w~1,02/01/1970,31/01/1970     | DATE           | +I(1,1,30)
          id,v~1,31/01/1970~2,01/31/1970     | STRING         | +I(1,31/01/1970) +I(2,01/31/1970)
          id,v~1,01/02/1970~2,soon           | STRING         | +I(1,01/02/1970) +I(2,soon)
          id,v~a,1~b,2~Total,3               | BIGINT         | +I(a,1) +I(b,2)
          id,v~a,1~b,2~Total,4               | BIGINT         | +I(a,1) +I(b,2) +I(Total,4)
          id,v~1,1~Total,1~2,2               | BIGINT         | +I(1,1) +I(Total,1) +I(2,2)
          ,id,v~Mazda,1,2                    | BIGINT         | +I(Mazda,1,2)
          """)
  void aColumnsOwnValuesSettleHowItIsRead(String content, String type, String rows)
      throws IOException {
    load.schema(null);
    assertThat(String.join(" ", read(content.replace('~', '\n')))).isEqualTo(rows);
    assertThat(load.messages()).contains("v " + type);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          id,v~1,01/02/2024~2,03/04/2024 | --date-order
          id,v~1,950~2,"1,200"           | --decimal-comma=false
          id,v~1,"1,2"                   | --schema
          id;v;w~1;1.200;12,50           | --decimal-comma
          """)
  void anAmbiguousColumnStopsTheRun(String content, String flag) {
    load.schema(null);
    assertThatThrownBy(() -> read(content.replace('~', '\n')))
        .hasMessageContainingAll("'v' can be read in two ways", flag);
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"$1,234.50\"", "5%", "31/01/24", "612 345 678"})
  void textThatLooksLikeANumberOrADateIsExplained(String value) throws IOException {
    load.schema(null);
    read("id,v\n1," + value);
    assertThat(load.messages()).contains("'v' is STRING because");
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n", "\r"})
  void quotedSpaceIsAValueAndBareSpaceIsNoRow(String end) throws IOException {
    load.schema("id STRING");
    String rows = "\" \"~ ~a~  ~\"  \"~".repeat(3000);

    assertThat(read(("id~" + rows + "\" \"").replace("~", end)))
        .hasSize(9001)
        .containsOnly("+I( )", "+I(a)", "+I(  )");
  }

  @Test
  void limitsAreEnforced() {
    assertThatThrownBy(() -> read("id,full_name,born\n1," + "x".repeat(17 << 20)))
        .hasMessageContainingAll("line 2", "16,777,216");
    assertThatThrownBy(() -> read("{\"id\":[" + "1,".repeat(9 << 20)))
        .hasMessageContainingAll("line 1", "16,777,216");
    assertThatThrownBy(() -> read("{\"id\":" + "[".repeat(100_000)))
        .hasMessageContainingAll("line 1", "32 levels");
  }

  @Test
  void directoriesSupplyPartitionColumns() throws IOException {
    Files.writeString(
        Files.createDirectories(directory.resolve("in/full_name=Zo%C3%AB")).resolve("a.csv"),
        "id,born\n1,2001-02-03\n");
    Files.writeString(
        Files.createDirectories(directory.resolve("in/full_name=__HIVE_DEFAULT_PARTITION__"))
            .resolve("a.jsonl"),
        "{\"id\":2,\"born\":null}");

    assertThat(read(directory.resolve("in"))).isEqualTo(ROWS);
  }

  @Test
  void inferenceSeesEveryRow() throws IOException {
    load.schema(null);
    String numbers =
        IntStream.range(0, 20_000)
            .mapToObj(n -> n + "," + n + "\n")
            .collect(Collectors.joining("", "id,Zip code\n", ""));

    assertThat(read(numbers + "-1,01234\n")).endsWith("+I(-1,01234)");
    assertThat(load.messages()).contains("id BIGINT, Zip_code STRING", "line 20002 has '01234'");
  }

  @Test
  void anOrderingColumnDoesNotBecomeTextByAccident() {
    load.schema(null);
    load.ordering = "v";

    assertThatThrownBy(() -> read("id,v\n1,9\n1,10\n2,n/a\n"))
        .hasMessageContainingAll("ordering column 'v'", "line 4 has 'n/a'");
  }

  private static byte[] gzip(String... members) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (String member : members) {
      try (OutputStream out = new GZIPOutputStream(bytes)) {
        out.write(member.getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }

  private List<String> read(String content) throws IOException {
    return read(content.getBytes(UTF_8));
  }

  private List<String> read(byte[] content) throws IOException {
    return read(Files.write(directory.resolve("input"), content));
  }

  private List<String> read(Path source) throws IOException {
    return load.rows(source);
  }
}
