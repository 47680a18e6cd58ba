package io.lake.flink.internal.plan;

import static io.lake.flink.internal.reflect.FlinkInternals.classOf;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.lake.flink.internal.reflect.FlinkInternals;
import io.lake.flink.internal.sink.InputColumns;
import io.lake.flink.internal.sink.SinkSettings;
import java.io.Serializable;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.GeneratedRecordEqualiser;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The step that Flink puts before a sink when an updating query's key is not the table's. Its
 * classes are internal and differ between versions, so they are known by name.
 */
record Materializer(DataStream<RowData> rows, OneInputTransformation<RowData, RowData> step) {
  /**
   * @param equaliser compares the upsert keys, or whole rows if there is no such key
   */
  record Settings(
      RowDataSerializer serializer,
      StateTtlConfig expiry,
      GeneratedRecordEqualiser equaliser,
      int[] upsertKey)
      implements Serializable {}

  /** The materializer that these rows come from, if any. */
  static Optional<Materializer> before(DataStream<RowData> rows) {
    Transformation<?> last = rows.getTransformation();
    if (classOf(last).equals("StreamRecordTimestampInserter")) {
      last = last.getInputs().get(0);
    }
    return classOf(last).contains("Materializer")
        ? Optional.of(new Materializer(rows, ofRows(last)))
        : Optional.empty();
  }

  /** The others have state of other forms, and run only for a user who asks for them. */
  boolean isTheDefault() {
    return classOf(step).equals("SinkUpsertMaterializer");
  }

  /** The rows that it takes, before their shuffle. */
  DataStream<RowData> input() {
    Transformation<RowData> input = ofInput(step);
    return new DataStream<>(
        rows.getExecutionEnvironment(),
        input instanceof PartitionTransformation ? ofInput(input) : input);
  }

  void passUnseenRetractions() {
    InterceptedOperator.install(step, UnseenRetractions::new);
  }

  /** Uses the step that checks the primary key for nulls, which is the last before the shuffle. */
  void keepRowsOfBadKeyChanges(InputColumns columns, SinkSettings sink) {
    Stream.<Transformation<?>>iterate(
            step, at -> at.getInputs().size() == 1, at -> at.getInputs().get(0))
        .filter(at -> classOf(at).equals("ConstraintEnforcer"))
        .findFirst()
        .ifPresent(
            enforcer ->
                InterceptedOperator.install(
                    ofRows(enforcer), (next, output) -> new BadKeyChanges(next, columns, sink)));
  }

  Settings settings() {
    int[] upsertKey = requireNonNullElse(field("inputUpsertKey", int[].class), new int[0]);
    String equaliser =
        upsertKey.length > 0 ? "generatedUpsertKeyEqualiser" : "generatedRecordEqualiser";
    return new Settings(
        requireNonNull(field("serializer", RowDataSerializer.class)),
        requireNonNull(field("ttlConfig", StateTtlConfig.class)),
        requireNonNull(field(equaliser, GeneratedRecordEqualiser.class)),
        upsertKey);
  }

  /**
   * The same job with another operator here. The graph keeps its shape, from which Flink derives
   * the ids of operators that have no uid.
   */
  DataStream<RowData> replaceWith(StreamOperatorFactory<RowData> operator) {
    OneInputTransformation<RowData, RowData> result = copy(step, ofInput(step), operator);
    result.setStateKeySelector(step.getStateKeySelector());
    result.setStateKeyType(step.getStateKeyType());
    if (!rows.getTransformation().equals(step)) {
      OneInputTransformation<RowData, RowData> inserter = ofRows(rows.getTransformation());
      result = copy(inserter, result, inserter.getOperatorFactory());
    }
    return new DataStream<>(rows.getExecutionEnvironment(), result);
  }

  private <T> @Nullable T field(String name, Class<T> type) {
    return FlinkInternals.get(step.getOperator(), name, type);
  }

  private static OneInputTransformation<RowData, RowData> copy(
      OneInputTransformation<RowData, RowData> original,
      Transformation<RowData> input,
      StreamOperatorFactory<RowData> operator) {
    OneInputTransformation<RowData, RowData> copy =
        new OneInputTransformation<>(
            input,
            original.getName(),
            operator,
            original.getOutputType(),
            original.getParallelism(),
            original.isParallelismConfigured());
    copy.setDescription(Upstream.description(original));
    if (original.getUid() != null) {
      copy.setUid(original.getUid());
    }
    return copy;
  }

  @SuppressWarnings("unchecked") // Flink's steps before a sink take rows and give rows.
  private static OneInputTransformation<RowData, RowData> ofRows(Transformation<?> step) {
    return (OneInputTransformation<RowData, RowData>) step;
  }

  @SuppressWarnings("unchecked") // The step's type says what it takes.
  private static Transformation<RowData> ofInput(Transformation<?> step) {
    return (Transformation<RowData>) step.getInputs().get(0);
  }
}
