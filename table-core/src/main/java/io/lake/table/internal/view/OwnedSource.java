package io.lake.table.internal.view;

import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncSource;
import java.io.IOException;
import java.time.Clock;

/**
 * A sync's source that reads the owner's in-memory state. A checkpoint's commits are published in
 * one hold of the owner's lock, so a snapshot always matches a completed checkpoint.
 */
record OwnedSource(TableOwner owner) implements SyncSource {
  @Override
  public Storage storage() {
    return owner.storage();
  }

  @Override
  public Clock clock() {
    return owner.clock();
  }

  @Override
  public SnapshotView snapshot() throws IOException {
    return owner.exclusively(
        state -> SnapshotView.of(owner.definition(), state.timeline(), state.slices()));
  }

  @Override
  public void checkNotFenced() throws IOException {
    owner.checkNotFenced();
  }
}
