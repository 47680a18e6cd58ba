package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Entries of one shard on the local disk, sorted by {@link Shard#rankOf rank}. Memory holds a Bloom
 * filter and each block's first rank, so finding a key takes one read, and missing one mostly none.
 *
 * <p>A block is entries and then their CRC-32C. An entry is 16 bytes of hash, a {@link Place}, and
 * the ordering value, which if it is wide has its length before it. No run outlives its task, so
 * this format has no version.
 */
final class Run {
  private static final int BLOCK_BYTES = 1536;

  private final OrderingKind kind;
  private final Shard.Size size;
  private final long position;
  private final int[] firstRanks;

  /** Where each block starts, and last where they end. */
  private final int[] offsets;

  /** Each key sets four bits of one word. Empty if there was no memory for it. */
  private final long[] filter;

  /** Writes a shard's entries, of which there must be one. */
  Run(Shard shard, OrderingKind kind, int bitsPerKey, SpillSpace space) throws IOException {
    this.kind = kind;
    this.size = shard.measure(Place.KEEP_ALL);
    this.filter = new long[Math.toIntExact((size.entries() * (long) bitsPerKey + 63) / Long.SIZE)];
    IntStream.Builder ranks = IntStream.builder();
    IntStream.Builder starts = IntStream.builder().add(0);
    DatumOutput out = new DatumOutput(size.entries() * 30 + size.wideBytes() + 16);
    Bytes view = new Bytes();
    int[] slots = shard.slotsByRank();
    for (int next = 0; next < slots.length; ) {
      int start = out.size();
      int rank = Shard.rankOf(shard.low(slots[next]));
      ranks.add(rank);
      // Entries of one rank stay in one block.
      for (; next < slots.length; next++) {
        long low = shard.low(slots[next]);
        if (out.size() - start >= BLOCK_BYTES && Shard.rankOf(low) != rank) {
          break;
        }
        rank = Shard.rankOf(low);
        write(shard, slots[next], out, view);
      }
      out.writeFixedInt(view.set(out.array(), start, out.size() - start).crc32c());
      starts.add(out.size());
    }
    firstRanks = ranks.build().toArray();
    offsets = starts.build().toArray();
    position = space.take(out.size());
    space.file.write(position, out.array(), 0, out.size());
  }

  Shard.Size size() {
    return size;
  }

  long memoryBytes() {
    return (long) Long.BYTES * (filter.length + firstRanks.length) + 128;
  }

  /** Returns the key's place, and points the view at its ordering value in the buffer. */
  int find(long high, long low, SpillSpace space, DatumOutput buffer, Bytes ordering)
      throws IOException {
    if (filter.length > 0 && (~filter[wordOf(low)] & bitsOf(high)) != 0) {
      return Place.NONE;
    }
    int found = Arrays.binarySearch(firstRanks, Shard.rankOf(low));
    int block = found >= 0 ? found : ~found - 1;
    if (block < 0) {
      return Place.NONE;
    }
    read(block, block + 1, space, buffer);
    DatumInput in = open(block, buffer.array(), 0);
    while (in.remaining() > 0) {
      long storedHigh = in.readFixedLong();
      long storedLow = in.readFixedLong();
      int place = in.readFixedInt();
      kind.read(in, ordering);
      if (storedLow == low && storedHigh == high) {
        return place;
      }
    }
    return Place.NONE;
  }

  /** Puts all entries into a shard that has room for them. */
  void copyTo(Shard target, SpillSpace space) throws IOException {
    DatumOutput content = new DatumOutput(0);
    Bytes ordering = new Bytes();
    read(0, firstRanks.length, space, content);
    for (int block = 0; block < firstRanks.length; block++) {
      for (DatumInput in = open(block, content.array(), offsets[block]); in.remaining() > 0; ) {
        long high = in.readFixedLong();
        long low = in.readFixedLong();
        int place = in.readFixedInt();
        target.put(target.find(high, low), high, low, place, kind.read(in, ordering));
      }
    }
  }

  void free(SpillSpace space) {
    space.giveBack(position, offsets[firstRanks.length]);
  }

  private void write(Shard shard, int slot, DatumOutput out, Bytes view) {
    out.writeFixedLong(shard.high(slot));
    out.writeFixedLong(shard.low(slot));
    out.writeFixedInt(shard.place(slot));
    kind.write(shard.ordering(slot, view), out);
    if (filter.length > 0) {
      filter[wordOf(shard.low(slot))] |= bitsOf(shard.high(slot));
    }
  }

  private void read(int fromBlock, int toBlock, SpillSpace space, DatumOutput buffer)
      throws IOException {
    buffer.clear();
    buffer.reserve(offsets[toBlock] - offsets[fromBlock]);
    space.file.read(position + offsets[fromBlock], buffer.array(), 0, buffer.size());
  }

  /** The entries of a block that has been read to this place in an array. */
  private DatumInput open(int block, byte[] content, int start) throws IOException {
    int length = offsets[block + 1] - offsets[block] - Integer.BYTES;
    DatumInput in = new DatumInput().reset(content, start + length, Integer.BYTES);
    if (in.readFixedInt() != new Bytes().set(content, start, length).crc32c()) {
      throw new IOException(
          "The spilled index fails its checksum. Check this machine's local disk.");
    }
    return in.reset(content, start, length);
  }

  private int wordOf(long low) {
    return (int) (((long) Shard.rankOf(low) * filter.length) >>> Shard.RANK_BITS);
  }

  /** A shift takes only the six low bits of its distance. */
  private static long bitsOf(long high) {
    return 1L << (int) high
        | 1L << (int) (high >>> 6)
        | 1L << (int) (high >>> 12)
        | 1L << (int) (high >>> 18);
  }
}
