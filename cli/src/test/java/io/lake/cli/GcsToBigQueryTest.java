package io.lake.cli;

import static io.lake.cli.Run.lake;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.sync.testing.LoopbackBigQuery;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.storage.Storage;
import io.lake.table.testing.gcs.GcsServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.Test;

/** One command from Parquet files in a bucket to BigQuery, both on 127.0.0.1. */
class GcsToBigQueryTest {
  private static final String BUCKET = "gs://" + GcsServer.BUCKET;
  private static final Schema ORDER =
      SchemaBuilder.record("order")
          .fields()
          .requiredLong("id")
          .requiredLong("version")
          .requiredString("country")
          .endRecord();

  @Test
  void withTheExample() throws IOException {
    Path example =
        Path.of(System.getProperty("lake.root"), "examples/job/gcs-to-bigquery.properties");
    check(
        "--props",
        example.toString(),
        "--source",
        BUCKET + "/incoming",
        "--table",
        BUCKET + "/orders",
        "--sync",
        "bigquery.project=lake-test");
  }

  @Test
  void withDeltaStreamersFlags() throws IOException {
    check(
        """
        --target-base-path $/orders --target-table orders --table-type COPY_ON_WRITE
        --source-class org.apache.hudi.utilities.sources.ParquetDFSSource
        --source-ordering-field version
        --enable-sync --sync-tool-classes org.apache.hudi.gcp.bigquery.BigQuerySyncTool
        --hoodie-conf hoodie.deltastreamer.source.dfs.root=$/incoming
        --hoodie-conf hoodie.datasource.write.recordkey.field=id
        --hoodie-conf hoodie.datasource.write.precombine.field=version
        --hoodie-conf hoodie.datasource.write.partitionpath.field=country
        --hoodie-conf hoodie.datasource.write.keygenerator.type=COMPLEX
        --hoodie-conf hoodie.datasource.write.hive_style_partitioning=true
        --hoodie-conf hoodie.datasource.write.drop.partition.columns=true
        --hoodie-conf hoodie.index.type=GLOBAL_BLOOM
        --hoodie-conf hoodie.metadata.enable=true
        --hoodie-conf hoodie.partition.metafile.use.base.format=true
        --hoodie-conf hoodie.gcp.bigquery.sync.project_id=lake-test
        --hoodie-conf hoodie.gcp.bigquery.sync.dataset_name=shop
        --hoodie-conf hoodie.gcp.bigquery.sync.dataset_location=europe-west1
        --hoodie-conf hoodie.gcp.bigquery.sync.table_name=orders
        --hoodie-conf hoodie.gcp.bigquery.sync.base_path=$/orders
        --hoodie-conf hoodie.gcp.bigquery.sync.partition_fields=country
        --hoodie-conf hoodie.gcp.bigquery.sync.source_uri=$/orders/country=*
        --hoodie-conf hoodie.gcp.bigquery.sync.source_uri_prefix=$/orders/"""
            .replace("$", BUCKET)
            .split("\\s+"));
  }

  private static void check(String... flags) throws IOException {
    try (GcsServer gcs = new GcsServer();
        LoopbackBigQuery bigQuery = new LoopbackBigQuery()) {
      Storage incoming = gcs.location("incoming").open();
      upload(incoming, "a.parquet", "1 2 de", "2 1 fr");
      upload(incoming, "b.parquet", "1 1 de", "2 2 nz", "3 1 de");
      List<String> storage =
          gcs.options().entrySet().stream().map(option -> "--storage=" + option).toList();
      List<String> command =
          new ArrayList<>(List.of("ingest", "--sync", "bigquery.endpoint=" + bigQuery.endpoint()));
      command.addAll(storage);
      command.addAll(List.of(flags));

      assertThat(lake(command.toArray()).succeeded().out())
          .startsWith("5 read: 3 inserted, 1 updated");

      List<String> read =
          new ArrayList<>(List.of("read", "--table", BUCKET + "/orders", "--format", "csv"));
      read.addAll(storage);
      assertThat(lake(read.toArray()).lines())
          .containsExactlyInAnyOrder("id,version,country", "1,2,de", "2,2,nz", "3,1,de");
      Storage table = gcs.location("orders").open();
      assertThat(new String(table.read(".hoodie/hoodie.properties"), UTF_8))
          .contains("COPY_ON_WRITE");
      assertThat(table.list("country=nz")).anyMatch(file -> file.name().endsWith(".parquet"));
      assertThat(bigQuery.tables())
          .containsOnlyKeys("orders", "orders_versions", "orders_manifest");
      assertThat(bigQuery.tables().get("orders").type()).isEqualTo("VIEW");
      assertThat(bigQuery.tables().get("orders_versions").sql()).contains(BUCKET + "/orders");
    }
  }

  private static void upload(Storage directory, String name, String... orders) throws IOException {
    try (ParquetWriter file = new ParquetWriter(directory.create(name), ORDER)) {
      for (String order : orders) {
        String[] values = order.split(" ", -1);
        DatumOutput datum = new DatumOutput();
        datum.writeLong(Long.parseLong(values[0]));
        datum.writeLong(Long.parseLong(values[1]));
        datum.writeString(values[2]);
        byte[] bytes = datum.toByteArray();
        file.write(new Bytes().set(bytes, 0, bytes.length));
      }
      file.finish(Map.of());
    }
  }
}
