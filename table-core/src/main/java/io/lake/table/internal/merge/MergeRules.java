package io.lake.table.internal.merge;

import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * How a table's logs merge.
 *
 * @param orderingColumn for event-time merging, a record with the one column whose greatest value
 *     wins; null if the last write wins
 * @param commits null if every block of a slice's logs counts
 */
public record MergeRules(@Nullable Schema orderingColumn, @Nullable VisibleCommits commits)
    implements Serializable {
  /** The rules of Lake's own tables. */
  public static final MergeRules COMMIT_TIME = new MergeRules(null, null);

  /** The rules for the table as of a time. */
  public MergeRules upTo(InstantTime last) {
    return commits == null ? this : new MergeRules(orderingColumn, commits.upTo(last));
  }

  boolean isVisible(InstantTime block) {
    return commits == null || commits.contains(block);
  }
}
