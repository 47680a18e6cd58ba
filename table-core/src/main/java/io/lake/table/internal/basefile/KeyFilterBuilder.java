package io.lake.table.internal.basefile;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Collects the footer entries of a {@link KeyFilter} in fixed memory. The Bloom filter starts at
 * its largest size, 2 MiB, and is folded to fit the keys. It errs on under 2% of absent keys for up
 * to 1.6 million keys, and on 7% at 3 million.
 */
final class KeyFilterBuilder {
  private static final int MOST_BITS = 1 << 24;
  private static final int FEWEST_BITS = 1 << 13;
  private static final int BITS_PER_KEY = 10;
  private static final int HASHES = 3;

  private final DatumOutput min = new DatumOutput();
  private final DatumOutput max = new DatumOutput();

  /** Bits are set in batches, so that the cache misses overlap. */
  private final int[] pending = new int[HASHES * 16_384];

  private int pendingCount;

  /** Null while the first batch holds every key. */
  private @Nullable BloomFilter largest;

  private long keys;

  void add(Bytes key) {
    pendingCount = BloomFilter.hashInto(key, HASHES, pending, pendingCount);
    if (pendingCount == pending.length) {
      if (largest == null) {
        largest = new BloomFilter(MOST_BITS, HASHES);
      }
      largest.set(pending, pendingCount);
      pendingCount = 0;
    }
    if (keys == 0 || KeyFilter.compare(key, min.array(), min.size()) < 0) {
      min.clear();
      min.writeRaw(key);
    }
    if (keys == 0 || KeyFilter.compare(key, max.array(), max.size()) > 0) {
      max.clear();
      max.writeRaw(key);
    }
    keys++;
  }

  Map<String, String> toFooter() {
    int size = FEWEST_BITS;
    while (size < MOST_BITS && size < keys * BITS_PER_KEY) {
      size *= 2;
    }
    BloomFilter filter = largest == null ? new BloomFilter(size, HASHES) : largest.fold(size);
    filter.set(pending, pendingCount);
    Map<String, String> footer = new HashMap<>();
    footer.put(KeyFilter.FILTER, filter.toBase64());
    footer.put(KeyFilter.FILTER_TYPE, KeyFilter.SIMPLE);
    if (keys > 0) {
      footer.put(KeyFilter.MIN_KEY, min.view(new Bytes()).toString());
      footer.put(KeyFilter.MAX_KEY, max.view(new Bytes()).toString());
    }
    return footer;
  }
}
