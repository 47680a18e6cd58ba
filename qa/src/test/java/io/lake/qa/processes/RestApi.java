package io.lake.qa.processes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What tests ask of a JobManager. While none answers, questions get empty answers. */
public final class RestApi {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Where on 127.0.0.1 the JobManager listens now. */
  public interface Port {
    int get() throws IOException;
  }

  private final HttpClient client =
      HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
  private final Port port;

  public RestApi(Port port) {
    this.port = port;
  }

  public JsonNode get(String path) {
    try {
      return JSON.readTree(send(request(path).timeout(Duration.ofSeconds(20))).body());
    } catch (IOException notListening) {
      return MissingNode.getInstance();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  public void put(String path, JsonNode body) throws IOException, InterruptedException {
    HttpResponse<String> response =
        send(request(path).PUT(HttpRequest.BodyPublishers.ofString(body.toString())));
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
  }

  /** Each with its {@code jid}, {@code name} and {@code state}. */
  public JsonNode jobs() {
    return get("/jobs/overview").path("jobs");
  }

  /** The id of a cluster's only job. */
  public Optional<String> onlyJob() {
    return Optional.ofNullable(jobs().at("/0/jid").textValue());
  }

  /** The stack traces of a job's failures under the present leader. */
  public List<String> failures(String job) {
    return get("/jobs/" + job + "/exceptions").findValuesAsText("stacktrace");
  }

  /** The TaskManagers that run tasks. */
  public Set<String> busyTaskManagers() {
    Set<String> busy = new HashSet<>();
    for (JsonNode manager : get("/taskmanagers").path("taskmanagers")) {
      if (manager.path("freeSlots").asInt() < manager.path("slotsNumber").asInt()) {
        busy.add(manager.path("id").asText());
      }
    }
    return busy;
  }

  /** Stops the job with a savepoint that any state backend can read; empty if it could not. */
  public Optional<String> stopWithSavepoint(Path directory)
      throws IOException, InterruptedException {
    String job = "/jobs/" + ask(request("/jobs")).at("/jobs/0/id").asText();
    String body =
        JSON.writeValueAsString(
            Map.of("targetDirectory", directory.toUri().toString(), "formatType", "CANONICAL"));
    JsonNode trigger = ask(request(job + "/stop").POST(HttpRequest.BodyPublishers.ofString(body)));
    while (true) {
      JsonNode status = ask(request(job + "/savepoints/" + trigger.path("request-id").asText()));
      if (!status.at("/status/id").asText().equals("IN_PROGRESS")) {
        return Optional.ofNullable(status.at("/operation/location").textValue());
      }
      Thread.sleep(50);
    }
  }

  private HttpRequest.Builder request(String path) throws IOException {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port.get() + path))
        .timeout(Duration.ofMinutes(5));
  }

  private JsonNode ask(HttpRequest.Builder request) throws IOException, InterruptedException {
    return JSON.readTree(send(request).body());
  }

  private HttpResponse<String> send(HttpRequest.Builder request)
      throws IOException, InterruptedException {
    return client.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
