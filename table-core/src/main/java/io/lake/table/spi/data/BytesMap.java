package io.lake.table.spi.data;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map from byte strings whose look-ups allocate nothing. Not thread-safe. */
public final class BytesMap<V> {
  private static final Hasher64 HASHER = Hashing.komihash5_0();

  private final Map<Key, V> values = new HashMap<>();
  private final Key probe = new Key();

  public @Nullable V get(Bytes key) {
    probe.bytes.set(key.array(), key.offset(), key.length());
    return values.get(probe);
  }

  /** Keeps a copy of the key. */
  public void put(Bytes key, V value) {
    Key copy = new Key();
    copy.bytes.set(key.copy(), 0, key.length());
    values.put(copy, value);
  }

  public void remove(Bytes key) {
    probe.bytes.set(key.array(), key.offset(), key.length());
    values.remove(probe);
  }

  public int size() {
    return values.size();
  }

  public void clear() {
    values.clear();
  }

  private static final class Key {
    final Bytes bytes = new Bytes();

    @Override
    public int hashCode() {
      return HASHER.hashBytesToInt(bytes.array(), bytes.offset(), bytes.length());
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key
          && Arrays.equals(
              bytes.array(),
              bytes.offset(),
              bytes.end(),
              key.bytes.array(),
              key.bytes.offset(),
              key.bytes.end());
    }
  }
}
