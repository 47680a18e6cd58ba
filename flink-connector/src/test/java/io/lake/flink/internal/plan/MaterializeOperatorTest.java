package io.lake.flink.internal.plan;

import static org.apache.flink.types.RowKind.DELETE;
import static org.apache.flink.types.RowKind.INSERT;
import static org.apache.flink.types.RowKind.UPDATE_AFTER;
import static org.apache.flink.types.RowKind.UPDATE_BEFORE;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.flink.internal.plan.FinalAnswerOperator.Supersedes;
import io.lake.flink.internal.sink.OperatorFactory;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.GeneratedRecordEqualiser;
import org.apache.flink.table.runtime.generated.RecordEqualiser;
import org.apache.flink.table.runtime.operators.sink.SinkUpsertMaterializer;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The two operators that take the place of Flink's materializer, on the rows of one key. */
class MaterializeOperatorTest {
  private static final RowType TYPE = RowType.of(new IntType(), new IntType());
  private static final RowDataSerializer ROWS = new RowDataSerializer(TYPE);

  @Test
  void anUpdateStaysAPair() throws Exception {
    try (Task task = new Task(materializer(StateTtlConfig.DISABLED))) {
      task.open();
      assertThat(task.feed(row(INSERT, 1), row(UPDATE_BEFORE, 1), row(UPDATE_AFTER, 2)))
          .containsExactly("+I 1", "-U 1", "+U 2");
    }
  }

  @Test
  void retractingTheNewestRowUpdatesTheKeyToTheOneBefore() throws Exception {
    try (Task task = new Task(materializer(StateTtlConfig.DISABLED))) {
      task.open();
      task.feed(row(INSERT, 1), row(INSERT, 2), row(INSERT, 3));
      assertThat(task.feed(row(DELETE, 1), row(DELETE, 9))).isEmpty();
      assertThat(task.feed(row(DELETE, 3))).containsExactly("-U 3", "+U 2");
      assertThat(task.feed(row(DELETE, 2), row(DELETE, 7))).containsExactly("-D 2", "-D 7");
    }
  }

  @Test
  void withAnOrderingFieldAnyRetractedRowMayBeTheStoredOne() throws Exception {
    try (Task task = new Task(materializer(StateTtlConfig.DISABLED, true, false))) {
      task.open();
      task.feed(row(INSERT, 5), row(INSERT, 4), row(UPDATE_AFTER, 3));
      assertThat(task.feed(row(UPDATE_BEFORE, 5))).containsExactly("-U 5", "+U 4", "+U 3");
    }
  }

  @Test
  void aSourcesDeleteNeedNotEqualItsRow() throws Exception {
    try (Task task = new Task(materializer(StateTtlConfig.DISABLED, false, true))) {
      task.open();
      assertThat(task.feed(row(INSERT, 1), row(DELETE, 9))).containsExactly("+I 1", "-D 9");
    }
  }

  @Test
  void theFinalAnswerKeepsASourcesUpdateAndDropsWhatWasTakenBack() throws Exception {
    try (Task task = new Task(finalAnswer(false))) {
      task.open();
      assertThat(
              task.feed(
                  row(UPDATE_BEFORE, 1),
                  row(UPDATE_AFTER, 2),
                  row(INSERT, 3),
                  row(UPDATE_AFTER, 4),
                  row(DELETE, 3)))
          .isEmpty();
      assertThat(task.end()).containsExactly("-U 1", "+U 2", "+I 4");
      assertThat(task.end()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void bothRestoreTheStateOfFlinksMaterializer(boolean expires) throws Exception {
    StateTtlConfig expiry =
        expires ? StateTtlConfig.newBuilder(Duration.ofHours(1)).build() : StateTtlConfig.DISABLED;
    OperatorSubtaskState saved;
    try (Task flinks =
        new Task(
            SimpleOperatorFactory.of(
                new SinkUpsertMaterializer(expiry, ROWS, new SameValue(), null, null)))) {
      flinks.open();
      flinks.feed(row(INSERT, 1), row(INSERT, 2));
      saved = flinks.snapshot(1, 1);
    }

    try (Task task = new Task(materializer(expiry))) {
      task.initializeState(saved);
      task.open();
      assertThat(task.feed(row(DELETE, 2))).containsExactly("-U 2", "+U 1");
    }
    try (Task task = new Task(finalAnswer(expires))) {
      task.initializeState(saved);
      task.open();
      task.setStateTtlProcessingTime(Duration.ofDays(1).toMillis());
      task.feed(row(DELETE, 2));
      assertThat(task.end()).containsExactly("+I 1");
    }
  }

  private static OperatorFactory<RowData, RowData> materializer(StateTtlConfig expiry) {
    return materializer(expiry, false, false);
  }

  private static OperatorFactory<RowData, RowData> materializer(
      StateTtlConfig expiry, boolean ranked, boolean inOrder) {
    Materializer.Settings settings =
        new Materializer.Settings(ROWS, expiry, new SameValue(), new int[0]);
    return new OperatorFactory<RowData, RowData>(
        MaterializeOperator.class,
        parameters -> new MaterializeOperator(parameters, settings, ranked, inOrder));
  }

  private static OperatorFactory<RowData, RowData> finalAnswer(boolean timestamped) {
    FinalAnswerOperator.Settings settings =
        new FinalAnswerOperator.Settings(TYPE, Supersedes.SAME_UPSERT_KEY, new int[0], timestamped);
    return new OperatorFactory<RowData, RowData>(
        FinalAnswerOperator.class, parameters -> new FinalAnswerOperator(parameters, settings));
  }

  private static RowData row(RowKind kind, int value) {
    return GenericRowData.ofKind(kind, 0, value);
  }

  private static final class SameValue extends GeneratedRecordEqualiser {
    private static final long serialVersionUID = 1L;

    SameValue() {
      super("", "", new Object[0]);
    }

    @Override
    public RecordEqualiser newInstance(ClassLoader loader) {
      return (one, other) ->
          one.getRowKind() == other.getRowKind() && one.getInt(1) == other.getInt(1);
    }
  }

  @SuppressWarnings("try") // Flink's harness throws any exception from close().
  private static final class Task
      extends KeyedOneInputStreamOperatorTestHarness<Integer, RowData, RowData> {
    Task(StreamOperatorFactory<RowData> operator) throws Exception {
      super(operator, row -> row.getInt(0), Types.INT, 1, 1, 0);
      setup(ROWS);
    }

    List<String> feed(RowData... changes) throws Exception {
      for (RowData change : changes) {
        processElement(change, 0);
      }
      List<String> emitted =
          extractOutputValues().stream()
              .map(row -> row.getRowKind().shortString() + " " + row.getInt(1))
              .toList();
      getOutput().clear();
      return emitted;
    }

    List<String> end() throws Exception {
      endInput();
      return feed();
    }
  }
}
