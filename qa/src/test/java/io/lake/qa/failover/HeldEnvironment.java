package io.lake.qa.failover;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.graph.StreamGraph;

/** Gives each job, a SQL statement's too, an unrelated branch that ends once a file exists. */
final class HeldEnvironment extends StreamExecutionEnvironment {
  private final Path gate;

  HeldEnvironment(Configuration settings, Path gate) {
    super(settings);
    this.gate = gate;
  }

  /** Submits what has been attached. */
  void submit() throws Exception {
    executeAsync(generateStreamGraph(getTransformations()));
  }

  @Override
  public StreamGraph generateStreamGraph(List<Transformation<?>> transformations) {
    List<Transformation<?>> all = new ArrayList<>(transformations);
    String file = gate.toString();
    all.add(
        fromSequence(0, 0)
            .setParallelism(1)
            .slotSharingGroup("gate")
            .map(value -> passOnceExists(value, file), Types.LONG)
            .setParallelism(1)
            .sinkTo(new DiscardingSink<>())
            .setParallelism(1)
            .getTransformation());
    return super.generateStreamGraph(all);
  }

  private static long passOnceExists(long value, String file) throws InterruptedException {
    while (!Files.exists(Path.of(file))) {
      Thread.sleep(50);
    }
    return value;
  }
}
