package io.lake.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;

/** Stored rows under a watermark. */
class EventTimeTest extends ConnectorTestBase {
  private static final String WINDOWS =
      "SELECT '%1$s', HOUR(window_start), COUNT(*) FROM TABLE(TUMBLE(TABLE %1$s, DESCRIPTOR(t), INTERVAL '1' HOUR)) GROUP BY window_start, window_end";

  @Test
  void noStoredEventIsLate() throws Exception {
    // Makes a watermark of every row.
    startSession(Map.of("pipeline.auto-watermark-interval", "1 ms"));
    declare(
        "events (t TIMESTAMP(3), payload ROW<n INT, text STRING>, hr INT, region INT) PARTITIONED BY (hr, region)");
    Random random = new Random(12);
    Map<Integer, Integer> model = new TreeMap<>();
    StringJoiner rows = new StringJoiner(", ");
    for (int i = 0; i < 60; i++) {
      int hour = 7 + random.nextInt(6);
      model.merge(hour, 50, Integer::sum);
      // Some partitions hold one hour, and others all of them.
      rows.add(
          "%02d:%02d:00;%d;%d"
              .formatted(hour, random.nextInt(60), i % 2 * hour, random.nextInt(2)));
    }
    tables.createTemporaryView(
        "lines",
        env.fromData(
            Collections.nCopies(50, List.of(rows.toString().split(", ", -1))).stream()
                .flatMap(List::stream)
                .toList()));
    run(
        "INSERT INTO events SELECT CAST(s AS TIMESTAMP(3)), ROW(r, s), h, r FROM (SELECT '2026-01-01 ' || SPLIT_INDEX(f0, ';', 0) AS s, CAST(SPLIT_INDEX(f0, ';', 1) AS INT) AS h, CAST(SPLIT_INDEX(f0, ';', 2) AS INT) AS r FROM lines)");
    declare("stored (t TIMESTAMP(3), WATERMARK FOR t AS t)");
    declare(
        "computed (payload ROW<n INT, text STRING>, t AS TO_TIMESTAMP(payload.text), WATERMARK FOR t AS t)");
    declare(
        "unsortable (payload ROW<n INT, text STRING>, t AS TO_TIMESTAMP(SUBSTRING(payload.text, 1)), WATERMARK FOR t AS t)");
    declare("followed (t TIMESTAMP(3), WATERMARK FOR t AS t)", "'read.streaming' = 'true'");

    List<String> expected = new ArrayList<>();
    List<String> names = List.of("stored", "computed", "unsortable", "followed");
    names.forEach(
        name -> model.forEach((hour, count) -> expected.add(name + " " + hour + " " + count)));
    // The stream has not left its last hour.
    expected.remove(expected.size() - 1);
    try (CloseableIterator<Row> windows =
        tables
            .executeSql(
                names.stream().map(WINDOWS::formatted).collect(Collectors.joining(" UNION ALL ")))
            .collect()) {
      while (!expected.isEmpty()) {
        Row row = windows.next();
        assertThat(expected.remove(row.getField(0) + " " + row.getField(1) + " " + row.getField(2)))
            .as("%s is among %s", row, expected)
            .isTrue();
      }
    }

    WatermarkStrategy<RowData> byTime =
        WatermarkStrategy.<RowData>forMonotonousTimestamps()
            .withTimestampAssigner((row, unused) -> row.getTimestamp(0, 3).getMillisecond());
    LakeSource source = LakeSource.forPath(path).columns("t").option("read.streaming", "true");
    try (CloseableIterator<String> seen =
        env.fromSource(source.build(), byTime, "events")
            .keyBy(row -> 0)
            .process(new Lateness())
            .executeAndCollect()) {
      assertThat(seen.next()).isEqualTo("a watermark after 3000 rows");
    }
  }

  @Test
  void aDeleteUnderAWatermarkRetractsItsRow() throws Exception {
    declare(
        "target (id INT PRIMARY KEY NOT ENFORCED, t TIMESTAMP(3), gone BOOLEAN)",
        "'delete.field' = 'gone'");
    run("INSERT INTO target VALUES (1, TIMESTAMP '2026-01-01 07:00:00', false)");
    declare(
        "followed (id INT PRIMARY KEY NOT ENFORCED, t TIMESTAMP(3), WATERMARK FOR t AS t)",
        "'read.streaming' = 'true'");
    try (CloseableIterator<Row> rows = tables.executeSql("SELECT id, t FROM followed").collect()) {
      assertThat(rows.next()).hasToString("+I[1, 2026-01-01T07:00]");
      run("INSERT INTO target VALUES (1, CAST(NULL AS TIMESTAMP(3)), true)");
      assertThat(rows.next()).hasToString("-D[1, 2026-01-01T07:00]");
    }
  }

  /** Says how many rows came before the first watermark. */
  private static final class Lateness extends KeyedProcessFunction<Integer, RowData, String> {
    private static final long serialVersionUID = 1L;
    private int rows;

    @Override
    public void processElement(RowData row, Context context, Collector<String> out) {
      rows++;
      context.timerService().registerEventTimeTimer(0);
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<String> out) {
      out.collect("a watermark after " + rows + " rows");
    }
  }
}
