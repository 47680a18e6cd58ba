package io.lake.table.spi.data;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stored state depends on these values. They come from the reference implementation of XXH3. */
class KeyHashTest {

  @ParameterizedTest
  @CsvSource({
    "0, 99aa06d3014798d86001c324468d497f, 614",
    "1, ce8f15881282a4001982e3a7bb241055, 826",
    "4, e7f00c8d576b45ee824b77d5917b737b, 927",
    "9, 7ed631159e915ea8e23a7f36c9118966, 507",
    "17, fcf0446565af98b2d99e120f29eb2c61, 1011",
    "129, 18a2a06f270418cd33260dfe90e8d890, 98",
    "241, 8b8be89226108c58367d0ce95644ade5, 558",
    "2000, 58d8a6bcd19127ddbb5c092b45e50578, 355"
  })
  void isXxh3ForEveryClassOfLength(int length, String expected, int shard) {
    byte[] digits = ("-" + "0123456789".repeat(200)).getBytes(UTF_8);

    KeyHash hash = KeyHash.of(new Bytes().set(digits, 1, length));

    assertThat(hex(hash)).isEqualTo(expected);
    assertThat(hash.shard()).isEqualTo(shard);
  }

  @Test
  void combinesWithAPartitionAsItAlwaysHas() {
    KeyHash key = KeyHash.of(Bytes.utf8("7"));
    KeyHash partition = KeyHash.of(Bytes.utf8("region=eu"));

    assertThat(hex(key.within(partition))).isEqualTo("7adbcc7ac89a1c6408acb2426b2ec0c8");
    assertThat(partition.within(key)).isNotEqualTo(key.within(partition));
  }

  private static String hex(KeyHash hash) {
    return HexFormat.of().toHexDigits(hash.high()) + HexFormat.of().toHexDigits(hash.low());
  }
}
