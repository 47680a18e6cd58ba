package io.lake.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.ingest.input.BadRecordException;
import io.lake.ingest.input.SourceFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class DebeziumTest {
  private static final String UNSENT = "__debezium_unavailable_value";

  @TempDir Path directory;
  private final DryLoad load = new DryLoad();

  @BeforeEach
  void readEvents() {
    load.format = SourceFormat.DEBEZIUM_JSON;
  }

  static List<String> placeholders() {
    Base64.Encoder base64 = Base64.getEncoder();
    return List.of(
        "'" + UNSENT + "'",
        "['" + UNSENT + "']",
        "['" + base64.encodeToString(UNSENT.getBytes(UTF_8)) + "']",
        "['" + UUID.nameUUIDFromBytes(UNSENT.getBytes(UTF_8)) + "']",
        "{'" + UNSENT + "':'" + UNSENT + "'}",
        "'{\\'" + UNSENT + "\\':\\'" + UNSENT + "\\'}'",
        eachByte(Integer::toString),
        eachByte(c -> c + ".0"),
        eachByte(
            c -> "{'scale':0,'value':'" + base64.encodeToString(new byte[] {(byte) c}) + "'}"));
  }

  private static String eachByte(IntFunction<String> formats) {
    return UNSENT.chars().mapToObj(formats).collect(Collectors.joining(",", "[", "]"));
  }

  @ParameterizedTest
  @MethodSource("placeholders")
  void noPlaceholderIsStored(String value) throws IOException {
    String event = "{'op':'u','after':{'id':1,'v':" + value + "}}";
    assertThat(read(event)).singleElement().isIn("+I(1,null)", "+I(null,1)");
    load.ignored = List.of("v");
    assertThat(read(event)).containsExactly("+I(1)");
  }

  @Test
  void anArrayOfThatLengthIsAValue() throws IOException {
    assertThat(read("{'op':'c','after':{'id':1,'v':" + eachByte(c -> "0") + "}}")).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'type':'double'                          | 1.5                  | DOUBLE           | 1.5
          'type':'int16'                           | null                 | SMALLINT         | null
          'type':'string'                          | '2024.01.31'         | STRING           | 2024.01.31
          'type':'bytes'                           | 'AAEC'               | BYTES            | [0, 1, 2]
          'name':'io.debezium.time.IsoDate'        | '1970-01-03Z'        | DATE             | 2
          'name':'io.debezium.time.MicroTime'      | 1000000              | TIME(3)          | 1000
          'name':'io.debezium.time.MicroTimestamp' | 9223372036825200000  | TIMESTAMP(6)     | 9999-12-31T00:00
          'name':'io.debezium.time.ZonedTimestamp' | '-infinity'          | TIMESTAMP_LTZ(6) | 0001-01-01T00:00
          'name':'io.debezium.data.VariableScaleDecimal' | {'scale':1,'value':'Dw=='} | DECIMAL(19, 1) | 1.5
          'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2','connect.decimal.precision':'12'} | 'BNI=' | DECIMAL(12, 2) | 12.34
          """)
  void theEventsSchemaGivesTheType(String schema, String value, String type, String stored)
      throws IOException {
    assertThat(read(typed(schema, value))).containsExactly("+I(1," + stored + ")");
    assertThat(load.messages()).contains("id INT, v " + type);
  }

  @Test
  void theEndOfADayIsABadRowUnlessItIsText() throws IOException {
    String event = typed("'name':'io.debezium.time.MicroTime'", "86400000000");
    assertThatThrownBy(() -> read(event)).isInstanceOf(BadRecordException.class);
    load.schema("id INT, v STRING");
    assertThat(read(event)).containsExactly("+I(1,24:00)");
  }

  @Test
  void aTombstoneIsPassedOver() throws IOException {
    assertThat(read("null\n{'op':'c','after':{'id':1}}\nnull\n")).containsExactly("+I(1)");
  }

  @Test
  void aDeleteNeedsItsRealPartitionWhereKeysAreUniqueInEach() throws IOException {
    load.schema("id INT, shop INT, name STRING");
    load.partitions = List.of("shop");
    String keyOnly = "{'op':'d','before':{'id':1,'shop':0,'name':''}}";
    assertThat(read(keyOnly)).containsExactly("-D(1,0,null)");

    load.options = Map.of("index.scope", "partition");
    assertThatThrownBy(() -> read(keyOnly)).hasMessageContaining("stand-in for 'shop'");
    assertThatThrownBy(() -> read("{'op':'d','before':{'id':1}}")).hasMessageContaining("'shop'");
    assertThat(read(keyOnly.replace("''", "'a'"))).containsExactly("-D(1,0,a)");
    assertThat(read(keyOnly.replace(":0", ":7"))).containsExactly("-D(1,7,null)");
  }

  private static String typed(String schema, String value) {
    return "{'schema':{'fields':[{'field':'after','fields':[{'field':'id','type':'int32'},{'field':'v',"
        + schema
        + "}]}]},'payload':{'op':'c','after':{'id':1,'v':"
        + value
        + "}}}";
  }

  private List<String> read(String events) throws IOException {
    return load.rows(Files.writeString(directory.resolve("input"), events.replace('\'', '"')));
  }
}
