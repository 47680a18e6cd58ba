package io.lake.qa.failover;

import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.ROW;

import io.lake.flink.LakeSink;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;

/** Rows of {@code (id, n)}: the ids from {@code first} to before {@code end}, all with one n. */
record Balances(long first, long end, long n) {

  /** A sink of these rows, yet to be attached. */
  LakeSink sink(StreamExecutionEnvironment env, Path table) {
    long value = n;
    return LakeSink.forRow(
            env.fromSequence(first, end - 1)
                .map(id -> Row.of(id, value), Types.ROW(Types.LONG, Types.LONG)),
            ROW(FIELD("id", BIGINT().notNull()), FIELD("n", BIGINT())))
        .path(table.toString());
  }

  List<Map<String, Object>> rows() {
    return LongStream.range(first, end)
        .mapToObj(id -> Map.<String, Object>of("id", id, "n", n))
        .toList();
  }
}
