package io.lake.flink.internal.plan;

import static java.util.Objects.requireNonNullElse;

import io.lake.flink.internal.reflect.FlinkInternals;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedMultiInput;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.transformations.TwoInputTransformation;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Flink's join of a change stream with a bounded input, made to read all of the bounded one first.
 * Otherwise a delete that arrives before its partner emits nothing, and the row that an earlier job
 * wrote stays. In this order the join also takes back no row of its own.
 */
final class OrderedJoin extends SimpleOperatorFactory<RowData> {
  private static final long serialVersionUID = 1L;

  static final int NONE = -1;

  /** Those with mini-batches or asynchronous state choose an order of their own. */
  private static final List<String> OPERATORS =
      List.of("StreamingJoinOperator", "StreamingSemiAntiJoinOperator");

  private final int changes;
  private final RowType type;

  private OrderedJoin(StreamOperator<RowData> join, int changes, RowType type) {
    super(join);
    this.changes = changes;
    this.type = type;
  }

  /** Which input of a step has the changes, 0 or 1, if the step is such a join. */
  static int changingInput(Transformation<?> step) {
    if (!(step instanceof TwoInputTransformation<?, ?, ?> join
        && join.getOperatorFactory() instanceof SimpleOperatorFactory<?> factory
        && OPERATORS.contains(factory.getOperator().getClass().getSimpleName()))) {
      return NONE;
    }
    for (int input = 0; input < 2; input++) {
      Upstream other = Upstream.of(step.getInputs().get(1 - input));
      if (Upstream.drives(step, input)
          && other.isBounded()
          && !other.readsChanges()
          && Upstream.of(step.getInputs().get(input)).readsChanges()) {
        return input;
      }
    }
    return NONE;
  }

  /** Does nothing to any other step. */
  @SuppressWarnings("unchecked") // A join gives rows.
  static void install(Transformation<?> step) {
    int changes = changingInput(step);
    if (changes == NONE) {
      return;
    }
    TwoInputTransformation<?, ?, RowData> join = (TwoInputTransformation<?, ?, RowData>) step;
    OrderedJoin factory =
        new OrderedJoin(
            join.getOperator(),
            changes,
            ColumnOrigins.typeOf(step.getInputs().get(changes)).orElseThrow());
    FlinkInternals.replaceFactory(step, join.getOperatorFactory(), factory);
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
  public <T extends StreamOperator<RowData>> T createStreamOperator(
      StreamOperatorParameters<RowData> parameters) {
    TwoInputStreamOperator<RowData, RowData, RowData> join = super.createStreamOperator(parameters);
    Gate gate = new Gate(join);
    return (T)
        Proxy.newProxyInstance(
            join.getClass().getClassLoader(),
            new Class<?>[] {TwoInputStreamOperator.class, BoundedMultiInput.class},
            (proxy, method, arguments) -> gate.call(method, arguments));
  }

  /** Keeps the changes in the join's keyed state until the other input ends. */
  private final class Gate {
    private final TwoInputStreamOperator<RowData, RowData, RowData> join;
    private final String takesChanges = "processElement" + (changes + 1);
    private final RowDataSerializer serializer = new RowDataSerializer(type);
    private final ListStateDescriptor<RowData> waiting =
        new ListStateDescriptor<>("lake-waiting-changes-v1", serializer);

    /** Needs no state, as Flink ends an input once more after a restore. */
    private boolean otherEnded;

    Gate(TwoInputStreamOperator<RowData, RowData, RowData> join) {
      this.join = join;
    }

    @Nullable Object call(Method method, Object[] arguments) throws Throwable {
      if (method.getDeclaringClass() == BoundedMultiInput.class) {
        if ((Integer) arguments[0] != changes + 1) {
          release();
        }
        return null;
      }
      if (!otherEnded && method.getName().equals(takesChanges)) {
        RowData change = (RowData) ((StreamRecord<?>) arguments[0]).getValue();
        ((AbstractStreamOperator<?>) join)
            .getKeyedStateBackend()
            .getPartitionedState(VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, waiting)
            .add(serializer.copy(change));
        return null;
      }
      return InterceptedOperator.forward(join, method, arguments);
    }

    private void release() throws Exception {
      otherEnded = true;
      ((AbstractStreamOperator<?>) join)
          .getKeyedStateBackend()
          .applyToAllKeys(
              VoidNamespace.INSTANCE,
              VoidNamespaceSerializer.INSTANCE,
              waiting,
              (key, state) -> {
                for (RowData change : requireNonNullElse(state.get(), List.<RowData>of())) {
                  if (changes == 0) {
                    join.processElement1(new StreamRecord<>(change));
                  } else {
                    join.processElement2(new StreamRecord<>(change));
                  }
                }
                state.clear();
              });
    }
  }
}
