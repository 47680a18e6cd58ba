package io.lake.table.spi.data;

import java.nio.ByteBuffer;
import java.util.Base64;

/**
 * Where a change stands in its source database's log, such as PostgreSQL's LSN or MySQL's binlog
 * file and offset. A stored row keeps it in {@code _hoodie_commit_seqno}, so it adds no column.
 *
 * <p>Version 1 is a version byte, then the components in order, as Avro writes them. Version 2 is a
 * version byte, a version 1 position or none with a length, and then the index's record of where
 * the row's unsent values come from.
 *
 * @param log identifies the log; positions in different logs have no order
 * @param time when the database made the change, in epoch milliseconds; 0 if unknown
 * @param snapshot whether the row was read by a snapshot that began at this position
 * @param committedAfter a {@code major} position at which the change had not yet been committed,
 *     and so was in no snapshot; -1 if the change's own position says that
 */
public record LogPosition(
    int log, long time, long major, long minor, boolean snapshot, long committedAfter) {
  /** The version that wraps a position. */
  public static final int WRAPPED = 2;

  /** The name, among a table's positions, that says that it has taken change events. */
  public static final String IN_USE = "log-positions";

  /** For {@link #committedAfter}, if the change may have been committed at any later time. */
  public static final long ANY_TIME = Long.MAX_VALUE;

  private static final int VERSION = 1;

  /** Tells a position from the sequence numbers that Hudi writes, which start with a digit. */
  private static final byte MARK = '@';

  /**
   * Negative if this change came before the other, positive if after, and zero if that is unknown.
   * The times must agree with the positions, since a failover or a restore can take a log back.
   */
  public int orderAgainst(LogPosition stored) {
    int order =
        major != stored.major
            ? Long.compare(major, stored.major)
            : Long.compare(minor, stored.minor);
    LogPosition earlier = order < 0 ? this : stored;
    LogPosition later = order < 0 ? stored : this;
    if (later.snapshot && !earlier.snapshot && earlier.committedAfter >= later.major) {
      // The transaction was still open when the snapshot began.
      order = earlier.committedAfter == ANY_TIME ? 0 : -order;
    }
    return log != stored.log || order * Long.compare(time, stored.time) < 0 ? 0 : order;
  }

  public byte[] encode() {
    DatumOutput out = new DatumOutput(40);
    out.writeByte(VERSION);
    out.writeLong(log);
    out.writeLong(time);
    out.writeLong(major);
    out.writeLong(minor);
    out.writeByte(snapshot ? 1 : 0);
    out.writeLong(committedAfter);
    return out.toByteArray();
  }

  /** The same as {@link #orderAgainst} for encoded positions, of which an empty one is none. */
  public static int order(Bytes change, Bytes stored) {
    Bytes plain =
        isWrapped(stored)
            ? new DatumInput()
                .reset(stored.array(), stored.offset() + 1, stored.length() - 1)
                .readBytes(new Bytes())
            : stored;
    return change.length() == 0 || plain.length() == 0
        ? 0
        : decode(change).orderAgainst(decode(plain));
  }

  public static boolean isWrapped(Bytes encoded) {
    return encoded.length() > 0 && encoded.array()[encoded.offset()] == WRAPPED;
  }

  /** Writes an encoded position, or none, as the nullable string of the meta column. */
  public static void writeColumn(Bytes encoded, DatumOutput out) {
    out.writeLong(encoded.length() == 0 ? 0 : 1);
    if (encoded.length() > 0) {
      byte[] text = Base64.getEncoder().withoutPadding().encode(encoded.copy());
      out.writeLong(text.length + 1L);
      out.writeByte(MARK);
      out.writeRaw(text);
    }
  }

  /** Turns a view of the meta column's text into one of the encoded position, if it holds one. */
  public static Bytes fromColumn(Bytes text) {
    if (text.length() == 0 || text.array()[text.offset()] != MARK) {
      return text.set(text.array(), 0, 0);
    }
    try {
      ByteBuffer encoded =
          Base64.getDecoder()
              .decode(ByteBuffer.wrap(text.array(), text.offset() + 1, text.length() - 1));
      return text.set(encoded.array(), 0, encoded.remaining());
    } catch (IllegalArgumentException e) {
      throw new MalformedDataException("a row's log position is not base64");
    }
  }

  /** The reverse of {@link #encode}. */
  public static LogPosition decode(Bytes encoded) {
    DatumInput in = new DatumInput().reset(encoded);
    int version = in.readByte();
    if (version != VERSION) {
      throw new MalformedDataException(
          "a log position is of version " + version + ", which this Lake does not read");
    }
    return new LogPosition(
        in.readInt(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readByte() != 0,
        in.readLong());
  }
}
