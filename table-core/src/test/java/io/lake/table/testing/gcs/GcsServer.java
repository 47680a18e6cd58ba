package io.lake.table.testing.gcs;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.testing.gcs.GcsApi.Reply;
import io.lake.table.testing.gcs.GcsApi.Request;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;

/** Google Cloud Storage on loopback, with one bucket, for the real connector to talk to. */
public final class GcsServer implements AutoCloseable {
  public static final String BUCKET = "lake-test";

  /** What a client gets for a key file of this server. */
  public static final String TOKEN = "loopback-token";

  /**
   * An error to answer with.
   *
   * @param afterEffect whether the request is carried out all the same, as when a reply is lost
   */
  public record Fault(int status, boolean afterEffect) {}

  private final HttpServer server;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "gcs-server");
            thread.setDaemon(true);
            return thread;
          });
  private final GcsApi api;
  private final AtomicInteger requests = new AtomicInteger();
  private final Set<String> authorizations = ConcurrentHashMap.newKeySet();
  private volatile Function<String, Fault> faults = request -> null;

  public GcsServer() throws IOException {
    // Without it, every reply waits 40 ms for a delayed acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
    api = new GcsApi(url());
    server.createContext("/", this::serve);
    server.setExecutor(threads);
    server.start();
  }

  /** Options that send the connector here and nowhere else, with no credentials. */
  public Map<String, String> options() {
    return Map.of(
        "hadoop.fs.gs.auth.type", "UNAUTHENTICATED",
        "hadoop.fs.gs.project.id", "lake-test",
        "hadoop.fs.gs.storage.root.url", url(),
        "hadoop.fs.gs.client.type", "HTTP_API_CLIENT",
        "hadoop.fs.gs.grpc.enable", "false",
        "hadoop.fs.gs.metrics.sink", "NONE",
        "hadoop.fs.gs.cloud.logging.enable", "false",
        "hadoop.fs.gs.http.max.retry", "2",
        "hadoop.fs.gs.hierarchical.namespace.folders.enable", "false");
  }

  /** Variables that keep a child process from looking for a cloud around it. */
  public Map<String, String> environment() {
    return Map.of(
        "NO_GCE_CHECK",
        "true",
        "GCE_METADATA_HOST",
        address(),
        "GOOGLE_CLOUD_PROJECT",
        "lake-test",
        "AWS_EC2_METADATA_DISABLED",
        "true");
  }

  /** A directory of the bucket, with {@link #options}. */
  public TableLocation location(String directory) {
    return new TableLocation("gs://" + BUCKET + "/" + directory, options());
  }

  /** Writes a new service account's key, which names this server as the source of its tokens. */
  public Path writeKeyFile(Path file) throws IOException, GeneralSecurityException {
    KeyPairGenerator keys = KeyPairGenerator.getInstance("RSA");
    keys.initialize(1024);
    String key =
        Base64.getEncoder().encodeToString(keys.generateKeyPair().getPrivate().getEncoded());
    Map<String, String> account =
        Map.of(
            "type", "service_account",
            "project_id", "lake-test",
            "client_id", "1",
            "client_email", "writer@lake-test.invalid",
            "private_key_id", "1",
            "private_key", "-----BEGIN PRIVATE KEY-----\n" + key + "\n-----END PRIVATE KEY-----\n",
            "token_uri", url() + "token");
    return Files.write(file, GcsApi.json(200, account).body());
  }

  /** Asks about each request, given as its method, a space and its URI. Null lets it through. */
  public void inject(Function<String, Fault> next) {
    faults = next;
  }

  public int requests() {
    return requests.get();
  }

  /** The Authorization headers that requests for objects have carried; "none" for none. */
  public Set<String> authorizations() {
    return authorizations;
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private String address() {
    return "127.0.0.1:" + server.getAddress().getPort();
  }

  private String url() {
    return "http://" + address() + "/";
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Reply reply = answer(exchange);
      reply.headers().forEach(exchange.getResponseHeaders()::set);
      exchange.sendResponseHeaders(
          reply.status(), reply.body().length == 0 ? -1 : reply.body().length);
      if (reply.body().length > 0) {
        exchange.getResponseBody().write(reply.body());
      }
    }
  }

  private Reply answer(HttpExchange exchange) throws IOException {
    Headers headers = exchange.getRequestHeaders();
    byte[] body = exchange.getRequestBody().readAllBytes();
    if (body.length > 0 && "gzip".equals(headers.getFirst("Content-Encoding"))) {
      body = new GZIPInputStream(new ByteArrayInputStream(body)).readAllBytes();
    }
    if (exchange.getRequestURI().getPath().equals("/token")) {
      return GcsApi.json(
          200, Map.of("access_token", TOKEN, "token_type", "Bearer", "expires_in", 3600));
    }
    requests.incrementAndGet();
    authorizations.add(Objects.toString(headers.getFirst("Authorization"), "none"));
    String range = headers.getFirst(headers.containsKey("Range") ? "Range" : "Content-Range");
    Request request =
        new Request(exchange.getRequestMethod(), exchange.getRequestURI(), range, body);
    Fault fault = faults.apply(request.method() + " " + request.uri());
    if (fault == null) {
      return api.answer(request);
    }
    if (fault.afterEffect()) {
      api.answer(request);
    }
    return GcsApi.error(
        fault.status(),
        fault.status() == 429
            ? "rateLimitExceeded"
            : fault.status() == 403 ? "forbidden" : "backendError");
  }
}
