package io.lake.table.internal.merge;

import io.lake.table.internal.records.RecordCursor;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;

/**
 * Picks the winning records of a commit-time merge in several passes, when its keys do not fit in
 * memory.
 */
final class CommitTimePasses {
  private final SliceInput input;
  private final KeyTable seen;
  private final Winners winners = new Winners();

  private CommitTimePasses(SliceInput input, KeyTable seen) {
    this.input = input;
    this.seen = seen;
  }

  /** Reuses the table that has proved too small for all keys. */
  static Winners decide(SliceInput input, KeyTable full) throws IOException {
    CommitTimePasses passes = new CommitTimePasses(input, full);
    HashRange.cover(2, passes::run);
    return passes.winners;
  }

  private boolean run(HashRange range) throws IOException {
    seen.clear();
    try (RowCursor logs = new RecordCursor(input.logs(SliceInput.NO_COLUMNS))) {
      for (int record = 0; logs.next(); record = Math.incrementExact(record)) {
        KeyHash hash = KeyHash.of(logs.key());
        if (range.contains(hash) && input.selection().wants(logs.key())) {
          int known = seen.size();
          if (seen.add(hash.high(), hash.low()) == KeyTable.FULL) {
            return false;
          }
          if (seen.size() > known) {
            winners.logRecords().set(record);
          }
        }
      }
    }
    try (RowCursor base = new RecordCursor(input.base(SliceInput.NO_COLUMNS))) {
      for (int row = 0; base.next(); row = Math.incrementExact(row)) {
        KeyHash hash = KeyHash.of(base.key());
        if (range.contains(hash) && seen.find(hash.high(), hash.low()) != KeyTable.ABSENT) {
          winners.replacedBaseRows().set(row);
        }
      }
    }
    return true;
  }
}
