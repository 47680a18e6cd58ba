package io.lake.table.internal.journal;

/**
 * A job or command that owns the table.
 *
 * @param id the same for every attempt of one job, and for nothing else
 * @param attempt when the JobManager that leads this attempt began to, in epoch milliseconds
 * @param name what others are told when they are refused
 * @param machine tells apart machines and process namespaces; empty if that is not possible
 * @param processStart when the process started, as process ids are reused
 */
public record Holder(
    String id,
    long attempt,
    Recovery recovery,
    String name,
    String machine,
    long processId,
    long processStart) {

  /** How a holder recovers, and so who needs its staged files. The order is part of the format. */
  public enum Recovery {
    /** From a checkpoint, which any later job may restore. */
    CHECKPOINT,
    /** As a batch job, which does not run the tasks again that have finished. */
    BATCH,
    /** By starting over, so nobody needs them. */
    RERUN
  }

  public boolean isSameJob(Holder other) {
    return id.equals(other.id);
  }

  /**
   * Whether this is the other's job, under the same leader or a later one. Clocks may differ, so
   * the answer decides only who waits for a lease, and never what is deleted.
   */
  public boolean succeeds(Holder other) {
    return isSameJob(other) && attempt >= other.attempt;
  }
}
