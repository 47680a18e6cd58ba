package io.lake.index.internal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.MalformedDataException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes entries of a shard as a blob that needs nothing else to be read, and reads them back.
 *
 * <p>Version 2 is a version byte, a byte for the {@link OrderingKind}, the number of entries, the
 * entries, and the CRC-32C of all that. An entry is 16 bytes of hash, a reference, and the ordering
 * value, which if it is wide has its length before it. A negative reference is a tombstone's {@link
 * Place}; zero is followed by a {@link Group#name}; n is the n-th group that the blob has named.
 * Numbers are Avro's, or little-endian where their width is fixed.
 *
 * <p>A narrow ordering value is a big-endian number, stored as its difference from the one before.
 * Version 1 has its eight bytes, whose repeated prefixes make RocksDB's compression slow.
 */
final class BlobCodec {
  private static final int VERSION = 2;
  private static final int HASH_BYTES = 16;

  private final OrderingKind kind;
  private final FileGroups groups;
  private final DatumOutput out = new DatumOutput();
  private final Bytes view = new Bytes();

  /** The groups that the blob at hand has named, and the reference of each by its place. */
  private final List<Group> named = new ArrayList<>();

  private int[] references = new int[0];

  // The blob's last narrow ordering value.
  private long previous;
  private final ByteBuffer narrow = ByteBuffer.allocate(Long.BYTES);

  BlobCodec(OrderingKind kind, FileGroups groups) {
    this.kind = kind;
    this.groups = groups;
  }

  byte[] encodeAll(Shard shard) {
    start(shard.entries());
    for (int slot = shard.nextEntry(0); slot >= 0; slot = shard.nextEntry(slot + 1)) {
      write(shard, slot);
    }
    return finish();
  }

  byte[] encodeChanges(Shard shard) {
    start(shard.changes());
    for (int slot = shard.nextChange(0); slot >= 0; slot = shard.nextChange(slot + 1)) {
      write(shard, slot);
    }
    return finish();
  }

  /** A shard with a blob applied to it, which may be a new one, and the entries in that blob. */
  record Decoded(Shard shard, int entries) {}

  /** Applies a blob of the numbered shard, growing it as needed. */
  Decoded decode(byte[] blob, int shardNumber, Shard base) {
    DatumInput in = open(blob);
    int entries = in.readCount();
    if (entries > in.remaining() / HASH_BYTES) {
      throw new MalformedDataException(
          entries + " entries do not fit in " + blob.length + " bytes");
    }
    // Entries come in the order of their slots, and would pile up in a table that grew as they
    // came.
    Shard.Size most =
        new Shard.Size(
            entries, kind == OrderingKind.WIDE ? in.remaining() - entries * HASH_BYTES : 0);
    Shard shard =
        base.fits(most)
            ? base
            : base.copy(base.measure(Place.KEEP_ALL).withRoom().plus(most), Place.KEEP_ALL);
    named.clear();
    previous = 0;
    for (int i = 0; i < entries; i++) {
      long high = in.readFixedLong();
      long low = in.readFixedLong();
      if (KeyHash.shardOf(high) != shardNumber) {
        throw new MalformedDataException("it holds a key of shard " + KeyHash.shardOf(high));
      }
      int place = readPlace(in);
      Bytes ordering =
          kind == OrderingKind.NARROW && blob[0] > 1 ? readDifference(in) : kind.read(in, view);
      int found = shard.find(high, low);
      if (!shard.fits(found, ordering)) {
        throw new MalformedDataException("an ordering value leaves no room for the other entries");
      }
      shard.put(found, high, low, place, ordering);
    }
    if (in.remaining() > 0) {
      throw new MalformedDataException(in.remaining() + " bytes follow its last entry");
    }
    return new Decoded(shard, entries);
  }

  /** Refuses state that another release, or a job with another ordering field, has written. */
  private void readHeader(DatumInput in) {
    int version = in.readByte();
    if (version < 1 || version > VERSION) {
      throw new MalformedDataException(
          "it is of version " + version + ", and this Lake reads up to version " + VERSION);
    }
    if (in.readByte() != kind.code) {
      throw new MalformedDataException("it was written for another ordering field");
    }
  }

  private void start(int entries) {
    if (references.length <= groups.size()) {
      references = new int[2 * groups.size() + 1];
    }
    named.clear();
    previous = 0;
    out.clear();
    out.writeByte(VERSION);
    out.writeByte(kind.code);
    out.writeLong(entries);
  }

  private void write(Shard shard, int slot) {
    out.writeFixedLong(shard.high(slot));
    out.writeFixedLong(shard.low(slot));
    int place = shard.place(slot);
    int reference = Place.isLive(place) ? references[place] : place;
    out.writeLong(reference);
    if (reference == 0) {
      Group group = groups.at(place);
      out.writeRaw(group.name);
      named.add(group);
      references[place] = named.size();
    }
    if (kind == OrderingKind.NARROW) {
      long value = shard.narrowOrdering(slot);
      out.writeLong(value - previous);
      previous = value;
    } else {
      kind.write(shard.ordering(slot, view), out);
    }
  }

  private byte[] finish() {
    named.forEach(group -> references[group.place] = 0);
    out.writeFixedInt((int) Bytes.crc32c(out.array(), out.size()));
    return out.toByteArray();
  }

  private DatumInput open(byte[] blob) {
    DatumInput in = new DatumInput().reset(blob, 0, blob.length);
    readHeader(in);
    int start = in.skip(in.remaining() - Integer.BYTES);
    int end = in.position();
    if (in.readFixedInt() != (int) Bytes.crc32c(blob, end)) {
      throw new MalformedDataException("it fails its checksum");
    }
    return in.reset(blob, start, end - start);
  }

  private int readPlace(DatumInput in) {
    int reference = in.readInt();
    if (reference < 0) {
      return reference;
    }
    if (reference > named.size()) {
      throw new MalformedDataException("it refers to a file group that it has not named");
    }
    if (reference == 0) {
      named.add(groups.read(in));
      reference = named.size();
    }
    return named.get(reference - 1).place;
  }

  private Bytes readDifference(DatumInput in) {
    previous += in.readLong();
    return view.set(narrow.putLong(0, previous).array(), 0, Long.BYTES);
  }
}
