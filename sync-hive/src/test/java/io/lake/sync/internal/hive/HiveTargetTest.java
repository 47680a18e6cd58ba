package io.lake.sync.internal.hive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.lake.LakeException;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.testing.Batches;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is decided with no metastore. */
class HiveTargetTest {
  private static final String URI = "thrift://127.0.0.1:1";

  @ParameterizedTest
  @CsvSource({
    "sync.hive.uris, '', Set 'sync.hive.uris'",
    "sync.hive.uris, 127.0.0.1:1, is not a metastore's URI",
    "sync.hive.uris, thrift://127.0.0.1, is not a metastore's URI",
    "sync.hive.uris, thrift://127.0.0.1:99999, is not a metastore's URI",
    "sync.hive.uris, thrift://me:secret@127.0.0.1:1, takes no user or password",
    "hive_sync.db, a.b, cannot name a database",
    "hive_sync.table, a`b, cannot name a table",
    "hive_sync.table.strategy, both, 'Give all, ro or rt'",
    "hive_sync.skip_ro_suffix, yes, Give true or false",
    "hive_sync.serde_properties, secret, must be key=value",
    "hive_sync.tabel, t, Did you mean 'hive_sync.table'"
  })
  void refusesWhenTheJobIsPlanned(String key, String value, String problem) {
    Map<String, String> options = new HashMap<>(Map.of("sync.hive.uris", URI));
    options.put(key, value);

    assertThatThrownBy(() -> new SyncOptions(options).check(TableLocation.of("/t"), Batches.TABLE))
        .isInstanceOf(LakeException.class)
        .hasMessageContaining(problem)
        .hasMessageNotContaining("secret");
  }

  @Test
  void refusesColumnsThatDifferOnlyInCase() {
    Schema schema =
        SchemaBuilder.record("r").fields().requiredInt("id").requiredInt("ID").endRecord();

    assertThatThrownBy(
            () -> HiveSchema.of(TableDefinition.of("t", schema, List.of(), List.of(), null)))
        .hasMessageContaining("differ only in case");
  }

  @Test
  void splitsAWideSchemaForSpark() throws IOException {
    SchemaBuilder.FieldAssembler<Schema> fields = SchemaBuilder.record("r").fields();
    IntStream.range(0, 100).forEach(i -> fields.optionalString("Größe" + i));
    TableDefinition table =
        TableDefinition.of("t", fields.endRecord(), List.of(), List.of("Größe0"), null);

    Map<String, String> properties = SparkProperties.of(HiveSchema.of(table));

    assertThat(properties).containsEntry(SparkProperties.SCHEMA + ".numParts", "2");
    String first = properties.get(SparkProperties.SCHEMA + ".part.0");
    assertThat(first).hasSize(4000);
    assertThat(
            new ObjectMapper()
                .readTree(first + properties.get(SparkProperties.SCHEMA + ".part.1"))
                .findValuesAsText("name"))
        .hasSize(105)
        .endsWith("Größe99", "Größe0");
  }

  @ParameterizedTest
  @CsvSource({
    "/data/a b%41, file:/data/a b%41, true",
    "/data/t, file:///data/t/, true",
    "/data/t, hdfs://node:8020/data/t, false",
    "/data/t, file:/data/T, false",
    "hdfs:///t, hdfs://node:8020/t, true",
    "hdfs://one/t, hdfs://other/t, false",
    "s3://bucket/t, s3a://bucket/t, true",
    "gs://bucket/t, s3a://bucket/t, false",
    "gs://bucket/t, gs://bucket/t/u, false",
    "gs://bucket/t, , false"
  })
  void knowsItsLocationInTheMetastoresSpelling(String path, String registered, boolean same) {
    assertThat(Locations.same(Locations.of(TableLocation.of(path)), registered)).isEqualTo(same);
  }
}
