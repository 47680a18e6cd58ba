package io.lake.qa.hive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.contentOf;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.lake.LakeException;
import io.lake.qa.HudiJudge;
import io.lake.qa.JavaProcess;
import io.lake.qa.Readers;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.sync.SyncTarget;
import io.lake.table.spi.sync.options.SyncOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Jobs sync into Hive's own metastore, and Spark SQL with Hudi selects their tables by name. */
@Tag("heavy")
@Timeout(900)
class RealMetastoreTest {
  @TempDir private static Path directory;
  private static JavaProcess server;
  private static BundledSql flink;
  private static HudiJudge spark;
  private static String uri;
  private static TSocket socket;
  private static ThriftHiveMetastore.Client metastore;

  @BeforeAll
  static void start() throws Exception {
    server =
        new JavaProcess(
            directory.resolve("metastore"), HudiJudge.arguments("MetastoreServer"), true);
    flink = new BundledSql(directory.resolve("flink"));
    spark = HudiJudge.get();
    String address = server.process().inputReader(UTF_8).readLine();
    assertThat(address).as(() -> contentOf(server.log().toFile())).startsWith("127.0.0.1:");
    uri = "thrift://" + address;
    spark.restart(
        Map.of(
            "spark.sql.catalogImplementation",
            "hive",
            "spark.hadoop.hive.metastore.uris",
            uri,
            "spark.hadoop.hive.exec.scratchdir",
            directory.resolve("scratch").toString(),
            "spark.sql.warehouse.dir",
            directory.resolve("warehouse").toString()));
    socket =
        new TSocket("127.0.0.1", Integer.parseInt(address.substring(address.indexOf(':') + 1)));
    socket.open();
    metastore = new ThriftHiveMetastore.Client(new TBinaryProtocol(socket));
  }

  @AfterAll
  static void stop() throws IOException {
    try {
      flink.close();
      spark.restart(Map.of());
      if (socket != null) {
        socket.close();
      }
    } finally {
      server.kill();
    }
  }

  @Test
  void sparkFollowsAMergeOnReadTableThroughNewPartitionsAndColumns() throws Exception {
    Path path = directory.resolve("orders");
    String table =
        """
        CREATE TABLE t (id INT, region STRING, %s, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (region)
        WITH ('connector' = 'lake', 'path' = '%s', 'compaction.enabled' = '%s',
          'hive_sync.enable' = 'true', 'hive_sync.mode' = 'hms', 'hive_sync.metastore.uris' = '%s',
          'hive_sync.db' = 'shop', 'hive_sync.table' = 'orders')
        """;
    flink.run(
        "streaming",
        table.formatted("Item STRING", path, true, uri),
        "INSERT INTO t VALUES (1, 'eu', 'a'), (2, 'us', 'b')");
    assertThat(select("id, region, item", "shop.orders"))
        .containsExactlyInAnyOrder("1 eu a", "2 us b");

    flink.run(
        "streaming",
        table.formatted("Item STRING, price INT", path, false, uri),
        "INSERT INTO t VALUES (1, 'eu', 'c', 7), (3, 'a/b=c 5%', 'd', 8), (4, CAST(NULL AS STRING), 'e', 9)");
    List<String> rows = List.of("1 eu c 7", "2 us b null", "3 a/b=c 5% d 8", "4 null e 9");
    spark.sql("REFRESH TABLE shop.orders", Map.of());
    assertThat(select("id, region, item, price", "shop.orders"))
        .hasSameSizeAs(rows)
        .hasSameElementsAs(rows);
    assertThat(select("id, price", "shop.orders_rt WHERE region = 'a/b=c 5%'"))
        .containsExactly("3 8");
    assertThat(select("id, region, item, price", "shop.orders_ro"))
        .containsExactlyInAnyOrder("1 eu a null", "2 us b null");
    assertThat(partitions("shop", "orders_rt"))
        .containsOnlyKeys("eu", "us", "a/b=c 5%", "__HIVE_DEFAULT_PARTITION__")
        .allSatisfy(
            (value, storage) -> {
              assertThat(storage.getCols())
                  .extracting(FieldSchema::getName)
                  .endsWith("item", "price");
              assertThat(Path.of(storage.getLocation().substring("file:".length())))
                  .isNotEmptyDirectory();
            });

    flink.run(
        "batch",
        table.formatted("Item STRING, price INT", path, false, uri),
        "DELETE FROM t WHERE region = 'a/b=c 5%'",
        "DROP TABLE t",
        table.formatted("Item STRING, price BIGINT", path, false, uri),
        "INSERT INTO t VALUES (2, 'us', 'f', 1)");
    assertThat(partitions("shop", "orders_ro"))
        .containsOnlyKeys("eu", "us", "__HIVE_DEFAULT_PARTITION__");
    assertThat(path.resolve("region=a%2Fb%3Dc 5%25")).isNotEmptyDirectory();
    assertThat(partitions("shop", "orders_ro").get("eu").getCols())
        .endsWith(new FieldSchema("price", "bigint", ""));
    spark.sql("REFRESH TABLE shop.orders_rt", Map.of());
    assertThat(select("id, item", "shop.orders_rt")).containsExactlyInAnyOrder("1 c", "2 f", "4 e");

    metastore.drop_table("shop", "orders_ro", /* deleteData= */ true);
    assertThat(Readers.snapshot(path)).hasSize(3);
  }

  @Test
  void followsARenamedAndADroppedColumn() throws Exception {
    String catalog =
        "CREATE CATALOG altered WITH ('type' = 'lake', 'warehouse' = '"
            + directory.resolve("altered")
            + "')";
    flink.run(
        "batch",
        catalog,
        "USE CATALOG altered",
        "CREATE TABLE t (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, gone ARRAY<INT>, n INT) WITH ('table.type' = 'copy-on-write', 'sync.hive.uris' = '"
            + uri
            + "', 'sync.hive.table' = 'altered')",
        "INSERT INTO t VALUES (1, 'a', ARRAY[1], 7)",
        "ALTER TABLE t RENAME name TO title",
        "ALTER TABLE t DROP gone");

    assertThat(metastore.get_table("default", "altered").getSd().getCols())
        .extracting(column -> column.getName())
        .endsWith("id", "title", "_lake_dropped_7", "n");
    assertThat(select("id, title, n", "altered")).containsExactly("1 a 7");
  }

  @Test
  void everyTypeReadsByNameAsByPath() throws Exception {
    Path path = directory.resolve("types");
    flink.run(
        "batch",
        """
        CREATE TABLE t (id BIGINT, b BOOLEAN, s SMALLINT, f FLOAT, d DOUBLE, n DECIMAL(20, 2), raw_bytes BYTES, dt DATE,
          t3 TIME(3), ts3 TIMESTAMP(3), ts6 TIMESTAMP(6), at6 TIMESTAMP_LTZ(6), xs ARRAY<INT>,
          m MAP<STRING, DOUBLE>, r ROW<Inner1 STRING, ys ARRAY<STRING>>, PRIMARY KEY (id) NOT ENFORCED)
        WITH ('connector' = 'lake', 'path' = '%s', 'table.type' = 'copy-on-write', 'sync.hive.uris' = '%2$s', 'sync.hive.table' = 'types',
          'sync.iceberg.uri' = '%2$s', 'sync.iceberg.table' = 'view_of_types')
        """
            .formatted(path, uri),
        """
        INSERT INTO t VALUES (1, true, CAST(2 AS SMALLINT), CAST(1.5 AS FLOAT), 2.5e0, 12.34, x'00ff', DATE '2024-02-29',
          TIME '01:02:03', TIMESTAMP '2024-02-29 01:02:03.456', TIMESTAMP '1969-12-31 23:59:59.999999',
          TIMESTAMP '2024-02-29 01:02:03.456789', ARRAY[1, 2], MAP['k', 1.5e0], ROW('x', ARRAY['y']))
        """);

    List<Map<String, Object>> byPath = spark.snapshot(path);
    assertThat(byPath).hasSize(1);
    assertThat(spark.sql("SELECT * FROM types", Map.of())).isEqualTo(byPath);
    assertThat(metastore.get_tables("default", "types*")).containsExactly("types");
    assertThat(metastore.get_table("default", "types").getParameters())
        .doesNotContainKey("totalSize");
    byPath.get(0).keySet().removeIf(column -> column.startsWith("_hoodie_"));
    assertThat(
            spark.sql(
                "SELECT * FROM views.default.view_of_types",
                Map.of(
                    "spark.sql.catalog.views",
                    "org.apache.iceberg.spark.SparkCatalog",
                    "spark.sql.catalog.views.uri",
                    uri)))
        .isEqualTo(byPath);
  }

  @Test
  void registersHudisTableAsHudiDoesAndNoOtherUnderItsName() throws Exception {
    Path path = directory.resolve("theirs");
    Map<String, String> options =
        new HashMap<>(Map.of("hoodie.table.name", "t", "hoodie.metadata.enable", "false"));
    Map.of(
            "table.type",
            "MERGE_ON_READ",
            "recordkey.field",
            "id",
            "partitionpath.field",
            "day,n",
            "operation",
            "bulk_insert")
        .forEach((key, value) -> options.put("hoodie.datasource.write." + key, value));
    Map.of(
            "enable",
            "true",
            "mode",
            "hms",
            "use_jdbc",
            "false",
            "metastore.uris",
            uri,
            "database",
            "by_hudi",
            "table",
            "t",
            "support_timestamp",
            "true")
        .forEach((key, value) -> options.put("hoodie.datasource.hive_sync." + key, value));
    spark.write(
        path,
        """
        SELECT 1L id, DATE '2024-02-29' day, 7 n, 'a' Name, 1.5F f, 2.5D d, 1.25 price, true b, x'00' raw,
          TIMESTAMP '2024-02-29 01:02:03' ts, array(1) xs, map('k', 1L) m, named_struct('A', 1, 'b', 'x') r
        """,
        options);

    sync(path, "by_lake");

    assertThat(metastore.get_all_tables("by_lake"))
        .isEqualTo(metastore.get_all_tables("by_hudi"))
        .hasSize(3);
    for (String name : metastore.get_all_tables("by_hudi")) {
      assertThat(facts("by_lake", name)).containsExactlyInAnyOrderEntriesOf(facts("by_hudi", name));
    }
    assertThat(select("id, day, n, name", "by_lake.t_rt")).containsExactly("1 2024-02-29 7 a");

    Table clashing = metastore.get_table("by_lake", "t");
    clashing.setDbName("default");
    clashing.getSd().getCols().get(5).setType("array<int>");
    metastore.create_table(clashing);
    assertThatThrownBy(() -> sync(path, "default"))
        .isInstanceOf(LakeException.class)
        .hasMessageContainingAll("types incompatible", "drop the external table");

    Table other = metastore.get_table("by_lake", "t_ro");
    other.getSd().setLocation(directory.resolve("other").toUri().toString());
    metastore.alter_table("by_lake", "t_ro", other);
    assertThatThrownBy(() -> sync(path, "by_lake"))
        .isInstanceOf(LakeException.class)
        .hasMessageContaining("already has by_lake.t_ro");
  }

  private static void sync(Path table, String database) throws IOException {
    TableLocation location = TableLocation.of(table.toString());
    SyncTarget.Request request =
        new SyncOptions(
                Map.of(
                    "sync.hive.uris",
                    uri,
                    "sync.hive.database",
                    database,
                    "sync.hive.hudi-input-format",
                    "true"))
            .requests()
            .get(0);
    try (SyncTarget.Sync sync = request.target().open(location, request.options())) {
      sync.sync(SyncOptions.reading(location.open(), Clock.systemUTC()));
    }
  }

  /** What readers go by. */
  private static Map<String, Object> facts(String database, String name)
      throws IOException, TException {
    Table table = metastore.get_table(database, name);
    Map<String, Object> facts = new TreeMap<>();
    for (Map.Entry<String, String> property : table.getParameters().entrySet()) {
      if (property.getKey().matches("spark.sql.sources.*|EXTERNAL|last_commit_time_sync")) {
        String value = property.getValue();
        facts.put(
            property.getKey(), value.startsWith("{") ? new ObjectMapper().readTree(value) : value);
      }
    }
    facts.put("type", table.getTableType());
    facts.put("keys", table.getPartitionKeys());
    facts.put("storage", facts(table.getSd()));
    partitions(database, name).forEach((values, storage) -> facts.put(values, facts(storage)));
    return facts;
  }

  private static List<Object> facts(StorageDescriptor storage) {
    Map<String, String> serde = new TreeMap<>(storage.getSerdeInfo().getParameters());
    serde.computeIfPresent("path", (key, path) -> path.replaceFirst("^file:/+", "/"));
    return List.of(
        storage.getLocation(),
        storage.getCols(),
        storage.getInputFormat(),
        storage.getOutputFormat(),
        storage.getSerdeInfo().getSerializationLib(),
        serde);
  }

  private static Map<String, StorageDescriptor> partitions(String database, String name)
      throws TException {
    return metastore.get_partitions(database, name, (short) -1).stream()
        .collect(
            Collectors.toMap(
                partition -> String.join(",", partition.getValues()), Partition::getSd));
  }

  /** Each row as its values with spaces between. */
  private static List<Object> select(String columns, String from) throws IOException {
    String values = columns.replaceAll("\\w+", "coalesce(string($0), 'null')");
    return spark
        .sql("SELECT concat_ws(' ', " + values + ") AS line FROM " + from, Map.of())
        .stream()
        .map(row -> row.get("line"))
        .toList();
  }
}
