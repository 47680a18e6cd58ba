package io.lake.table.internal.basefile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.MalformedDataException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyFilterTest {
  private static final List<String> KEYS =
      List.of("1", "ab", "abc", "abcd", "héllo", "日本語", "k1:a,k2:1", "é");

  private static void add(BloomFilter filter, int hashCount, String key) {
    int[] hashes = new int[hashCount];
    filter.set(hashes, BloomFilter.hashInto(Bytes.utf8(key), hashes.length, hashes, 0));
  }

  @ParameterizedTest
  @CsvSource({
    "1,1228156847",
    "abc,1775488903",
    "abcd,646393889",
    "héllo,1522922891",
    "é,-384040333"
  })
  void hashesAsHudiDoes(String key, int hash) {
    assertThat(BloomFilter.hash(Bytes.utf8(key), 0)).isEqualTo(hash);
  }

  @Test
  void serializesAsHudiDoes() {
    BloomFilter filter = new BloomFilter(116, 11);
    KEYS.forEach(key -> add(filter, 11, key));

    assertThat(filter.toBase64()).isEqualTo("/////wAAAAsBAAAAdDruZdwHWrE7pjSPwiFGDw==");
  }

  @Test
  void foldingGivesTheFilterOfTheSmallerSize() {
    BloomFilter large = new BloomFilter(1 << 16, 3);
    BloomFilter small = new BloomFilter(1 << 10, 3);
    for (String key : KEYS) {
      add(large, 3, key);
      add(small, 3, key);
    }

    assertThat(large.fold(1 << 10).toBase64()).isEqualTo(small.toBase64());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 800, 52_000})
  void findsEveryKeyAndFewOthers(int keys) {
    KeyFilterBuilder builder = new KeyFilterBuilder();
    IntStream.range(0, keys).forEach(i -> builder.add(Bytes.utf8("key" + 2 * i)));
    KeyFilter filter = new KeyFilter(builder.toFooter());

    assertThat(
            IntStream.range(0, keys).filter(i -> !filter.mightContain(Bytes.utf8("key" + 2 * i))))
        .isEmpty();
    assertThat(
            IntStream.range(0, 50_000)
                .filter(i -> filter.mightContain(Bytes.utf8("key" + (2 * i + 1))))
                .count())
        .isLessThan(1000);
  }

  @Test
  void ordersKeysAsJavaStrings() {
    List<String> keys =
        List.of("", "a", "ab", "é", "\ud7ff", "\ue000", "\ufffd", "😀", "a😀", "a\ufffd");
    for (String a : keys) {
      for (String b : keys) {
        byte[] other = b.getBytes(UTF_8);
        assertThat(Integer.signum(KeyFilter.compare(Bytes.utf8(a), other, other.length)))
            .isEqualTo(Integer.signum(a.compareTo(b)));
      }
    }
  }

  @Test
  void rulesOutOnlyWhatTheFooterDoes() {
    KeyFilter range = new KeyFilter(Map.of(KeyFilter.MIN_KEY, "b", KeyFilter.MAX_KEY, "d"));

    assertThat(Stream.of("a", "b", "d", "da").filter(key -> range.mightContain(Bytes.utf8(key))))
        .containsExactly("b", "d");
    assertThat(new KeyFilter(Map.of()).mightContain(Bytes.utf8("a"))).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "not base64!", "/////wAAAAsBf////w=="})
  void refusesABrokenFilter(String text) {
    assertThatThrownBy(() -> new KeyFilter(Map.of(KeyFilter.FILTER, text)))
        .isInstanceOf(MalformedDataException.class);
  }
}
