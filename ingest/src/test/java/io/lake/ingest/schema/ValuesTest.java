package io.lake.ingest.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.ingest.value.Json;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValuesTest {
  private static final TextFormats PLAIN = new TextFormats(null, TextFormats.Numbers.PLAIN);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      1 -20 9223372036854775807             | BIGINT
      1 9223372036854775808                 | DECIMAL(19, 0)
      1 007                                 | STRING
      +15551234567                          | STRING
      12e3                                  | STRING
      1 0.10 12345678901234567890.123       | DECIMAL(23, 3)
      1.5e-7 2                              | DOUBLE
      1.5 NaN                               | DOUBLE
      1.5e-60 9007199254740993              | STRING
      TRUE false                            | BOOLEAN
      2024-02-29 2024/03/01                 | DATE
      2023-02-29                            | STRING
      01/02/2024 13/02/2024                 | STRING
      2024-02-29 2024-02-29T10:00           | TIMESTAMP(6)
      2024-02-29T10:00:00.1234567           | STRING
      2024-02-29T10:00:00Z 2024-02-29T10:00+0530 | TIMESTAMP_LTZ(6)
      2024-02-29T10:00:00Z 2024-02-29T10:00 | STRING
      """)
  void infersATypeThatHoldsEveryCell(String cells, String expected) {
    LogicalType type = guess(cells).type();

    assertThat(SchemaText.of(type)).isEqualTo(expected);
    assertThat(cells.split(" ")).allMatch(cell -> Converter.to(type, PLAIN).convert(cell) != null);
  }

  @Test
  void keysThatDifferStayDifferent() {
    assertThat(SchemaText.of(guess("1.1 1.10").keyType())).isEqualTo("STRING");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ["1", "2"]                      | STRING
      [1, "a"]                        | STRING
      [null]                          | STRING
      [[], [1, 2.5]]                  | ARRAY<DECIMAL(38, 20)>
      [{"a": 1}, {"b": ["x"]}]        | ROW<`a` BIGINT, `b` ARRAY<STRING>>
      [{"not a name": 1}]             | STRING
      """)
  void infersJsonTypes(String values, String expected) throws IOException {
    TypeGuess guess = new TypeGuess(PLAIN);
    ((List<?>) Json.parse(values)).forEach(value -> guess.add(value, false, () -> "here"));

    assertThat(SchemaText.of(guess.type())).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      TINYINT       | 128                       | out of range
      BIGINT        | 1.5                       | not a whole number
      BIGINT        | 1e9999                    | out of range
      BIGINT        | 1,000                     | thousands
      BIGINT        | 1.000                     | thousands
      FLOAT         | 1e39                      | out of range
      DOUBLE        | 1d                        | not a valid DOUBLE
      DECIMAL(4, 2) | 1.005                     | too many digits
      DECIMAL(4, 2) | 100                       | out of range
      VARCHAR(2)    | abc                       | too long
      DATE          | 2024-01-01 10:00          | time of day
      DATE          | 45292                     | not a valid DATE
      TIMESTAMP(3)  | 2024-01-01 10:00:00.0001  | too many digits
      TIMESTAMP(3)  | 2024-01-01 10:00:00+01:00 | offset
      BOOLEAN       | maybe                     | true or false
      ROW<a INT>    | {"b": 1}                  | 'b'
      ARRAY<INT NOT NULL> | [null]              | null
      """)
  void refusesToChangeAValue(String type, String text, String reason) {
    assertThatThrownBy(() -> convert(type, text, PLAIN))
        .isInstanceOf(BadValueException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void followsTheUsersWordOnSpellings() {
    assertThat(
            convert(
                "TIMESTAMP(3)",
                "1/2/2024 12:05 AM",
                new TextFormats(TextFormats.DateOrder.MDY, TextFormats.Numbers.PLAIN)))
        .hasToString("2024-01-02T00:05");
    assertThat(
            convert(
                "TIMESTAMP(3)",
                "01.02.2024 13:05",
                new TextFormats(TextFormats.DateOrder.DMY, TextFormats.Numbers.PLAIN)))
        .hasToString("2024-02-01T13:05");
    assertThat(
            convert("DECIMAL(6, 2)", "1.234,5", new TextFormats(null, TextFormats.Numbers.COMMA)))
        .hasToString("1234.50");
    assertThatThrownBy(
            () ->
                convert("DECIMAL(6, 2)", "12.5", new TextFormats(null, TextFormats.Numbers.COMMA)))
        .hasMessageContaining("1.234,5");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"id", "id BIGNT", "id INT,", "id INT, id INT", "id ARRAY<WHAT>", "id DECIMAL(99)"})
  void refusesABadSchema(String schema) {
    assertThatThrownBy(() -> SchemaText.parse(schema))
        .isInstanceOf(LakeException.class)
        .hasMessageStartingWith("--schema");
  }

  private static TypeGuess guess(String cells) {
    TypeGuess guess = new TypeGuess(PLAIN);
    Stream.of(cells.split(" ")).forEach(cell -> guess.add(cell, true, () -> "here"));
    return guess;
  }

  private static Object convert(String type, String text, TextFormats formats) {
    return Converter.to(SchemaText.parse("c " + type).getTypeAt(0), formats).convert(text);
  }
}
