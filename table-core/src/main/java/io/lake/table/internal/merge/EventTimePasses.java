package io.lake.table.internal.merge;

import io.lake.table.internal.log.OrderingValues;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Decides an event-time merge as Hudi does: the log records of a key compete among themselves, and
 * the best then competes with the base row. The greater ordering value wins, or else the later
 * write. A delete with no ordering value beats all log records before it.
 */
final class EventTimePasses {
  /** The best record's number, with the flags below. */
  private static final int BEST = 0;

  /** The offset and the length of its ordering value in the arena. */
  private static final int ORDERING = 1;

  private static final long NO_OLDER_RECORD_COUNTS = 1L << 32;
  private static final long ALWAYS_WINS = 1L << 33;
  private static final long LOSES_TO_BASE = 1L << 34;

  private final SliceInput input;
  private final OrderingValues values;
  private final KeyTable keys;
  private final DatumOutput arena = new DatumOutput();
  private final long arenaLimit;
  private final Winners winners = new Winners();

  private EventTimePasses(SliceInput input, Schema orderingColumn, long memoryBytes) {
    this.input = input;
    this.values = new OrderingValues(orderingColumn);
    this.keys = new KeyTable(2, memoryBytes / 2);
    // A growing buffer briefly takes three times what it holds.
    this.arenaLimit = Math.min(memoryBytes / 6, 1 << 29);
  }

  static Winners decide(SliceInput input, Schema orderingColumn, long memoryBytes)
      throws IOException {
    EventTimePasses passes = new EventTimePasses(input, orderingColumn, memoryBytes);
    HashRange.cover(1, passes::run);
    return passes.winners;
  }

  private boolean run(HashRange range) throws IOException {
    keys.clear();
    arena.clear();
    try (RecordCursor logs = new RecordCursor(input.logs(values.schema()))) {
      for (int record = 0; logs.next(); record = Math.incrementExact(record)) {
        KeyHash hash = KeyHash.of(logs.key());
        if (range.contains(hash)
            && input.selection().wants(logs.key())
            && !offer(hash, record, values.of(logs))) {
          return false;
        }
      }
    }
    competeWithBase(range);
    keys.forEach(
        entry -> {
          if (!has(entry, LOSES_TO_BASE)) {
            winners.logRecords().set((int) keys.get(entry, BEST));
          }
        });
    return true;
  }

  /** Takes a key's records from the newest to the oldest. Returns false if memory is full. */
  private boolean offer(KeyHash hash, int record, @Nullable Bytes ordering) {
    int known = keys.size();
    int entry = keys.add(hash.high(), hash.low());
    if (entry == KeyTable.FULL) {
      return false;
    }
    boolean isNewest = keys.size() > known;
    if (ordering == null) {
      long best = isNewest ? record | ALWAYS_WINS : keys.get(entry, BEST);
      keys.set(entry, BEST, best | NO_OLDER_RECORD_COUNTS);
    } else if (isNewest || (!has(entry, NO_OLDER_RECORD_COUNTS) && beats(ordering, entry))) {
      keys.set(entry, BEST, record);
      store(entry, ordering);
    }
    return arena.size() <= arenaLimit || keys.size() == 1;
  }

  private void competeWithBase(HashRange range) throws IOException {
    try (RowCursor base = new RecordCursor(input.base(values.schema()))) {
      for (int row = 0; base.next(); row = Math.incrementExact(row)) {
        KeyHash hash = KeyHash.of(base.key());
        int entry = range.contains(hash) ? keys.find(hash.high(), hash.low()) : KeyTable.ABSENT;
        if (entry == KeyTable.ABSENT) {
          continue;
        }
        if (!has(entry, ALWAYS_WINS) && beats(values.ofRow(base.row()), entry)) {
          keys.set(entry, BEST, keys.get(entry, BEST) | LOSES_TO_BASE);
        } else {
          winners.replacedBaseRows().set(row);
        }
      }
    }
  }

  private boolean has(int entry, long flag) {
    return (keys.get(entry, BEST) & flag) != 0;
  }

  private boolean beats(Bytes ordering, int entry) {
    long place = keys.get(entry, ORDERING);
    int offset = (int) (place >>> 32);
    return Arrays.compareUnsigned(
            ordering.array(),
            ordering.offset(),
            ordering.end(),
            arena.array(),
            offset,
            offset + (int) place)
        > 0;
  }

  private void store(int entry, Bytes ordering) {
    long place = keys.get(entry, ORDERING);
    int offset =
        ordering.length() <= (int) place ? (int) (place >>> 32) : arena.reserve(ordering.length());
    System.arraycopy(ordering.array(), ordering.offset(), arena.array(), offset, ordering.length());
    keys.set(entry, ORDERING, (long) offset << 32 | ordering.length());
  }
}
