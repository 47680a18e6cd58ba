package io.lake.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.testing.gcs.GcsServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Storage options on their way from the command line, SQL and a catalog to a real client. */
@Tag("heavy")
class RemoteTableTest {
  @TempDir Path directory;
  private GcsServer gcs;

  @BeforeEach
  void start() throws IOException {
    gcs = new GcsServer();
  }

  @AfterEach
  void stop() {
    gcs.close();
  }

  private Run lake(Object... args) {
    Stream<String> options = gcs.options().entrySet().stream().map(option -> "--storage=" + option);
    return Run.lake(Stream.concat(Stream.of(args), options).toArray());
  }

  @Test
  void theCommandAndACatalogShareATableInABucket() throws IOException {
    String options =
        gcs.options().entrySet().stream()
            .map(option -> "'properties.%s' = '%s'".formatted(option.getKey(), option.getValue()))
            .collect(Collectors.joining(", "));
    String table = "gs://lake-test/warehouse/default/orders";
    gcs.location("input").open().write("orders.csv", "id,item\n1,tea\n".getBytes(UTF_8));
    lake("ingest", "--source", "gs://lake-test/input/orders.csv", "--table", table, "--key", "id")
        .succeeded();

    Path script =
        Files.writeString(
            directory.resolve("script.sql"),
            """
            CREATE CATALOG c WITH ('type' = 'lake', 'warehouse' = 'gs://lake-test/warehouse', %s);
            USE CATALOG c;
            ALTER TABLE orders RENAME TO sales;
            INSERT INTO sales VALUES (2, 'rice');
            CREATE TABLE other (id INT) WITH ('hadoop.fs.gs.encryption.key' = 'hunter2');
            """
                .formatted(options));
    Run sql = Run.lake("sql", "-f", script);
    sql.failedWith("Give it in CREATE CATALOG");

    assertThat(lake("read", "--table", table.replace("orders", "sales"), "--format", "csv").lines())
        .containsExactlyInAnyOrder("id,item", "1,tea", "2,rice");
    lake("read", "--table", table).failedWith(table);
  }

  @Test
  void aMisspeltOptionIsRefused() {
    Run.lake("read", "--table", directory, "--storage", "fs.s3a.endpoint=x")
        .failedWith("'hadoop.' in front");
  }
}
