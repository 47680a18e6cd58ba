package io.lake.flink.internal.tables;

import java.util.List;
import org.apache.flink.table.types.logical.RowType;

/**
 * Where a record of a stream of many tables goes.
 *
 * @param name the table's path in the warehouse
 */
public record TableRoute(String name, RowType type, List<String> key, List<String> partitions) {}
