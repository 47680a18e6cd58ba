package io.lake.table.spi.table;

import java.io.Serializable;
import java.time.Duration;
import java.util.Map;

/**
 * A job that writes a table.
 *
 * @param id the same for every attempt of this job, and for nothing else
 * @param attempt when this attempt's leader began, in epoch milliseconds
 * @param name what other writers are told when they are refused
 * @param given the options that the table is to remember
 */
public record Job(
    String id,
    long attempt,
    String name,
    Recovery recovery,
    TableDefinition definition,
    Services settings,
    Intent intent,
    Map<String, String> given) {
  /** How a job recovers, and so who needs its staged files. The order is part of the format. */
  public enum Recovery {
    /** From a checkpoint, which any later job may restore. */
    CHECKPOINT,
    /** As a batch job, which does not run the tasks again that have finished. */
    BATCH,
    /** By starting over, so nobody needs them. */
    RERUN
  }

  /**
   * What the user asks of table services.
   *
   * @param freshness how far base files may lag behind the snapshot
   * @param retention how long replaced files stay readable
   * @param retainedCommits how many of the newest commits stay readable, however old they are
   * @param targetFileBytes the size of a full file group's rows, before compression
   */
  public record Services(
      boolean compaction,
      Duration freshness,
      Duration retention,
      Duration tombstoneRetention,
      long targetFileBytes,
      int retainedCommits)
      implements Serializable {
    /** A retention that never ends. */
    public static final Duration FOREVER = TableSettings.FOREVER;

    public static final Services DEFAULT =
        new Services(true, Duration.ofMinutes(30), Duration.ofHours(1), FOREVER, 256L << 20, 0);
  }
}
