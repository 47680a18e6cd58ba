package io.lake.qa.bench.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("heavy")
class WorkloadTest {
  private static final int ROWS = 40_000;

  @ParameterizedTest
  @EnumSource(
      value = Shape.class,
      mode = EnumSource.Mode.EXCLUDE,
      names = {"PARTIAL", "SUM"})
  void theExpectedTableIsThatOfAMapByPrimaryKey(Shape shape) {
    Workload workload = workload(shape);
    Rows rows = new Rows(workload);
    Map<Object, RowData> table = new HashMap<>();
    for (long n = 0; n < ROWS; n++) {
      GenericRowData row = (GenericRowData) rows.get(n);
      List<Object> key =
          workload.primaryKey().stream()
              .map(column -> row.getField(rows.type().getFieldIndex(column)))
              .toList();
      table.compute(key, (same, old) -> row.getRowKind() == RowKind.DELETE ? null : row);
    }

    Digest.Builder digest = new Digest.Builder(rows.type());
    table.values().forEach(digest::add);
    assertThat(digest.build()).isEqualTo(workload.expected());
  }

  @Test
  void aDigestDependsOnEveryColumn() {
    Rows rows = new Rows(workload(Shape.UPSERT));
    for (int column = 0; column < rows.type().getFieldCount(); column++) {
      GenericRowData altered = (GenericRowData) rows.get(1);
      for (long n = 2; altered.equals(rows.get(1)); n++) {
        altered.setField(column, ((GenericRowData) rows.get(n)).getField(column));
      }

      assertThat(digest(rows, altered)).isNotEqualTo(digest(rows, rows.get(1)));
    }
  }

  @Test
  void shapesAreAsDescribed() {
    Workload moving = workload(Shape.MOVE);
    Map<Long, Integer> partitions = new HashMap<>();
    double moves = 0;
    for (long n = 0; n < ROWS; n++) {
      int partition = moving.partitionOf(n, moving.keyOf(n));
      Integer before = partitions.put(moving.keyOf(n), partition);
      moves += before != null && before != partition ? 1 : 0;
    }

    assertThat(moves / (ROWS - partitions.size())).isCloseTo(0.1, within(0.01));
    assertThat(LongStream.range(0, ROWS).filter(workload(Shape.DELETES)::isDelete).count())
        .isCloseTo(ROWS / 5, within(400L));
    assertThat(workload(Shape.UPSERT).inputBytes() / ROWS).isCloseTo(153, within(2.0));
    assertThat(new Rows(workload(Shape.WIDE)).get(0).getArity()).isEqualTo(100);
    assertThat(new Rows(workload(Shape.TEXT_KEYS)).get(0).getString(0).toString()).hasSize(36);
  }

  private static Workload workload(Shape shape) {
    return new Workload(shape, ROWS, ROWS / 5, 8, 2);
  }

  private static Digest digest(Rows rows, RowData row) {
    Digest.Builder digest = new Digest.Builder(rows.type());
    digest.add(row);
    return digest.build();
  }
}
