package io.lake.table.internal.basefile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.table.spi.data.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The range and Bloom filter of a base file's record keys, as its footer gives them. */
public final class KeyFilter {
  static final String FILTER = "org.apache.hudi.bloomfilter";
  static final String FILTER_TYPE = "hoodie_bloom_filter_type_code";
  static final String MIN_KEY = "hoodie_min_record_key";
  static final String MAX_KEY = "hoodie_max_record_key";
  static final String SIMPLE = "SIMPLE";
  private static final String DYNAMIC = "DYNAMIC_V0";

  private final byte @Nullable [] min;
  private final byte @Nullable [] max;
  private final List<BloomFilter> filters;

  KeyFilter(Map<String, String> footer) {
    min = utf8(footer.get(MIN_KEY));
    max = utf8(footer.get(MAX_KEY));
    String filter = footer.get(FILTER);
    String type = footer.getOrDefault(FILTER_TYPE, SIMPLE);
    filters =
        filter != null && (type.equals(SIMPLE) || type.equals(DYNAMIC))
            ? BloomFilter.parse(filter, type.equals(DYNAMIC))
            : List.of();
  }

  private KeyFilter(KeyFilter whole) {
    min = whole.min;
    max = whole.max;
    filters = List.of();
  }

  /** The same if its Bloom filter takes at most this much heap, and else only its range. */
  public KeyFilter within(long bytes) {
    return bytes() <= bytes ? this : new KeyFilter(this);
  }

  /** The heap that its Bloom filter takes. */
  public long bytes() {
    return filters.stream().mapToLong(BloomFilter::bytes).sum();
  }

  private static byte @Nullable [] utf8(@Nullable String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  /** False only if the file lacks the key. What the footer leaves out rules nothing out. */
  public boolean mightContain(Bytes key) {
    if ((min != null && compare(key, min, min.length) < 0)
        || (max != null && compare(key, max, max.length) > 0)) {
      return false;
    }
    for (int i = 0; i < filters.size(); i++) {
      if (filters.get(i).mightContain(key)) {
        return true;
      }
    }
    return filters.isEmpty();
  }

  /** Compares UTF-8 text as {@link String#compareTo} would. */
  static int compare(Bytes key, byte[] other, int length) {
    int at = Arrays.mismatch(key.array(), key.offset(), key.end(), other, 0, length);
    if (at < 0 || at == key.length() || at == length) {
      return key.length() - length;
    }
    return rank(key.array()[key.offset() + at]) - rank(other[at]);
  }

  /** In UTF-16, U+E000 to U+FFFF sort after the surrogates that stand for all higher characters. */
  private static int rank(byte value) {
    int unsigned = value & 0xFF;
    return unsigned == 0xEE || unsigned == 0xEF ? unsigned + 0x100 : unsigned;
  }
}
