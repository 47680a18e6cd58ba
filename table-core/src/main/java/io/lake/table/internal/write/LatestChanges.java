package io.lake.table.internal.write;

import io.lake.table.internal.merge.KeyTable;
import io.lake.table.internal.parquet.DatumBatch;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.KeyHash;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.UnaryOperator;

/** Each key's last change among the records of a {@link LogBuffer}. */
final class LatestChanges {
  private static final int AT_ONCE = 128;

  // What is known of a record besides its kind.
  private static final int KIND = 3;
  private static final int REPLACED = 4;
  private static final int KEY_WAS_NEW = 8;

  private final Records records;
  private final DatumInput in = new DatumInput();
  private final Bytes record = new Bytes();
  private final Bytes key = new Bytes();
  private final byte[] states;
  private final int[] rows;
  private final int[] deletes;
  private long inserts;

  // Of all rows, whether replaced or not.
  private long allRows;
  private long allRowBytes;

  LatestChanges(Records records) {
    this.records = records;
    this.states = new byte[records.count()];
    KeyTable latest = KeyTable.sizedFor(1, states.length);
    long[] highs = new long[Math.min(AT_ONCE, states.length)];
    long[] lows = new long[highs.length];
    for (int next = 0; next < states.length; ) {
      for (int end = records.locateMore(), count; next < end; next += count) {
        count = Math.min(AT_ONCE, end - next);
        hash(next, count, highs, lows);
        latest.prefetch(lows, count);
        markReplaced(latest, next, count, highs, lows);
      }
    }
    rows = collect(false);
    deletes = collect(true);
  }

  /** The records that are rows, in the order of their arrival. */
  int[] rows() {
    return rows;
  }

  int[] deletes() {
    return deletes;
  }

  /** The rows whose key was not in the file group before this log. */
  long inserts() {
    return inserts;
  }

  long updates() {
    return rows.length - inserts;
  }

  long meanRowBytes() {
    return allRowBytes / Math.max(1, allRows);
  }

  /** A record without its kind; valid until the next call. */
  Bytes datum(int number) {
    records.get(number, record);
    return record.set(record.array(), record.offset() + 1, record.length() - 1);
  }

  /** A view within the record, which it shares its array with; valid until the next call. */
  Bytes key(int number) {
    in.reset(datum(number));
    if (in.readByte() != 0) {
      in.skip(in.readInt());
    }
    in.readByte();
    return in.readBytes(key);
  }

  /**
   * Gives the consumer batches of the listed records, each after the change. It must empty them.
   */
  void inBatches(
      int[] numbers, UnaryOperator<Bytes> change, Threads.IoConsumer<DatumBatch> consumer)
      throws IOException {
    DatumBatch batch = new DatumBatch();
    for (int next = 0; next < numbers.length; ) {
      next = fill(batch, numbers, next, change);
      consumer.accept(batch);
    }
  }

  private int fill(DatumBatch batch, int[] numbers, int from, UnaryOperator<Bytes> change) {
    int next = from;
    for (; next < numbers.length && !batch.isFull(); next++) {
      if (next % AT_ONCE == 0) {
        records.prefetch(numbers, next, Math.min(numbers.length, next + AT_ONCE));
      }
      batch.add(change.apply(datum(numbers[next])));
    }
    return next;
  }

  private void hash(int first, int count, long[] highs, long[] lows) {
    for (int i = 0; i < count; i++) {
      KeyHash hash = KeyHash.of(key(first + i));
      highs[i] = hash.high();
      lows[i] = hash.low();
      byte kind = records.get(first + i, record).array()[record.offset()];
      states[first + i] = kind;
      allRows += kind == LogBuffer.DELETE ? 0 : 1;
      allRowBytes += kind == LogBuffer.DELETE ? 0 : record.length() - 1;
    }
  }

  private void markReplaced(KeyTable latest, int first, int count, long[] highs, long[] lows) {
    for (int i = 0; i < count; i++) {
      int number = first + i;
      int known = latest.size();
      int entry = latest.add(highs[i], lows[i]);
      if (latest.size() > known) {
        states[number] |= (byte) (states[number] == LogBuffer.INSERT ? KEY_WAS_NEW : 0);
      } else {
        int before = (int) latest.get(entry, 0);
        states[number] |= (byte) (states[before] & KEY_WAS_NEW);
        states[before] |= REPLACED;
      }
      latest.set(entry, 0, number);
    }
  }

  private int[] collect(boolean wantsDeletes) {
    int[] numbers = new int[wantsDeletes ? (int) (states.length - allRows) : (int) allRows];
    int count = 0;
    for (int i = 0; i < states.length && count < numbers.length; i++) {
      if ((states[i] & REPLACED) == 0 && ((states[i] & KIND) == LogBuffer.DELETE) == wantsDeletes) {
        numbers[count++] = i;
        inserts += !wantsDeletes && (states[i] & KEY_WAS_NEW) != 0 ? 1 : 0;
      }
    }
    return Arrays.copyOf(numbers, count);
  }
}
