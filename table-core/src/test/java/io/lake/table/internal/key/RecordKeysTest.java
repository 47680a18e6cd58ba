package io.lake.table.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.lake.LakeException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.TableDefinition;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.util.Utf8;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecordKeysTest {

  static Stream<Arguments> spellings() {
    return Stream.of(
        arguments("string", "a,b:ü😀", "a,b:ü😀"),
        arguments("string", "__null__", "__null__"),
        arguments("int", 0, "0"),
        arguments("int?", Integer.MIN_VALUE, "-2147483648"),
        arguments("long", Long.MIN_VALUE, "-9223372036854775808"),
        arguments("long", Long.MAX_VALUE, "9223372036854775807"),
        arguments("boolean", true, "true"),
        arguments("date", LocalDate.of(2024, 2, 29), "2024-02-29"),
        arguments("date", LocalDate.of(7, 1, 1), "0007-01-01"),
        arguments("date", LocalDate.of(-7, 1, 1), "-0007-01-01"),
        arguments("date", LocalDate.of(12345, 1, 1), "+12345-01-01"),
        arguments("timestamp", 1704164645123456L, "1704164645123456"),
        arguments("decimal", new BigDecimal("12.50"), "12.50"),
        arguments("decimal", new BigDecimal("-0.01"), "-0.01"),
        arguments("bigdecimal", new BigDecimal("-5"), "-5"),
        arguments("bigdecimal", new BigDecimal("9".repeat(38)), "9".repeat(38)),
        arguments("bytesdecimal", new BigDecimal("0.0000000000"), "0E-10"),
        arguments("float", 1.1f, "1.1"),
        // Java 17 prints this as 1.9999999999999998E23, and Java 19 as here.
        arguments("double", Double.parseDouble("2e23"), "2.0E23"),
        arguments("bytes", ByteBuffer.wrap(new byte[] {0, -1, 26}), "00ff1a"));
  }

  @ParameterizedTest
  @MethodSource("spellings")
  void spellsAValueAndReadsItBack(String type, Object value, String text) {
    TableDefinition table = table("k " + type, "k");
    Schema valueType = Schemas.valueType(table.schema().getField("k").schema());

    assertThat(keyOf(table, value)).isEqualTo(text);
    assertThat(new RecordKeys(table).parse(Bytes.utf8(text)))
        .containsExactly(EncodedRow.avro(valueType, value));
  }

  @Test
  void namesTheColumnsOfACompositeKey() {
    TableDefinition table = table("n int, s string", "s", "n");

    assertThat(keyOf(table, 1, "a")).isEqualTo("s:a,n:1");
    assertThat(keyOf(table, 1, "")).isEqualTo("s:__empty__,n:1");
    assertThat(new RecordKeys(table).parse(Bytes.utf8("s:__null__,n:1")))
        .containsExactly(null, new byte[] {2});
  }

  @Test
  void namesALoneKeyColumnOnlyWithSeveralPartitionColumns() {
    Schema schema = EncodedRow.schema("id int, a int, b int");

    assertThat(keyOf(TableDefinition.of("t", schema, List.of("id"), List.of("a"), null), 1, 2, 3))
        .isEqualTo("1");
    assertThat(
            keyOf(TableDefinition.of("t", schema, List.of("id"), List.of("a", "b"), null), 1, 2, 3))
        .isEqualTo("id:1");
  }

  @Test
  void everyAcceptedCompositeKeyReadsBackAsItself() {
    TableDefinition table = table("a string, b string, c string", "a", "b", "c");
    RecordKeys keys = new RecordKeys(table);
    String[] parts = {
      ",", ":", "a", "b", "c", ",b:", ",c:", ",c", "a:", "__null__", "__empty__", "é"
    };
    Random random = new Random(1);
    int refused = 0;
    for (int i = 0; i < 5000; i++) {
      Object[] values = new Object[3];
      Arrays.setAll(
          values,
          unused ->
              random
                  .ints(random.nextInt(4), 0, parts.length)
                  .mapToObj(n -> parts[n])
                  .collect(Collectors.joining()));
      EncodedRow row = EncodedRow.of(table.schema(), values);
      Bytes key;
      try {
        key = keys.keyOf(row.bytes(), row.offsets());
      } catch (LakeException e) {
        refused++;
        continue;
      }
      assertThat(keys.parse(key))
          .map(value -> (Object) new DatumInput().reset(Bytes.of(value)).readString())
          .containsExactly(values);
    }
    assertThat(refused).isBetween(500, 2500);
  }

  static Stream<Arguments> refusals() {
    return Stream.of(
        arguments("x,b:y", "z", "'a' holds 'x,b:y'"),
        arguments("__null__", "z", "'a' holds '__null__'"),
        arguments("x", "__empty__", "'b' holds '__empty__'"),
        arguments("x", null, "'b' is null"),
        arguments(new Utf8(new byte[] {(byte) 0xC3}), "z", "not valid UTF-8"),
        arguments(
            new Utf8(new byte[] {(byte) 0xED, (byte) 0xA0, (byte) 0x80}), "z", "not valid UTF-8"));
  }

  @ParameterizedTest
  @MethodSource("refusals")
  void refusesValuesThatCouldCollide(Object a, Object b, String message) {
    assertThatThrownBy(() -> keyOf(table("a string, b string?", "a", "b"), a, b))
        .isInstanceOf(LakeException.class)
        .hasMessageContaining(message);
  }

  @Test
  void refusesAnEmptyLoneKey() {
    assertThatThrownBy(() -> keyOf(table("k string", "k"), ""))
        .hasMessageContaining("'k' is empty");
  }

  @Test
  void refusesUnusableColumnsUpFront() {
    assertThatThrownBy(() -> new RecordKeys(table("k array", "k")))
        .hasMessageContaining("'k' is of type array");
    assertThatThrownBy(() -> new RecordKeys(table("k int", "k", "k")))
        .hasMessageContaining("listed twice");
    assertThatThrownBy(() -> new RecordKeys(table("k int", "id")))
        .hasMessageContaining("no column 'id'");
    assertThatThrownBy(() -> new RecordKeys(table("k int"))).hasMessageContaining("has no key");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "1",
        "a:1",
        "b:1,a:1",
        "a:x,b:1",
        "a:3000000000,b:1",
        "a:1,b:1.234",
        "a:1,b:1E999999999",
        "a:1,b:99999999999"
      })
  void refusesTextThatIsNoKey(String text) {
    RecordKeys keys = new RecordKeys(table("a int, b decimal", "a", "b"));

    assertThatThrownBy(() -> keys.parse(Bytes.utf8(text)))
        .isInstanceOf(MalformedDataException.class);
  }

  private static TableDefinition table(String columns, String... key) {
    return TableDefinition.of("t", EncodedRow.schema(columns), List.of(key), List.of(), null);
  }

  private static String keyOf(TableDefinition table, Object... values) {
    EncodedRow row = EncodedRow.of(table.schema(), values);
    return new RecordKeys(table).keyOf(row.bytes(), row.offsets()).toString();
  }
}
