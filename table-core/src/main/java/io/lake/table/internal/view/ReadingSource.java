package io.lake.table.internal.view;

import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncSource;
import java.io.IOException;
import java.time.Clock;

/** A sync's source that reads the table from storage, as any reader does. */
public record ReadingSource(Storage storage, Clock clock) implements SyncSource {
  @Override
  public SnapshotView snapshot() throws IOException {
    return SnapshotView.of(TableSnapshot.latest(storage));
  }

  @Override
  public void checkNotFenced() {}
}
