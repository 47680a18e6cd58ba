package io.lake.flink.internal.plan;

import io.lake.flink.internal.reflect.FlinkInternals;
import io.lake.flink.internal.types.Columns;
import io.lake.table.spi.table.TableDefinition;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.runtime.plugable.SerializationDelegate;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.streaming.api.transformations.SideOutputTransformation;
import org.apache.flink.streaming.api.transformations.SourceTransformationWrapper;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.streaming.runtime.partitioner.CustomPartitionerWrapper;
import org.apache.flink.streaming.runtime.partitioner.ForwardPartitioner;
import org.apache.flink.streaming.runtime.partitioner.RescalePartitioner;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.MathUtils;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the changes to a key in their order on the way to the sink. Where the parallelism changes
 * and the job names no partitioning, Flink deals rows out in turn, to tasks that race each other.
 *
 * <p>Such an edge is partitioned by the key if its rows have that already. Otherwise each task
 * sends all its rows to one task, and the steps that follow are no wider than that. No step is
 * added and no chain changes, so operators keep the ids that savepoints know them by.
 */
public final class KeyOrder {
  private static final String BY_KEY = "Lake: by columns ";

  /** Steps whose result does not keep the order of their input. */
  private static final Pattern OWN_ORDER =
      Pattern.compile("\\w*Aggregate|Sort|HashJoin|NestedLoopJoin|SortMergeJoin|MultipleInput");

  private final int defaultParallelism;
  private final boolean hasOrderingField;

  // Steps go by their ids, since their hash codes change with their parallelism.
  private final Set<Integer> visited = new HashSet<>();

  /** The steps whose parallelism was lowered, with what it had been. */
  private final Map<Integer, Integer> narrowed = new HashMap<>();

  private KeyOrder(int defaultParallelism, boolean hasOrderingField) {
    this.defaultParallelism = defaultParallelism;
    this.hasOrderingField = hasOrderingField;
  }

  /** The same rows, for an operator of the result's parallelism. */
  public static DataStream<RowData> keep(
      DataStream<RowData> rows, RowType type, TableDefinition table) {
    if (table.isAppendOnly()) {
      return rows;
    }
    KeyOrder order =
        new KeyOrder(
            rows.getExecutionEnvironment().getParallelism(), table.orderingField() != null);
    int[] key = table.keyFields().stream().mapToInt(type::getFieldIndex).toArray();
    Transformation<RowData> last = rows.getTransformation();
    order.visit(last, key);
    Transformation<RowData> routed = order.route(last, order.width(last), key, type, false);
    return routed.equals(last) ? rows : new DataStream<>(rows.getExecutionEnvironment(), routed);
  }

  /**
   * Mends the edges before a step, earliest first.
   *
   * @param key the step's columns that are known to be in the table's key
   */
  private void visit(Transformation<?> step, int[] key) {
    if (!visited.add(step.getId()) || Upstream.is(step, OWN_ORDER)) {
      return;
    }
    int[] inputKey =
        IntStream.of(ColumnOrigins.before(step, key))
            .filter(at -> at != ColumnOrigins.UNKNOWN)
            .toArray();
    step.getInputs().forEach(input -> visit(input, inputKey));
    if (step instanceof PhysicalTransformation<?> operator && step.getInputs().size() == 1) {
      mend(operator, step.getInputs().get(0), inputKey);
    }
  }

  private void mend(PhysicalTransformation<?> step, Transformation<?> input, int[] key) {
    Transformation<?> producer = producer(input);
    boolean wasForward = narrowed.getOrDefault(producer.getId(), 0) == width(step);
    boolean widens = producer instanceof PhysicalTransformation && width(producer) < width(step);
    if (widens && (key.length == 0 || wasForward)) {
      // With an ordering field only ties race, which is not worth the tasks that a user asked for.
      if (wasForward || !hasOrderingField || !step.isParallelismConfigured()) {
        // Tasks that were left with no rows would hold watermarks back.
        narrowed.put(step.getId(), width(step));
        step.setParallelism(width(producer), true);
        if (!wasForward) {
          step.setChainingStrategy(ChainingStrategy.HEAD);
        }
      }
      return;
    }
    if (!wasForward && narrowed.containsKey(producer.getId())) {
      // It may now be as wide as this step, which Flink would then chain to it.
      step.setChainingStrategy(ChainingStrategy.HEAD);
    }
    Transformation<?> routed =
        route(input, width(step), key, ColumnOrigins.typeOf(input).orElse(null), false);
    if (!routed.equals(input)) {
      FlinkInternals.set(step, "input", routed);
    }
  }

  /** An input, with a partitioning that keeps its order for so many tasks. */
  @SuppressWarnings("unchecked") // A union and a partitioning have the type of their inputs.
  private <T> Transformation<T> route(
      Transformation<T> input, int tasks, int[] key, @Nullable RowType type, boolean inUnion) {
    if (input instanceof UnionTransformation) {
      return new UnionTransformation<>(
          input.getInputs().stream()
              .map(branch -> route((Transformation<T>) branch, tasks, key, type, true))
              .toList());
    }
    String name = BY_KEY + Arrays.toString(key);
    if (input instanceof PartitionTransformation) {
      boolean forAnotherTable = input.getName().startsWith(BY_KEY) && !input.getName().equals(name);
      return forAnotherTable ? toOneTask((Transformation<T>) input.getInputs().get(0)) : input;
    }
    Transformation<?> producer = producer(input);
    if (!(producer instanceof PhysicalTransformation)) {
      return input;
    }
    if (tasks == 1 || tasks == width(producer)) {
      // The batch scheduler may yet give the branches of a union other widths.
      return inUnion ? toOneTask(input) : input;
    }
    if (key.length == 0 || type == null) {
      return toOneTask(input);
    }
    ByKey hash = new ByKey(type, key);
    StreamPartitioner<RowData> partitioner = new CustomPartitionerWrapper<>(hash, hash);
    partitioner.disableUnalignedCheckpoints();
    Transformation<T> keyed =
        new PartitionTransformation<>(input, (StreamPartitioner<T>) partitioner);
    keyed.setName(name);
    return keyed;
  }

  private static <T> Transformation<T> toOneTask(Transformation<T> input) {
    return new PartitionTransformation<>(input, new FirstChannel<>());
  }

  /** Looks through what is no operator and leaves each row in its task. */
  private static Transformation<?> producer(Transformation<?> input) {
    boolean forward =
        input instanceof PartitionTransformation<?> edge
            && edge.getPartitioner().getClass() == ForwardPartitioner.class;
    return forward
            || input instanceof SideOutputTransformation
            || input instanceof SourceTransformationWrapper
        ? producer(input.getInputs().get(0))
        : input;
  }

  private int width(Transformation<?> step) {
    return step.getParallelism() > 0 ? step.getParallelism() : defaultParallelism;
  }

  /** Each task is wired to its share of the next tasks, and uses the first. */
  private static final class FirstChannel<T> extends RescalePartitioner<T> {
    private static final long serialVersionUID = 1L;

    @Override
    public int selectChannel(SerializationDelegate<StreamRecord<T>> record) {
      return 0;
    }
  }

  private static final class ByKey implements KeySelector<RowData, Integer>, Partitioner<Integer> {
    private static final long serialVersionUID = 1L;

    private final RowData.FieldGetter[] columns;

    ByKey(RowType type, int[] key) {
      columns = Columns.getters(type, IntStream.of(key));
    }

    @Override
    public Integer getKey(RowData row) {
      Object[] values = new Object[columns.length];
      Arrays.setAll(values, at -> columns[at].getFieldOrNull(row));
      return Arrays.deepHashCode(values);
    }

    @Override
    public int partition(Integer hash, int tasks) {
      return MathUtils.murmurHash(hash) % tasks;
    }
  }
}
