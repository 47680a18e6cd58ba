package io.lake.table.internal.merge;

import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The commits whose log blocks count. Only table version 6 needs this: one of its logs may hold
 * blocks of several commits, failed ones included.
 *
 * @param archivedBefore every instant before this one counts
 * @param active the later instants that count
 */
public record VisibleCommits(InstantTime archivedBefore, Set<InstantTime> active)
    implements Serializable {

  public VisibleCommits {
    active = Set.copyOf(active);
  }

  /** Those of the commits that are not after the given time. */
  public VisibleCommits upTo(InstantTime last) {
    return new VisibleCommits(
        last.isBefore(archivedBefore) ? last.plusMillis(1) : archivedBefore,
        active.stream().filter(time -> !time.isAfter(last)).collect(Collectors.toSet()));
  }

  public boolean contains(InstantTime instant) {
    return instant.isBefore(archivedBefore) || active.contains(instant);
  }
}
