package io.lake.table.internal.owner;

import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;

/**
 * A checkpointing job's position in the chain of commits made by it and by the jobs that it was
 * restored from.
 *
 * @param id drawn when a job starts with no state; empty in a checkpoint of version 1
 * @param last the instant of its last rows; {@link InstantTime#ZERO} if it has had none
 */
public record Lineage(String id, InstantTime last) implements Serializable {
  public static final Lineage UNKNOWN = new Lineage("", InstantTime.ZERO);

  public Lineage through(InstantTime instant) {
    return new Lineage(id, InstantTime.max(last, instant));
  }
}
