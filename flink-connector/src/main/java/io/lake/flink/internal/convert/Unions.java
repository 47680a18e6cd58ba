package io.lake.flink.internal.convert;

import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.UnionTransformation;

/** Takes a union apart, so that each branch can be converted at its own parallelism. */
public final class Unions {
  private Unions() {}

  /** The streams that a union is made of; any other stream is its own only branch. */
  public static <T> List<DataStream<T>> branches(DataStream<T> stream) {
    return leaves(stream.getTransformation())
        .map(leaf -> new DataStream<>(stream.getExecutionEnvironment(), leaf))
        .toList();
  }

  @SuppressWarnings("unchecked") // A union has the type of its inputs.
  private static <T> Stream<Transformation<T>> leaves(Transformation<T> step) {
    return step instanceof UnionTransformation
        ? step.getInputs().stream().flatMap(input -> leaves((Transformation<T>) input))
        : Stream.of(step);
  }
}
