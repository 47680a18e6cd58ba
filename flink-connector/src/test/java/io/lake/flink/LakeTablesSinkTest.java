package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.flink.driver.Await;
import io.lake.table.LakeTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LakeTablesSinkTest {
  private static final int RECORDS = 3000;
  private static final DataType NARROW =
      DataTypes.ROW(
          DataTypes.FIELD("id", DataTypes.BIGINT()), DataTypes.FIELD("n", DataTypes.INT()));
  private static final DataType WIDE =
      DataTypes.ROW(
          DataTypes.FIELD("id", DataTypes.BIGINT()),
          DataTypes.FIELD("n", DataTypes.BIGINT()),
          DataTypes.FIELD("note", DataTypes.STRING()));

  @TempDir Path warehouse;

  @AfterEach
  void awaitRelease() throws Exception {
    Await.untilTablesAreReleased();
  }

  @Test
  void everyTableHasItsRowsOnceAfterFailoversAndNewColumns() throws Exception {
    Configuration settings =
        Configuration.fromMap(
            Map.of(
                "execution.checkpointing.interval",
                "100 ms",
                "parallelism.default",
                "2",
                "restart-strategy.type",
                "fixed-delay",
                "restart-strategy.fixed-delay.attempts",
                "2",
                "restart-strategy.fixed-delay.delay",
                "0 s",
                "rest.bind-address",
                "127.0.0.1",
                "rest.address",
                "127.0.0.1",
                "rest.bind-port",
                "0",
                "security.delegation.tokens.enabled",
                "false"));
    StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(settings);
    DataStream<Long> numbers =
        flink
            .fromSequence(0, RECORDS - 1)
            .setParallelism(1)
            .map(new FailsTwice())
            .setParallelism(1);
    LakeTablesSink.of(numbers, LakeTablesSinkTest::targetOf, LakeTablesSinkTest::rowOf)
        .warehouse(warehouse.toString())
        .attach();
    assertThat(flink.execute().<Integer>getAccumulatorResult("attempts")).isEqualTo(3);

    Map<String, Map<Object, List<Object>>> model = new TreeMap<>();
    for (long number = 0; number < RECORDS; number++) {
      Row row = rowOf(number);
      LakeTablesSink.Target target = targetOf(number);
      Map<Object, List<Object>> table =
          model.computeIfAbsent(target.table(), name -> new HashMap<>());
      Object key = target.key().isEmpty() ? (Object) number : row.getField(0);
      if (row.getKind() == RowKind.DELETE) {
        table.remove(key);
      } else {
        // A narrow row leaves the note as it is.
        Object note =
            row.getArity() > 2
                ? row.getField(2)
                : table.containsKey(key) ? table.get(key).get(2) : null;
        table.put(key, Arrays.asList(row.getField(0), number, note));
      }
    }
    for (Map.Entry<String, Map<Object, List<Object>>> table : model.entrySet()) {
      try (var rows =
          LakeTable.open(warehouse.resolve("shop").resolve(table.getKey()).toString())
              .snapshot()
              .scan()
              .rows()) {
        assertThat(rows.<List<Object>>map(row -> new ArrayList<>(row.values().values())))
            .as(table.getKey())
            .containsExactlyInAnyOrderElementsOf(table.getValue().values());
      }
    }
  }

  @Test
  void aJobWithNoCheckpointsIsRefused() {
    DataStream<Long> numbers =
        StreamExecutionEnvironment.createLocalEnvironment().fromSequence(0, 1);
    assertThatThrownBy(
            LakeTablesSink.of(numbers, LakeTablesSinkTest::targetOf, LakeTablesSinkTest::rowOf)
                    .warehouse(warehouse.toString())
                ::attach)
        .hasMessageContaining("checkpoints");
  }

  private static LakeTablesSink.Target targetOf(long number) {
    return new LakeTablesSink.Target(
        "shop",
        "t" + number % 4,
        isWide(number) ? WIDE : NARROW,
        number % 4 == 0 ? List.of() : List.of("id"));
  }

  private static Row rowOf(long number) {
    RowKind kind = number % 4 != 0 && number % 11 == 0 ? RowKind.DELETE : RowKind.INSERT;
    return isWide(number)
        ? Row.ofKind(kind, number % 50, number, "note " + number)
        : Row.ofKind(kind, number % 50, (int) number);
  }

  private static boolean isWide(long number) {
    return number > RECORDS / 2 && number % 3 > 0;
  }

  /**
   * Fails in the first two attempts, each time after two checkpoints, which it waits for if it
   * must.
   */
  private static final class FailsTwice extends RichMapFunction<Long, Long>
      implements CheckpointListener {
    private static final long serialVersionUID = 1L;
    private int checkpoints;

    @Override
    public Long map(Long number) throws InterruptedException {
      int attempt = getRuntimeContext().getTaskInfo().getAttemptNumber();
      boolean due = attempt < 2 && number > (attempt + 1) * RECORDS / 4;
      if (due && checkpoints >= 2) {
        throw new IllegalStateException("The test fails this task.");
      }
      Thread.sleep(due ? 100 : number % 2);
      if (number == RECORDS - 1) {
        getRuntimeContext().getIntCounter("attempts").add(attempt + 1);
      }
      return number;
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
      checkpoints++;
    }
  }
}
