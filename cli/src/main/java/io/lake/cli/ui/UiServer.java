package io.lake.cli.ui;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.lake.LakeException;
import io.lake.ingest.value.ValueText;
import io.lake.table.LakeTable;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.io.InputStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Serves the page and the JSON that it asks for. It changes nothing, and opens only tables that it
 * has listed itself.
 */
public final class UiServer implements AutoCloseable {
  private static final int THREADS = 4;
  private static final Map<String, String> FILES =
      Map.of("/", "text/html", "/ui.js", "text/javascript", "/ui.css", "text/css");
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

  /** Rows with their columns' names. */
  public record Grid(List<String> columns, List<List<@Nullable Object>> rows) {}

  /** Finds a key's versions, given as on the command line. */
  public interface KeyLookup {
    Grid versionsOf(LakeTable table, List<String> key) throws IOException;
  }

  private final HttpServer server;
  private final ExecutorService lane = Threads.lane("lake-ui", THREADS);
  private final UiQueries queries;

  public UiServer(int port, Threads.IoSupplier<Map<String, TableLocation>> tables, KeyLookup keys)
      throws IOException {
    queries = new UiQueries(tables, keys);
    try {
      server =
          HttpServer.create(
              new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port), 0);
    } catch (BindException | IllegalArgumentException e) {
      lane.shutdown();
      throw new LakeException(
          "Cannot listen on port " + port + ": " + e.getMessage() + ". Choose another with --port.",
          e);
    }
    server.setExecutor(lane);
    server.createContext("/", this::handle);
    server.start();
  }

  public String address() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
  }

  @Override
  public void close() {
    server.stop(0);
    lane.shutdownNow();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      // Another site could give its own name this address, and then read the tables as its own
      // page.
      if (!String.valueOf(exchange.getRequestHeaders().getFirst("Host"))
          .matches("(?i)(127\\.0\\.0\\.1|localhost)(:\\d+)?")) {
        fail(exchange, 403, "This server answers only as " + address());
      } else if (!exchange.getRequestMethod().equals("GET")) {
        fail(exchange, 405, "This page is read-only.");
      } else if (FILES.containsKey(path)) {
        try (InputStream file =
            requireNonNull(
                UiServer.class.getResourceAsStream(
                    path.equals("/") ? "index.html" : path.substring(1)))) {
          send(exchange, 200, FILES.get(path), file.readAllBytes());
        }
      } else {
        answer(exchange, path);
      }
    }
  }

  private void answer(HttpExchange exchange, String path) throws IOException {
    Optional<Object> answer;
    try {
      answer = queries.answer(path, parametersOf(exchange.getRequestURI().getRawQuery()));
    } catch (IOException | RuntimeException e) {
      fail(
          exchange,
          e instanceof LakeException || e instanceof IllegalArgumentException ? 400 : 500,
          e instanceof LakeException ? String.valueOf(e.getMessage()) : e.toString());
      return;
    }
    if (answer.isPresent()) {
      send(exchange, 200, "application/json", ValueText.of(answer.get()).getBytes(UTF_8));
    } else {
      fail(exchange, 404, "There is no such page or table.");
    }
  }

  private static Map<String, List<String>> parametersOf(@Nullable String query) {
    return Stream.of(requireNonNullElse(query, "").split("&", -1))
        .map(parameter -> parameter.split("=", 2))
        .filter(parts -> parts.length == 2)
        .collect(
            Collectors.groupingBy(
                parts -> parts[0],
                Collectors.mapping(
                    parts -> URLDecoder.decode(parts[1], UTF_8), Collectors.toList())));
  }

  private static void fail(HttpExchange exchange, int status, String reason) throws IOException {
    send(exchange, status, "text/plain", reason.getBytes(UTF_8));
  }

  private static void send(HttpExchange exchange, int status, String type, byte[] body)
      throws IOException {
    Map.of(
            "Content-Type",
            type + "; charset=utf-8",
            "Content-Security-Policy",
            POLICY,
            "X-Content-Type-Options",
            "nosniff",
            "Cache-Control",
            "no-store",
            "Cross-Origin-Resource-Policy",
            "same-origin")
        .forEach(exchange.getResponseHeaders()::set);
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }
}
