package io.lake.table.internal.service;

import io.lake.table.internal.settings.TableSettings;
import java.io.Serializable;
import java.time.Duration;

/**
 * What the user asks of table services.
 *
 * @param freshness how far base files may lag behind the snapshot
 * @param retention how long replaced files stay readable
 * @param retainedCommits how many of the newest commits stay readable, however old they are
 * @param targetFileBytes the size of a full file group's rows, before compression
 */
public record ServiceSettings(
    boolean compaction,
    Duration freshness,
    Duration retention,
    Duration tombstoneRetention,
    long targetFileBytes,
    int retainedCommits)
    implements Serializable {
  /** A retention that never ends. */
  public static final Duration FOREVER = TableSettings.FOREVER;

  public static final ServiceSettings DEFAULT =
      new ServiceSettings(true, Duration.ofMinutes(30), Duration.ofHours(1), FOREVER, 256L << 20);

  /** Keeps files by time alone. */
  public ServiceSettings(
      boolean compaction,
      Duration freshness,
      Duration retention,
      Duration tombstoneRetention,
      long targetFileBytes) {
    this(compaction, freshness, retention, tombstoneRetention, targetFileBytes, 0);
  }
}
