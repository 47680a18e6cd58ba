package io.lake.table.internal.merge;

import io.lake.table.internal.parquet.Picks;
import io.lake.table.internal.records.RecordBatch;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.spi.data.KeyHash;
import java.io.IOException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The batches of a slice's logs, newest first, and then those of its base file, with only the
 * winning records picked. It reads keys alone, so the values of a loser are never decoded.
 *
 * <p>Under commit-time rules the first record seen for a key is its latest change, so one pass and
 * a set of key hashes suffice. If the set fills up, and always under event-time rules, extra passes
 * decide the {@link Winners} and this follows them.
 */
final class MergedRecords implements RecordBatches {
  /** Which winners are wanted. */
  enum Output {
    ROWS,
    ROWS_AND_DELETES,
    /** The rows and deletes of the logs, and nothing of the base file. */
    LOG_RECORDS
  }

  private final SliceInput input;
  private final Schema readSchema;
  private final Output output;

  /** Null once there are winners. */
  private @Nullable KeyTable seen;

  private Winners winners = new Winners();
  private RecordBatches current;
  private boolean inLogs = true;

  /** The records before the current batch, among those of the logs or of the base file. */
  private int position;

  // By position in the batch.
  private final boolean[] kept = new boolean[Picks.MOST_ROWS];

  // By position among the picks.
  private final long[] highs = new long[Picks.MOST_ROWS];
  private final long[] lows = new long[Picks.MOST_ROWS];

  MergedRecords(SliceInput input, Schema readSchema, Output output, long memoryBytes)
      throws IOException {
    this.input = input;
    this.readSchema = readSchema;
    this.output = output;
    this.current = input.logs(readSchema);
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
  public @Nullable RecordBatch next() throws IOException {
    RecordBatch batch = current.next();
    if (batch == null && inLogs && output != Output.LOG_RECORDS) {
      current.close();
      current = input.base(readSchema);
      inLogs = false;
      position = 0;
      batch = current.next();
    }
    if (batch != null) {
      pickWanted(batch);
      pickWinners(batch);
      position = Math.addExact(position, batch.picks().batchSize());
    }
    return batch;
  }

  @Override
  public void close() throws IOException {
    current.close();
  }

  private void pickWanted(RecordBatch batch) throws IOException {
    if (input.selection().keys() != null) {
      for (int record = 0; record < batch.picks().batchSize(); record++) {
        kept[record] = input.selection().wants(batch.key(record));
      }
      batch.picks().retain(kept);
    }
  }

  private void pickWinners(RecordBatch batch) throws IOException {
    Picks picks = batch.picks();
    if (seen != null && !markByKeys(batch, seen)) {
      winners = CommitTimePasses.decide(input, seen);
      seen = null;
    }
    for (int i = 0; seen == null && i < picks.count(); i++) {
      int record = position + picks.get(i);
      kept[picks.get(i)] =
          inLogs ? winners.logRecords().get(record) : !winners.replacedBaseRows().get(record);
    }
    for (int i = 0; inLogs && output == Output.ROWS && i < picks.count(); i++) {
      kept[picks.get(i)] &= !batch.isDelete(picks.get(i));
    }
    picks.retain(kept);
  }

  /** Returns false if the keys do not fit in the table. */
  private boolean markByKeys(RecordBatch batch, KeyTable keys) throws IOException {
    Picks picks = batch.picks();
    for (int i = 0; i < picks.count(); i++) {
      KeyHash hash = KeyHash.of(batch.key(picks.get(i)));
      highs[i] = hash.high();
      lows[i] = hash.low();
    }
    keys.prefetch(lows, picks.count());
    for (int i = 0; i < picks.count(); i++) {
      int known = keys.size();
      int entry = inLogs ? keys.add(highs[i], lows[i]) : keys.find(highs[i], lows[i]);
      if (entry == KeyTable.FULL) {
        return false;
      }
      kept[picks.get(i)] = entry == KeyTable.ABSENT || keys.size() > known;
    }
    return true;
  }
}
