package io.lake.table.spi.sync;

import io.lake.LakeException;
import java.io.Closeable;
import java.io.IOException;

/**
 * Keeps one table current in one system, for one thread. Any call may follow one that failed. A
 * {@link LakeException} says that trying again will not help until someone acts.
 */
public interface TableSync extends Closeable {
  /** Brings the system up to the source's snapshot. */
  void sync(SyncSource source) throws IOException;

  /** Called often, whether the table is idle or syncing fails, to renew whatever would lapse. */
  default void keepAlive(SyncSource source) throws IOException {}
}
