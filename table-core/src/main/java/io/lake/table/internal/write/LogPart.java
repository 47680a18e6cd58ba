package io.lake.table.internal.write;

import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;

/**
 * A log that is too small to be worth a file of its own, on its way to a {@link LogGatherer}.
 *
 * @param version the log version that it would have had as a file
 * @param blocks its content: whole log blocks
 */
public record LogPart(
    FileGroupId group,
    InstantTime instant,
    int version,
    long inserts,
    long updates,
    long deletes,
    byte[] blocks) {}
