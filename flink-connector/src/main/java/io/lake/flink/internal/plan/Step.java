package io.lake.flink.internal.plan;

import java.io.Serializable;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;

/** An operator that is set up in the one way that Flink 1.20 and Flink 2 both allow. */
abstract class Step<T> extends AbstractStreamOperator<T> implements OneInputStreamOperator<T, T> {
  private static final long serialVersionUID = 1L;

  Step(StreamOperatorParameters<T> parameters) {
    processingTimeService = parameters.getProcessingTimeService();
    setup(parameters.getContainingTask(), parameters.getStreamConfig(), parameters.getOutput());
  }

  interface Maker<T> extends Serializable {
    Step<T> make(StreamOperatorParameters<T> parameters);
  }

  static final class Factory<T> extends AbstractStreamOperatorFactory<T>
      implements OneInputStreamOperatorFactory<T, T> {
    private static final long serialVersionUID = 1L;

    private final Class<? extends Step<T>> type;
    private final Maker<T> maker;

    Factory(Class<? extends Step<T>> type, Maker<T> maker) {
      this.type = type;
      this.maker = maker;
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
    public <O extends StreamOperator<T>> O createStreamOperator(
        StreamOperatorParameters<T> parameters) {
      return (O) maker.make(parameters);
    }

    @Override
    public Class<? extends Step<T>> getStreamOperatorClass(ClassLoader classLoader) {
      return type;
    }
  }
}
