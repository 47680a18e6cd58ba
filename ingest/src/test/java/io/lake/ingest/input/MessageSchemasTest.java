package io.lake.ingest.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.BasicAuthenticator;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.avro.Schema;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MessageSchemasTest {
  @ParameterizedTest
  @ValueSource(strings = {"a/b@c+%", "a%2Fb%40c%2B%25"})
  void aSchemaComesWithThoseItRefersTo(String password) throws IOException {
    HttpServer registry =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    serve(
        registry,
        "/schemas/ids/1",
        "{'type':'record','name':'r','fields':[{'name':'home','type':'address'}]}",
        "{'subject':'the address','version':3},{'subject':'zip','version':1}");
    serve(
        registry,
        "/subjects/the address/versions/3",
        "{'type':'record','name':'address','fields':[{'name':'zip','type':'zip'}]}",
        "{'subject':'zip','version':1}");
    serve(registry, "/subjects/zip/versions/1", "{'type':'fixed','name':'zip','size':5}", "");
    registry.start();
    try {
      String url = "http://me:" + password + "@127.0.0.1:" + registry.getAddress().getPort() + "/";
      Schema schema = new MessageSchemas(null, url).of(new byte[] {0, 0, 0, 0, 1}).orElseThrow();
      assertThat(schema.getField("home").schema().getField("zip").schema().getFixedSize())
          .isEqualTo(5);
    } finally {
      registry.stop(0);
    }
  }

  private static void serve(HttpServer registry, String path, String schema, String references) {
    byte[] reply =
        ("{'schema':'" + schema.replace("'", "\\'") + "','references':[" + references + "]}")
            .replace('\'', '"')
            .getBytes(UTF_8);
    registry
        .createContext(
            path,
            exchange -> {
              try (exchange) {
                exchange.sendResponseHeaders(200, reply.length);
                exchange.getResponseBody().write(reply);
              }
            })
        .setAuthenticator(
            new BasicAuthenticator("registry") {
              @Override
              public boolean checkCredentials(String user, String password) {
                return user.equals("me") && password.equals("a/b@c+%");
              }
            });
  }
}
