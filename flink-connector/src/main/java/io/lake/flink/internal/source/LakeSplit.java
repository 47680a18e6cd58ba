package io.lake.flink.internal.source;

import io.lake.table.spi.read.Split;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * A unit of reading and how far it has got.
 *
 * @param emitted how many of its rows have been passed on
 */
record LakeSplit(String splitId, Split scan, long emitted) implements SourceSplit {}
