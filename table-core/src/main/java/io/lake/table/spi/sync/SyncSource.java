package io.lake.table.spi.sync;

import io.lake.table.internal.retention.Pins;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.time.Clock;

/** Where a sync gets its table. */
public interface SyncSource {
  Storage storage();

  Clock clock();

  /** The table as it is now. */
  SyncTable snapshot() throws IOException;

  /** Throws if the job has lost the table. Call it just before each change that others see. */
  void checkNotFenced() throws IOException;

  /** Keeps the files of an instant from being cleaned, until a time in epoch milliseconds. */
  default void pin(String name, InstantTime instant, long until) throws IOException {
    Pins.put(storage(), name, instant, until);
  }
}
