package io.lake.table.internal.basefile;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.MalformedDataException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** Hudi's simple Bloom filter. */
final class BloomFilter {
  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int VERSION = -1;
  private static final byte MURMUR = 1;
  private static final int HEAD_BYTES = 13;
  private static final int MOST_HASHES = 1024;
  private static final int MULTIPLIER = 0x5bd1e995;

  private final int size;
  private final int hashes;
  private final byte[] bits;

  BloomFilter(int size, int hashes) {
    this.size = size;
    this.hashes = hashes;
    this.bits = new byte[bytesFor(size)];
  }

  /** Parses a footer's value. A key may be present if any of the filters says so. */
  static List<BloomFilter> parse(String base64, boolean dynamic) {
    ByteBuffer in;
    try {
      in = ByteBuffer.wrap(Base64.getDecoder().decode(base64));
    } catch (IllegalArgumentException e) {
      throw new MalformedDataException("its key filter is not base64");
    }
    int count = 1;
    if (dynamic) {
      int countAt = HEAD_BYTES + 2 * Integer.BYTES;
      check(in.remaining() >= countAt + Integer.BYTES);
      count = in.position(countAt).getInt();
      check(count > 0);
    }
    List<BloomFilter> filters = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      check(in.remaining() >= HEAD_BYTES && in.getInt() == VERSION);
      int hashes = in.getInt();
      byte function = in.get();
      int size = in.getInt();
      check(function == MURMUR && hashes > 0 && hashes <= MOST_HASHES);
      check(size > 0 && bytesFor(size) <= in.remaining());
      BloomFilter filter = new BloomFilter(size, hashes);
      in.get(filter.bits);
      filters.add(filter);
    }
    return filters;
  }

  int bytes() {
    return bits.length;
  }

  private static void check(boolean valid) {
    if (!valid) {
      throw new MalformedDataException("its key filter is not a Bloom filter in Hudi's format");
    }
  }

  private static int bytesFor(int size) {
    return (size - 1) / Byte.SIZE + 1;
  }

  /** Adds the keys whose hashes {@link #hashInto} gave. */
  void set(int[] keyHashes, int count) {
    for (int i = 0; i < count; i++) {
      int bit = bitOf(keyHashes[i]);
      bits[bit >>> 3] |= (byte) (1 << (bit & 7));
    }
  }

  /** Stores a key's hashes from {@code offset} on, and returns the offset after them. */
  static int hashInto(Bytes key, int hashes, int[] keyHashes, int offset) {
    int hash = 0;
    for (int i = 0; i < hashes; i++) {
      hash = hash(key, hash);
      keyHashes[offset + i] = hash;
    }
    return offset + hashes;
  }

  boolean mightContain(Bytes key) {
    int hash = 0;
    for (int i = 0; i < hashes; i++) {
      hash = hash(key, hash);
      int bit = bitOf(hash);
      if ((bits[bit >>> 3] & (1 << (bit & 7))) == 0) {
        return false;
      }
    }
    return true;
  }

  private int bitOf(int hash) {
    return (size & (size - 1)) == 0 ? Math.abs(hash) & (size - 1) : Math.abs(hash % size);
  }

  /**
   * The filter that the same keys make at a smaller size, which must be whole bytes and divide this
   * size. A bit's position is a remainder, so the parts can be laid over one another.
   */
  BloomFilter fold(int smallerSize) {
    BloomFilter folded = new BloomFilter(smallerSize, hashes);
    byte[] target = folded.bits;
    for (int from = 0; from < bits.length; from += target.length) {
      for (int i = 0; i < target.length; i++) {
        target[i] |= bits[from + i];
      }
    }
    return folded;
  }

  String toBase64() {
    ByteBuffer out = ByteBuffer.allocate(HEAD_BYTES + bits.length);
    out.putInt(VERSION).putInt(hashes).put(MURMUR).putInt(size).put(bits);
    return Base64.getEncoder().encodeToString(out.array());
  }

  /** MurmurHash2 as Hadoop has it: the last bytes are signed, and in reverse order. */
  static int hash(Bytes key, int seed) {
    byte[] array = key.array();
    int end = key.end();
    int hash = seed ^ key.length();
    int at = key.offset();
    for (; end - at >= Integer.BYTES; at += Integer.BYTES) {
      int word = (int) INT.get(array, at) * MULTIPLIER;
      hash = (hash * MULTIPLIER) ^ ((word ^ (word >>> 24)) * MULTIPLIER);
    }
    if (at < end) {
      for (; at < end; at++) {
        hash ^= array[at] << (Byte.SIZE * (end - 1 - at));
      }
      hash *= MULTIPLIER;
    }
    hash = (hash ^ (hash >>> 13)) * MULTIPLIER;
    return hash ^ (hash >>> 15);
  }
}
