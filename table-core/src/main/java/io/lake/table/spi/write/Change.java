package io.lake.table.spi.write;

import io.lake.table.internal.key.OrderingCodec;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.table.FileGroupId;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One change to a table, encoded once and carried as bytes from the source's thread to the log.
 * Instances are reused: whoever keeps one beyond a call must copy it.
 *
 * <p>The layout is a kind byte, the key's hash, two bytes for the {@link #schemaNumber}, then key,
 * partition path and ordering value with a length each, the log position likewise if there is one,
 * and last the row as an Avro datum. In a partial row, that follows a byte for its {@link Part},
 * one for whether it has an ordering value, and the bits of the omitted columns with a length.
 */
public final class Change {
  private static final byte UPSERT = 0;
  private static final byte DELETE = 1;
  private static final byte KEY_ONLY_DELETE = 2;
  private static final byte BAD_ROW = 3;
  private static final byte BAD_UPDATE = 4;
  private static final byte UNLESS_STORED = 5;
  private static final byte PARTIAL = 6;
  private static final int KINDS = 7;

  // Flags in the kind byte: two of a delete, and two of an upsert.
  private static final int RETRACTION = 0x10;
  private static final int PROMPT = 0x20;
  private static final int SECOND_HALF = 0x40;
  private static final int CREATION = 0x08;
  private static final int POSITIONED = 0x80;
  private static final int FLAGS = RETRACTION | PROMPT | SECOND_HALF;

  /** What a partial row does to the columns that it has. Requests hold the order. */
  public enum Part {
    SETS,
    /** The same, but the omitted values exist and are unknown, so the key must have a row. */
    UPDATES,
    /** Takes back what an earlier row with these values did. */
    RETRACTS
  }

  private static final int SCHEMA_NUMBER_AT = 17;

  /** The greatest {@link #schemaNumber}. */
  public static final int MOST_SCHEMAS = 0xFFFF;

  private static final List<Part> PARTS = List.of(Part.values());

  private final DatumInput input = new DatumInput();
  private final Bytes omitted = new Bytes();
  private final Bytes key = new Bytes();
  private final Bytes partition = new Bytes();
  private final Bytes ordering = new Bytes();
  private final Bytes logPosition = new Bytes();
  private final Bytes row = new Bytes();
  private int start;
  private int afterPosition;
  private byte kind;
  private @Nullable Part part;
  private boolean unordered;
  private long hashHigh;
  private long hashLow;

  /**
   * Appends a change.
   *
   * @param ordering null for a delete that has no ordering value
   * @param row null for a delete
   */
  public static void write(
      DatumOutput out,
      KeyHash hash,
      Bytes key,
      Bytes partition,
      @Nullable Bytes ordering,
      @Nullable Bytes row) {
    out.writeByte(row != null ? UPSERT : ordering != null ? DELETE : KEY_ONLY_DELETE);
    out.writeFixedLong(hash.high());
    out.writeFixedLong(hash.low());
    out.writeByte(0);
    out.writeByte(0);
    out.writeBytes(key);
    out.writeBytes(partition);
    if (ordering == null) {
      out.writeLong(0);
    } else {
      out.writeBytes(ordering);
    }
    if (row != null) {
      out.writeRaw(row);
    }
  }

  /** Makes a partial row of the change that has just been written with no row. */
  static void appendPart(DatumOutput change, Part part, BitSet omitted, Bytes values) {
    boolean unordered = change.array()[0] == KEY_ONLY_DELETE;
    change.array()[0] = PARTIAL;
    change.writeByte(part.ordinal());
    change.writeByte(unordered ? 1 : 0);
    change.writeBytes(Bytes.of(omitted.toByteArray()));
    change.writeRaw(values);
  }

  /** Gives an encoded change a {@link #schemaNumber}, in place. A delete has no row to need one. */
  public static Bytes inSchema(Bytes change, int number) {
    int kind = change.array()[change.offset()] & KINDS;
    if (kind != DELETE && kind != KEY_ONLY_DELETE) {
      change.array()[change.offset() + SCHEMA_NUMBER_AT] = (byte) number;
      change.array()[change.offset() + SCHEMA_NUMBER_AT + 1] = (byte) (number >> 8);
    }
    return change;
  }

  /**
   * The delete of one row of an append-only table. Its {@link #partition} names the row's file
   * group.
   */
  public static Bytes removal(FileGroupId group, Bytes recordKey) {
    DatumOutput out = new DatumOutput(128);
    write(out, KeyHash.of(recordKey), recordKey, Bytes.utf8(group.toString()), null, null);
    return out.view(new Bytes());
  }

  /**
   * A copy of an append-only table's row that takes the place of the one with a {@link #removal},
   * and so keeps its record key.
   */
  public static Bytes succeeding(Bytes removal, Bytes row) {
    Change old = new Change().wrap(removal);
    Change next = new Change().wrap(row);
    DatumOutput out = new DatumOutput(removal.length() + row.length());
    write(out, old.hash(), old.key(), next.partition(), next.ordering(), next.row());
    return out.view(new Bytes());
  }

  /** Stands in for a row that is set aside, and has its line of JSON as {@link #row}. */
  public static Bytes badRow(byte[] line) {
    return setAside(BAD_ROW, KeyHash.of(Bytes.of(line)), Bytes.of(line));
  }

  /**
   * Makes a {@link #badRow} the new row of an update. It goes to its key's writer, where it cancels
   * the old row's retraction.
   */
  public static Bytes badUpdate(Bytes badRow, KeyHash key) {
    return setAside(BAD_UPDATE, key, new Change().wrap(badRow).row());
  }

  /**
   * Wraps an upsert that must not replace a stored row. Its {@link #row} has the refusal with a
   * length, and then the upsert.
   */
  public static Bytes unlessStored(Bytes upsert, byte[] refusal) {
    DatumOutput both = new DatumOutput();
    both.writeBytes(Bytes.of(refusal));
    both.writeRaw(upsert);
    Change inner = new Change().wrap(upsert);
    return inSchema(
        setAside(UNLESS_STORED, inner.hash(), both.view(new Bytes())), inner.schemaNumber());
  }

  public boolean isUnlessStored() {
    return kind == UNLESS_STORED;
  }

  private static Bytes setAside(byte kind, KeyHash hash, Bytes line) {
    DatumOutput out = new DatumOutput();
    Bytes nothing = new Bytes();
    write(out, hash, nothing, nothing, null, line);
    out.array()[0] = kind;
    return out.view(new Bytes());
  }

  /**
   * Makes a retraction of an encoded delete, in place. A partial row stays, as it takes nothing
   * from the rest of its key's row.
   */
  public static Bytes toRetraction(Bytes delete, boolean prompt) {
    if ((delete.array()[delete.offset()] & KINDS) != PARTIAL) {
      delete.array()[delete.offset()] |= (byte) (prompt ? RETRACTION | PROMPT : RETRACTION);
    }
    return delete;
  }

  /** Marks an encoded upsert as the new row of an update, in place. Any other change stays. */
  public static Bytes toSecondHalf(Bytes change) {
    return flagUpsert(change, SECOND_HALF);
  }

  /**
   * Marks an encoded upsert as a {@link #isCreation creation}, in place. Any other change stays.
   */
  public static Bytes toCreation(Bytes change) {
    return flagUpsert(change, CREATION);
  }

  private static Bytes flagUpsert(Bytes change, int flag) {
    int kind = change.array()[change.offset()] & ~POSITIONED & 0xFF;
    if (kind == UPSERT || kind == PARTIAL) {
      change.array()[change.offset()] |= (byte) flag;
    }
    return change;
  }

  /** A copy of an encoded upsert or delete that has an encoded {@link LogPosition} too. */
  public static Bytes withLogPosition(Bytes change, byte[] position) {
    int rest = new Change().wrap(change).afterPosition;
    DatumOutput out = new DatumOutput(change.length() + position.length + 2);
    out.writeRaw(change.array(), change.offset(), rest - change.offset());
    out.writeBytes(Bytes.of(position));
    out.writeRaw(change.array(), rest, change.end() - rest);
    out.array()[0] |= (byte) POSITIONED;
    return out.view(new Bytes());
  }

  public static boolean isBadUpdate(Bytes encoded) {
    return encoded.array()[encoded.offset()] == BAD_UPDATE;
  }

  public static boolean isBadRow(Bytes encoded) {
    return encoded.array()[encoded.offset()] == BAD_ROW;
  }

  /** The shard of an encoded change, without reading the rest. */
  public static int shardOf(Bytes encoded) {
    byte[] array = encoded.array();
    int at = encoded.offset();
    return KeyHash.shardOf((long) array[at + 8] << 56 | (array[at + 7] & 0xFFL) << 48);
  }

  /** Whether two encoded changes are to the same key. */
  public static boolean sameKey(Bytes a, Bytes b) {
    return Arrays.equals(
        a.array(), a.offset() + 1, a.offset() + 17, b.array(), b.offset() + 1, b.offset() + 17);
  }

  public static long hashLowOf(Bytes encoded) {
    return new DatumInput()
        .reset(encoded.array(), encoded.offset() + 9, Long.BYTES)
        .readFixedLong();
  }

  /** Points this instance at an encoded change. */
  public Change wrap(Bytes encoded) {
    input.reset(encoded);
    start = encoded.offset();
    byte first = input.readByte();
    kind = (byte) (first & ~POSITIONED);
    hashHigh = input.readFixedLong();
    hashLow = input.readFixedLong();
    input.skip(2);
    input.readBytes(key);
    input.readBytes(partition);
    input.readBytes(ordering);
    if ((first & POSITIONED) == 0) {
      logPosition.set(logPosition.array(), 0, 0);
    } else {
      input.readBytes(logPosition);
    }
    afterPosition = input.position();
    part = null;
    unordered = (kind & ~FLAGS) == KEY_ONLY_DELETE;
    if ((kind & KINDS) == PARTIAL) {
      kind &= ~KINDS;
      part = PARTS.get(input.readByte());
      unordered = input.readByte() != 0;
      input.readBytes(omitted);
    }
    row.set(encoded.array(), input.position(), input.remaining());
    return this;
  }

  /** Whether this is anything but an upsert. */
  public boolean isDelete() {
    return (kind & ~(SECOND_HALF | CREATION)) != UPSERT;
  }

  /** Whether the source had no such key just before this upsert, so that it follows any delete. */
  public boolean isCreation() {
    return kind == CREATION;
  }

  /** Whether this is the new row of an update whose old row may have gone ahead of it. */
  public boolean isSecondHalf() {
    return kind == SECOND_HALF;
  }

  /**
   * Whether this is a delete or a partial row with no ordering value, which applies whatever the
   * key holds.
   */
  public boolean isUnordered() {
    return unordered;
  }

  /**
   * Which of its job's schemas {@link #row} is in: 0 for the one that the job was planned with. Any
   * other number holds for one session only, and so is never stored.
   */
  public int schemaNumber() {
    int at = start + SCHEMA_NUMBER_AT;
    return (row.array()[at] & 0xFF) | ((row.array()[at + 1] & 0xFF) << 8);
  }

  /** Null unless this is a partial row. */
  public @Nullable Part part() {
    return part;
  }

  /** A bit for each column that {@link #row} has no bytes for, lowest bit first. */
  public Bytes omitted() {
    return part == null ? Bytes.NONE : omitted;
  }

  /** Whether this is the old row of an update, which is a delete only if no new row follows. */
  public boolean isRetraction() {
    return (kind & RETRACTION) != 0;
  }

  /** Whether this is a retraction whose key gets its new row before the next barrier or never. */
  public boolean isPrompt() {
    return (kind & PROMPT) != 0;
  }

  /** Whether this is a {@link #badRow} or a {@link #badUpdate}. */
  public boolean isSetAside() {
    return kind == BAD_ROW || kind == BAD_UPDATE;
  }

  public boolean isBadUpdate() {
    return kind == BAD_UPDATE;
  }

  /** The encoded change, in an array of its own. */
  public byte[] copy() {
    return Arrays.copyOfRange(row.array(), start, row.end());
  }

  public void copyTo(DatumOutput out) {
    out.writeRaw(row.array(), start, row.end() - start);
  }

  public KeyHash hash() {
    return new KeyHash(hashHigh, hashLow);
  }

  public long hashHigh() {
    return hashHigh;
  }

  public long hashLow() {
    return hashLow;
  }

  /** Hudi's record key text. */
  public Bytes key() {
    return key;
  }

  /** The partition path. A delete under a global index has none. */
  public Bytes partition() {
    return partition;
  }

  /** The ordering value as {@link OrderingCodec} encodes it; empty if there is none. */
  public Bytes ordering() {
    return ordering;
  }

  /** The encoded {@link LogPosition}; empty if there is none. */
  public Bytes logPosition() {
    return logPosition;
  }

  /** The user's columns as an Avro datum; empty in a delete. */
  public Bytes row() {
    return row;
  }
}
