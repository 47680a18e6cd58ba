package io.lake.index.internal;

import io.lake.table.spi.table.InstantTime;
import java.time.Duration;

/**
 * A key's location, packed in an int: absent (zero), in a file group (its positive {@link
 * Group#place}), or deleted (the minute of deletion, complemented).
 *
 * <p>A <em>horizon</em> is the first minute whose tombstones still count.
 */
final class Place {
  static final int NONE = 0;
  static final int KEEP_ALL = 0;
  static final int KEEP_NONE = Integer.MAX_VALUE;

  private Place() {}

  static boolean isLive(int place) {
    return place > 0;
  }

  static boolean isTombstone(int place) {
    return place < 0;
  }

  static int tombstone(InstantTime deletion) {
    return ~minute(seconds(deletion));
  }

  static int minuteOf(int tombstone) {
    return ~tombstone;
  }

  static int horizon(InstantTime now, Duration retention) {
    long seconds = seconds(now);
    return retention.getSeconds() >= seconds
        ? KEEP_ALL
        : minute(seconds - retention.getSeconds() - Integer.signum(retention.getNano()));
  }

  static boolean isExpired(int place, int horizon) {
    return isTombstone(place) && minuteOf(place) < horizon;
  }

  private static long seconds(InstantTime time) {
    return Math.max(0, time.epochMilli() / 1000);
  }

  private static int minute(long seconds) {
    return (int) Math.min(seconds / 60, KEEP_NONE - 1L);
  }
}
