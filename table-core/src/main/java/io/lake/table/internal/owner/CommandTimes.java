package io.lake.table.internal.owner;

import io.lake.LakeException;
import io.lake.table.spi.table.InstantTime;

/**
 * Allocates instant times for commands, which cannot wait for a checkpoint to make more available.
 */
public final class CommandTimes {
  private CommandTimes() {}

  public static InstantTime next(TableOwner owner) {
    return owner.times().nextForService().orElseThrow(() -> exhausted(owner));
  }

  public static LakeException exhausted(TableOwner owner) {
    return new LakeException(
        "Table "
            + owner.storage().location()
            + ": a stopped job left uncommitted work, and one more action would make its checkpoint unusable."
            + " Start that job again first. If it will never be restored, delete "
            + Staging.ROOT
            + ".");
  }
}
