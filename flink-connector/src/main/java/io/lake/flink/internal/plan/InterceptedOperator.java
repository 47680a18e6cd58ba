package io.lake.flink.internal.plan;

import io.lake.flink.internal.reflect.FlinkInternals;
import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.api.transformations.OneInputTransformation;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Wraps one of Flink's operators to intercept its input. The operator keeps its state and its place
 * in the job. The wrapper is a proxy, since the operator's class is not in every version of Flink.
 */
final class InterceptedOperator extends SimpleOperatorFactory<RowData> {
  private static final long serialVersionUID = 1L;

  /** Takes the operator's input. */
  interface Gate {
    void accept(StreamRecord<RowData> element) throws Exception;

    /** Called ahead of each barrier and at the end of input. */
    default void flush() throws Exception {}
  }

  /** Is sent to the cluster, with all that it captures. */
  interface Gates extends Serializable {
    Gate before(
        OneInputStreamOperator<RowData, RowData> operator, Output<StreamRecord<RowData>> output);
  }

  private final Gates gates;

  private InterceptedOperator(StreamOperator<RowData> operator, Gates gates) {
    super(operator);
    this.gates = gates;
  }

  static void install(OneInputTransformation<RowData, RowData> step, Gates gates) {
    FlinkInternals.replaceFactory(
        step, step.getOperatorFactory(), new InterceptedOperator(step.getOperator(), gates));
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
  public <T extends StreamOperator<RowData>> T createStreamOperator(
      StreamOperatorParameters<RowData> parameters) {
    OneInputStreamOperator<RowData, RowData> operator = super.createStreamOperator(parameters);
    Gate gate = gates.before(operator, parameters.getOutput());
    return (T)
        Proxy.newProxyInstance(
            operator.getClass().getClassLoader(),
            new Class<?>[] {OneInputStreamOperator.class},
            (proxy, method, arguments) -> call(operator, gate, method, arguments));
  }

  @SuppressWarnings("unchecked") // The operator takes rows.
  private static @Nullable Object call(
      Object operator, Gate gate, Method method, Object[] arguments) throws Throwable {
    String name = method.getName();
    if (name.equals("processElement")) {
      gate.accept((StreamRecord<RowData>) arguments[0]);
      return null;
    }
    if (name.equals("prepareSnapshotPreBarrier") || name.equals("finish")) {
      gate.flush();
    }
    return forward(operator, method, arguments);
  }

  /** Makes a proxy's call on its operator. */
  static @Nullable Object forward(Object operator, Method method, Object[] arguments)
      throws Throwable {
    try {
      return method.invoke(operator, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }
}
