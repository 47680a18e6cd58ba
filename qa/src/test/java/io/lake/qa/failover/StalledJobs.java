package io.lake.qa.failover;

import io.lake.flink.LakeSink;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.operators.ResourceSpec;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;

/**
 * Batch jobs that stall after their writers, because a later step of the sink asks for more cores
 * than the cluster has. They go on when a {@link #LARGE_TASK_MANAGER} joins.
 */
public final class StalledJobs {
  static final Map<String, Object> LARGE_TASK_MANAGER = Map.of("taskmanager.cpu.cores", 1000);

  private static final Balances STORED = new Balances(0, 1000, 100);
  private static final Balances WRITTEN = new Balances(500, 1500, 110);

  enum Write {
    APPEND,
    FIRST_LOAD,
    COPY_ON_WRITE_UPSERT,
    MERGE_ON_READ_UPSERT
  }

  /** A write, and the operator that it stalls before. */
  record Job(Write write, String step) {
    String name() {
      return write.name().toLowerCase(Locale.ROOT) + "_before_" + step;
    }

    List<Map<String, Object>> before() {
      return isUpsert() ? STORED.rows() : List.of();
    }

    List<Map<String, Object>> after() {
      Balances untouched = new Balances(0, isUpsert() ? WRITTEN.first() : 0, STORED.n());
      return Stream.concat(untouched.rows().stream(), WRITTEN.rows().stream()).toList();
    }

    /** A commit of base files is published only once the compactors have made them. */
    boolean stallsBeforePublishing() {
      return step.equals("committer")
          || write == Write.FIRST_LOAD
          || write == Write.COPY_ON_WRITE_UPSERT;
    }

    private boolean isUpsert() {
      return write == Write.COPY_ON_WRITE_UPSERT || write == Write.MERGE_ON_READ_UPSERT;
    }

    private LakeSink sink(Balances rows, StreamExecutionEnvironment env, Path directory) {
      LakeSink sink = rows.sink(env, directory.resolve(name()));
      return switch (write) {
        case APPEND -> sink;
        case FIRST_LOAD, MERGE_ON_READ_UPSERT -> sink.key("id");
        case COPY_ON_WRITE_UPSERT -> sink.key("id").option("table.type", "copy-on-write");
      };
    }
  }

  private StalledJobs() {}

  static List<Job> all() {
    return Stream.of(Write.values())
        .flatMap(write -> Stream.of(new Job(write, "committer"), new Job(write, "compactor")))
        .toList();
  }

  /** Takes the tables' directory. One job first loads the tables of the upserts. */
  public static void main(String[] args) throws Exception {
    Path directory = Path.of(args[0]);
    StreamExecutionEnvironment load = StreamExecutionEnvironment.getExecutionEnvironment();
    all().stream().filter(Job::isUpsert).forEach(job -> job.sink(STORED, load, directory).attach());
    load.executeAsync("load").getJobExecutionResult().get();

    for (Job job : all()) {
      StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
      env.setRuntimeMode(RuntimeExecutionMode.BATCH);
      job.sink(WRITTEN, env, directory).attach();
      StreamGraph graph = env.getStreamGraph();
      graph.setJobName(job.name());
      // Flink takes demands from all of a job's operators or from none.
      for (StreamNode operator : graph.getStreamNodes()) {
        double cores = operator.getOperatorName().endsWith(": " + job.step()) ? 2 : 0.01;
        ResourceSpec demand = ResourceSpec.newBuilder(cores, 1).setManagedMemoryMB(4).build();
        operator.setResources(demand, demand);
      }
      env.executeAsync(graph);
    }
  }
}
