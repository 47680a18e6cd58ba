package io.lake.table.internal.journal;

import io.lake.LakeException;
import io.lake.table.spi.storage.Storage;

/** Another job or command has taken over the table, and this owner has changed nothing since. */
public final class FencedException extends LakeException {
  private static final long serialVersionUID = 1L;

  public FencedException(Storage storage) {
    super(
        "Table "
            + storage.location()
            + ": another job or command has taken over the table, so this one can no longer write to it. Run one writer at a time.");
  }
}
