package io.lake.flink.internal.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.lake.LakeException;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.util.Optional;
import org.apache.flink.FlinkVersion;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.GeneratedRecordEqualiser;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The step that Flink puts before a sink when an updating query's key is not the table's. Its
 * classes are internal and differ between versions, so they are known by name.
 */
final class Materializer {
  /**
   * @param equaliser compares the upsert keys, or whole rows if there is no such key
   */
  record Settings(
      RowDataSerializer serializer,
      StateTtlConfig expiry,
      GeneratedRecordEqualiser equaliser,
      int[] upsertKey)
      implements Serializable {}

  private final DataStream<RowData> rows;
  private final OneInputTransformation<RowData, RowData> step;

  private Materializer(DataStream<RowData> rows, OneInputTransformation<RowData, RowData> step) {
    this.rows = rows;
    this.step = step;
  }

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
    Object operator = step.getOperator();
    try {
      Field field = operator.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return type.cast(field.get(operator));
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new LakeException(
          "Lake does not know the SinkMaterializer of Flink "
              + FlinkVersion.current()
              + ", which this query needs. Use a Flink that Lake supports, or give the query the table's primary key.",
          e);
    }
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

  private static String classOf(Transformation<?> step) {
    return step instanceof OneInputTransformation<?, ?> one
            && one.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
        ? factory.getOperator().getClass().getSimpleName()
        : "";
  }

  @SuppressWarnings("unchecked") // Flink's steps before a sink take rows and give rows.
  private static OneInputTransformation<RowData, RowData> ofRows(Transformation<?> step) {
    return (OneInputTransformation<RowData, RowData>) step;
  }

  @SuppressWarnings("unchecked") // The step's type says what it takes.
  private static Transformation<RowData> ofInput(OneInputTransformation<RowData, ?> step) {
    return (Transformation<RowData>) step.getInputs().get(0);
  }
}
