package io.lake.table.internal.session;

import io.lake.table.internal.request.RowFile;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.Intent;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What every writer of a job does about a statement in one interval between barriers.
 *
 * @param applies whether the statement goes into this interval's instant. If not, it will go into a
 *     later one, and the writers begin to watch its keys
 * @param seen null unless the statement has read the table, as of this time
 * @param partitions those that an overwrite has rows for
 * @param schema that of the statement's rows
 * @param completes whether the writers need stored rows for it
 * @param needsVote whether it is refused if the stream has built on the row of any of its keys
 * @param streamMerges whether any of the stream's rows may do that, and not just change events that
 *     leave values out
 * @param leader the one writer that does what needs doing once
 * @param receipt the positions by which the instant records that it holds the statement
 */
public record StatementOrder(
    boolean applies,
    Intent intent,
    @Nullable InstantTime seen,
    List<RowFile> files,
    Set<String> partitions,
    String schema,
    boolean completes,
    boolean needsVote,
    boolean streamMerges,
    int leader,
    Map<String, String> receipt)
    implements Serializable {}
