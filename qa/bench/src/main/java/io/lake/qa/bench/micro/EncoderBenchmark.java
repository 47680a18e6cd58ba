package io.lake.qa.bench.micro;

import io.lake.flink.internal.types.Initializer;
import io.lake.qa.bench.rows.Shape;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.table.data.RowData;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** From Flink's row to the bytes that are shuffled: Avro, record key, hash and partition path. */
public class EncoderBenchmark extends Micro {
  private static final int ROWS = 1000;

  @Param({"UPSERT", "TEXT_KEYS", "WIDE"})
  public Shape shape = Shape.UPSERT;

  private Changes changes;
  private List<RowData> rows;

  @Setup
  @Initializer
  public void makeRows() {
    changes = new Changes(shape, ROWS);
    rows = LongStream.range(0, ROWS).mapToObj(changes.rows::get).toList();
  }

  @Benchmark
  @OperationsPerInvocation(ROWS)
  public int encode() {
    int bytes = 0;
    for (RowData row : rows) {
      bytes += changes.encode(row).length();
    }
    return bytes;
  }
}
