package io.lake.sync.internal.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.LakeException;
import io.lake.sync.testing.IcebergReader;
import io.lake.table.internal.key.EncodedRow;
import io.lake.table.spi.request.Tables;
import io.lake.table.testing.Batches;
import io.lake.table.testing.ScriptedTable;
import io.lake.table.testing.TestJob;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.types.Types;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Iceberg's reference REST catalog over a database, with Iceberg's own client as the reader. */
class RestCatalogTest extends ViewTestBase {
  private static final TableIdentifier NAME = TableIdentifier.of("shop", "eu", "my orders");

  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final JdbcCatalog backend = new JdbcCatalog();
  private final RESTCatalog client = new RESTCatalog();
  private final Server server =
      new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
  private volatile int outage;
  private volatile boolean needsToken;
  private String uri;

  @BeforeEach
  void start() throws Exception {
    // The catalog compares the times of snapshots with its own.
    clock.advance(Duration.between(clock.instant(), Instant.now()));
    backend.setConf(new Configuration());
    backend.initialize(
        "backend",
        Map.of(
            "uri",
            "jdbc:sqlite:" + directory.resolve("catalog.db"),
            "warehouse",
            directory.resolve("warehouse").toString(),
            "clients",
            "1",
            "io-impl",
            HadoopFileIO.class.getName()));
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(
        new RESTCatalogServlet(new RESTCatalogAdapter(backend)) {
          @Override
          protected void service(HttpServletRequest request, HttpServletResponse response)
              throws ServletException, IOException {
            requests.add(request.getMethod() + " " + request.getRequestURI());
            boolean signedIn =
                request.getRequestURI().endsWith("tokens")
                    || "Bearer client-credentials-token:sub=lake"
                        .equals(request.getHeader("Authorization"));
            if (outage > 0 || (needsToken && !signedIn)) {
              response.setStatus(outage > 0 ? outage : 401);
            } else {
              super.service(request, response);
            }
          }
        },
        "/*");
    // A namespace's levels are parted by a control character.
    server
        .getConnectors()[0]
        .getConnectionFactory(HttpConnectionFactory.class)
        .getHttpConfiguration()
        .setUriCompliance(UriCompliance.UNSAFE);
    server.setHandler(context);
    server.start();
    uri = "http://127.0.0.1:" + server.getURI().getPort();
    client.setConf(new Configuration());
    client.initialize("client", Map.of("uri", uri, "io-impl", HadoopFileIO.class.getName()));
    options.putAll(Map.of("uri", uri + "/", "database", "shop.eu", "table", "my orders"));
  }

  @AfterEach
  void stop() throws Exception {
    client.close();
    server.stop();
    backend.close();
  }

  @Test
  void followsCommitsAnOutageAndANewColumnWithoutEverBeingDropped() throws IOException {
    options.put("grace", "3 s");
    try (TestJob job = job(new Batches(1))) {
      for (int batch = 0; batch < 8; batch++) {
        job.commitBatch();
        job.maintain();
        outage = batch >= 2 && batch < 7 ? 503 : 0;
        if (outage > 0) {
          assertThatThrownBy(this::sync)
              .isInstanceOf(IOException.class)
              .hasMessageContaining("HTTP 503");
          // The catalog's snapshot is older than the grace, and still whole.
          Table held = backend.loadTable(NAME);
          IcebergReader.assertEqualsItsCommit(held, held.currentSnapshot(), table);
          IcebergReader.assertCurrent(IcebergReader.open(table), table);
        } else {
          syncAndCheck();
        }
      }
    }
    Tables.alter(storage, new Batches(1).withNewColumn().table().schema());
    assertThat(syncAndCheck().schema().findField("added")).isNotNull();
    assertThat(requests).noneMatch(request -> request.startsWith("DELETE"));
  }

  @Test
  void aTypeThatIcebergCannotWidenIsRegisteredAnew() throws IOException {
    writeARow();
    syncAndCheck();
    Tables.alter(storage, EncodedRow.schema("id long, n double"));
    syncAndCheck();
    Tables.alter(storage, EncodedRow.schema("id long, n double, added string?"));
    Table view = syncAndCheck();
    assertThat(view.schemas().get(view.currentSnapshot().schemaId()).findField("added"))
        .isNotNull();
  }

  @Test
  void anotherWritersCommitIsUndoneAndReported() throws IOException {
    writeARow();
    List<Consumer<Table>> commits =
        List.of(
            view -> view.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit(),
            view -> view.updateSchema().renameColumn("n", "m").commit());
    for (Consumer<Table> commit : commits) {
      commit.accept(syncAndCheck());
      assertThatThrownBy(this::sync)
          .isInstanceOf(LakeException.class)
          .hasMessageContaining("Another writer has committed");
      assertThat(IcebergReader.assertCurrent(client.loadTable(NAME), table)).isOne();
    }
    Table view = syncAndCheck();
    assertThatThrownBy(
            () ->
                view.io()
                    .newOutputFile(view.locationProvider().newDataLocation("new.parquet"))
                    .create())
        .isInstanceOf(UncheckedIOException.class);
  }

  @Test
  void leavesAnotherTableOfThatNameAlone() throws IOException {
    writeARow();
    client.createNamespace(NAME.namespace());
    String theirs =
        client
            .createTable(
                NAME, new Schema(Types.NestedField.optional(1, "a", Types.IntegerType.get())))
            .uuid()
            .toString();
    assertThatThrownBy(this::sync)
        .isInstanceOf(LakeException.class)
        .hasMessageContainingAll("already has", "--name");
    assertThat(client.loadTable(NAME).uuid()).hasToString(theirs);
  }

  @Test
  void sendsCredentialsOnlyToTheAddressThatTheyAreFor() throws IOException {
    needsToken = true;
    Map<String, String> environment =
        new HashMap<>(
            Map.of("LAKE_ICEBERG_CREDENTIAL", "lake:hunter2", "LAKE_ICEBERG_URI", uri + "/other"));
    requests.clear();
    assertThatThrownBy(() -> new RestClient(uri, environment).call("GET", "config", null))
        .isInstanceOf(LakeException.class)
        .hasMessageContainingAll("HTTP 401", "LAKE_ICEBERG_URI")
        .hasMessageNotContaining("hunter2");
    assertThat(requests).containsExactly("GET /v1/config");

    environment.put("LAKE_ICEBERG_URI", uri);
    assertThat(new RestClient(uri, environment).call("GET", "config", null).has("defaults"))
        .isTrue();
    environment.put("LAKE_ICEBERG_TOKEN", "expired");
    assertThat(new RestClient(uri, environment).call("GET", "config", null).has("defaults"))
        .isTrue();
  }

  private void writeARow() throws IOException {
    try (ScriptedTable script = script("id long, n int")) {
      script.commit(commit -> commit.upsert("a", 1L, 1));
      script.compact(group -> true);
    }
  }

  private Table syncAndCheck() throws IOException {
    Table byPath = sync();
    Table view = client.loadTable(NAME);
    IcebergReader.assertCurrent(view, table);
    assertThat(view.snapshots()).containsExactlyInAnyOrderElementsOf(byPath.snapshots());
    return view;
  }
}
