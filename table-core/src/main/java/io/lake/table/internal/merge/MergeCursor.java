package io.lake.table.internal.merge;

import io.lake.table.internal.log.LogCursor;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Returns the log records that win, newest first, and then the base rows that none replaced.
 *
 * <p>Under commit-time rules the first record seen for a key is its latest change, so one pass and
 * a set of key hashes suffice. If the set fills up, and always under event-time rules, extra passes
 * decide the {@link Winners} and this cursor follows them.
 */
class MergeCursor implements RowCursor {
  private static final int LOOK_AHEAD = 64;

  private final SliceInput input;
  private final Schema readSchema;
  private final boolean withDeletes;
  private final LogCursor logs;

  /** Null once there are winners. */
  private @Nullable KeyTable seen;

  private Winners winners = new Winners();
  private RowCursor current;
  private boolean inLogs = true;
  private int position = -1;

  // The hashes of the current input's keys from one position up to another.
  private final long[] highs = new long[LOOK_AHEAD];
  private final long[] lows = new long[LOOK_AHEAD];
  private int hashedFrom;
  private int hashedTo;

  MergeCursor(SliceInput input, Schema readSchema, boolean withDeletes, long memoryBytes)
      throws IOException {
    this.input = input;
    this.readSchema = readSchema;
    this.withDeletes = withDeletes;
    this.logs = input.logs(readSchema);
    this.current = logs;
    Schema orderingColumn = input.rules().orderingColumn();
    if (input.slice().logs().isEmpty()) {
      return;
    }
    if (orderingColumn == null) {
      seen = new KeyTable(0, memoryBytes);
    } else {
      winners = EventTimePasses.decide(input, orderingColumn, memoryBytes);
    }
  }

  @Override
  public boolean next() throws IOException {
    if (inLogs) {
      if (nextInLogs()) {
        return true;
      }
      logs.close();
      current = input.base(readSchema);
      inLogs = false;
      position = -1;
      hashedTo = 0;
    }
    while (current.next()) {
      position = Math.incrementExact(position);
      if (input.selection().wants(current.key()) && !baseRowIsReplaced()) {
        return true;
      }
    }
    return false;
  }

  /** Like {@link #next}, but ends where the base rows would begin. */
  boolean nextInLogs() throws IOException {
    while (logs.next()) {
      position = Math.incrementExact(position);
      if (input.selection().wants(logs.key())
          && logRecordWins()
          && (withDeletes || !logs.isDelete())) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean isDelete() {
    return inLogs && logs.isDelete();
  }

  @Override
  public Bytes key() {
    return current.key();
  }

  @Override
  public Bytes commitTime() {
    return current.commitTime();
  }

  @Override
  public Bytes logPosition() throws IOException {
    return current.logPosition();
  }

  @Override
  public Bytes row() {
    return current.row();
  }

  @Override
  public void close() throws IOException {
    current.close();
  }

  private boolean logRecordWins() throws IOException {
    if (seen != null) {
      int hash = hashOfCurrent(seen);
      int known = seen.size();
      if (seen.add(highs[hash], lows[hash]) != KeyTable.FULL) {
        return seen.size() > known;
      }
      winners = CommitTimePasses.decide(input, seen);
      seen = null;
    }
    return winners.logRecords().get(position);
  }

  /** Returns where the hash is among {@link #highs} and {@link #lows}. */
  private int hashOfCurrent(KeyTable keys) {
    if (position >= hashedTo) {
      hashAhead(keys);
    }
    return position - hashedFrom;
  }

  private void hashAhead(KeyTable keys) {
    int count = input.selection().lookups() != null ? 1 : Math.min(LOOK_AHEAD, current.reach());
    for (int i = 0; i < count; i++) {
      KeyHash hash = KeyHash.of(current.keyAhead(i));
      highs[i] = hash.high();
      lows[i] = hash.low();
    }
    keys.prefetch(lows, count);
    hashedFrom = position;
    hashedTo = position + count;
  }

  private boolean baseRowIsReplaced() {
    if (seen == null) {
      return winners.replacedBaseRows().get(position);
    }
    int hash = hashOfCurrent(seen);
    return seen.find(highs[hash], lows[hash]) != KeyTable.ABSENT;
  }
}
