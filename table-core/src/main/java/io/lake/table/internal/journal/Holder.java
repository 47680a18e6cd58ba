package io.lake.table.internal.journal;

import io.lake.table.spi.table.Job;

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
    Job.Recovery recovery,
    String name,
    String machine,
    long processId,
    long processStart) {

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
