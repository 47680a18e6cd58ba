package io.lake.flink.internal.source;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the operators that SQL puts behind a source need of its rows.
 *
 * @param knownRows whether a change counts only for a row that has come before. Flink drops the
 *     deletes of other keys, and does not take back their rows from a filter or a join.
 * @param wholeDeletes whether columns are computed from a delete, as they are from any row
 * @param order if watermarks are made from the rows: the columns that tell their event time, or
 *     none to go by the time of their commit
 */
public record QueryNeeds(boolean knownRows, boolean wholeDeletes, @Nullable List<String> order)
    implements Serializable {
  static final QueryNeeds NONE = new QueryNeeds(false, false, null);
}
