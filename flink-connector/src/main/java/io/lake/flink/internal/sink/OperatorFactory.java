package io.lake.flink.internal.sink;

import java.io.Serializable;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;

/** Makes an operator from its parameters. */
public class OperatorFactory<I, O> extends AbstractStreamOperatorFactory<O>
    implements OneInputStreamOperatorFactory<I, O> {
  private static final long serialVersionUID = 1L;

  /** Is sent to the cluster, with all that it captures. */
  public interface Constructor<I, O> extends Serializable {
    OneInputStreamOperator<I, O> create(StreamOperatorParameters<O> parameters);
  }

  private final Class<? extends OneInputStreamOperator<I, O>> type;
  private final Constructor<I, O> constructor;

  public OperatorFactory(
      Class<? extends OneInputStreamOperator<I, O>> type, Constructor<I, O> constructor) {
    this.type = type;
    this.constructor = constructor;
    setChainingStrategy(ChainingStrategy.ALWAYS);
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
  public <T extends StreamOperator<O>> T createStreamOperator(
      StreamOperatorParameters<O> parameters) {
    return (T) constructor.create(parameters);
  }

  @Override
  public Class<? extends OneInputStreamOperator<I, O>> getStreamOperatorClass(
      ClassLoader classLoader) {
    return type;
  }
}
