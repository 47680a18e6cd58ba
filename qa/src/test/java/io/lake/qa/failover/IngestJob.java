package io.lake.qa.failover;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lake.qa.Await;
import io.lake.qa.Project;
import io.lake.qa.processes.HaCluster;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A continuous {@code ingest} from {@code lake-job.jar}, as an operator sees it through REST. */
final class IngestJob {
  /** The adaptive scheduler, with no waits before it rescales. */
  static final Map<String, Object> SETTINGS =
      Map.of(
          "jobmanager.scheduler", "adaptive",
          "jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling", "0s",
          "jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout", "1s",
          "taskmanager.slot.timeout", "5min",
          "metrics.fetcher.update-interval", "100ms",
          "restart-strategy.fixed-delay.attempts", 10);

  private final HaCluster cluster;
  private final String path;

  /** Submits the job. The source must hold a file already. */
  IngestJob(HaCluster cluster, Path source, Path table, String... flags) throws Exception {
    this.cluster = cluster;
    List<Object> command = new ArrayList<>();
    command.add(Project.ROOT.resolve("cli/target/lake-job.jar"));
    command.addAll(List.of("ingest", "--source", source, "--table", table));
    command.addAll(List.of("--continuous", "--commit-interval", "500ms"));
    command.addAll(List.of(flags));
    cluster.run(command);
    path = "/jobs/" + Await.value("the job", cluster.rest()::onlyJob);
  }

  /** Asks for another parallelism of every parallel step, and waits until the writers have it. */
  void rescale(int parallelism) throws Exception {
    cluster.await("the writers to run", () -> runningWriters() > 0);
    JsonNode requirements = cluster.rest().get(path + "/resource-requirements");
    for (JsonNode bounds : requirements.findValues("parallelism")) {
      if (bounds.path("upperBound").asInt() > 1) {
        ((ObjectNode) bounds).put("upperBound", parallelism);
      }
    }
    cluster.rest().put(path + "/resource-requirements", requirements);
    cluster.await(parallelism + " writers", () -> runningWriters() == parallelism);
  }

  /** A metric of the coordinator, such as {@code lake.activeInstants}. */
  long metric(String name) throws Exception {
    return Await.value("the metric " + name, () -> readMetric(name));
  }

  private Optional<Long> readMetric(String name) {
    String metrics = path + "/vertices/" + writers().path("id").asText() + "/jm-operator-metrics";
    return cluster.rest().get(metrics).findValuesAsText("id").stream()
        .filter(id -> id.endsWith("." + name))
        .map(
            id ->
                cluster
                    .rest()
                    .get(metrics + "?get=" + URLEncoder.encode(id, StandardCharsets.UTF_8)))
        .flatMap(answer -> answer.findValuesAsText("value").stream())
        .map(Long::valueOf)
        .findAny();
  }

  private int runningWriters() {
    return writers().at("/tasks/RUNNING").asInt();
  }

  private JsonNode writers() {
    for (JsonNode vertex : cluster.rest().get(path).path("vertices")) {
      if (vertex.path("name").asText().contains(": writer")) {
        return vertex;
      }
    }
    return MissingNode.getInstance();
  }
}
