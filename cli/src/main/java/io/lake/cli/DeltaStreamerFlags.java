package io.lake.cli;

import io.lake.LakeException;
import io.lake.ingest.input.SourceFormat;
import io.lake.table.spi.common.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The flags and keys that only Hudi's DeltaStreamer has. The keys that it shares with Hudi's other
 * writers are left to the connector.
 */
final class DeltaStreamerFlags {
  private static final String STREAMER = "hoodie.streamer.";
  private static final String BIGQUERY = "hoodie.gcp.bigquery.sync.";
  private static final String HIVE = "hoodie.datasource.hive_sync.";
  private static final Pattern KAFKA_KEY =
      Pattern.compile(
          "auto\\.offset\\.reset|group\\.id|client\\.id|security\\.protocol|(ssl|sasl)\\..+");

  /** What Lake works out from the input, or does another way. */
  private static final List<String> IGNORED =
      List.of(
          "csv.sep",
          "csv.delimiter",
          "kafka.source.maxEvents",
          "schemaprovider.target.schema.file");

  /**
   * What the keys say of the source.
   *
   * @param used whether the command is spelled as DeltaStreamer's, and so expects its defaults
   */
  record Source(
      boolean used,
      @Nullable String location,
      @Nullable SourceFormat format,
      @Nullable String schemaFile,
      @Nullable String registry,
      @Nullable String interval,
      @Nullable String transform) {}

  @Option(names = "--target-table", hidden = true)
  private @Nullable String name;

  @Option(names = "--table-type", hidden = true)
  private @Nullable String type;

  @Option(names = "--source-class", hidden = true)
  private @Nullable String sourceClass;

  @Option(names = "--op", hidden = true)
  private @Nullable String operation;

  @Option(names = "--payload-class", hidden = true)
  private @Nullable String payloadClass;

  @Option(names = "--transformer-class", hidden = true)
  private @Nullable String transformerClass;

  @Option(names = "--schemaprovider-class", hidden = true)
  private @Nullable String schemaProvider;

  @Option(names = "--min-sync-interval-seconds", hidden = true)
  private @Nullable Integer seconds;

  @Option(
      names = {"--enable-sync", "--enable-hive-sync"},
      hidden = true)
  private boolean sync;

  @Option(names = "--sync-tool-classes", split = ",", hidden = true)
  private List<String> syncTools = new ArrayList<>();

  /** Takes DeltaStreamer's own keys out of the options, and adds what its flags stand for. */
  Source translate(Map<String, String> options) {
    for (String key : List.copyOf(options.keySet())) {
      if (KAFKA_KEY.matcher(key).matches()) {
        options.putIfAbsent("kafka." + key, options.remove(key));
      } else if (key.startsWith("hoodie.deltastreamer.")) {
        options.putIfAbsent(key.replace(".deltastreamer.", ".streamer."), options.remove(key));
      }
    }
    putIfGiven(options, "hoodie.table.name", name);
    putIfGiven(options, "hoodie.table.type", type);
    putIfGiven(options, "hoodie.datasource.write.operation", operation);
    putIfGiven(options, "payload.class", payloadClass);
    boolean used =
        name != null
            || sourceClass != null
            || sync
            || options.containsKey(STREAMER + "source.dfs.root");
    if (used) {
      chooseSyncs(options);
    }
    IGNORED.forEach(key -> options.remove(STREAMER + key));
    // It keeps BigQuery from reading the partitions' marker files, which Lake's sync does by
    // itself.
    options.remove("hoodie.partition.metafile.use.base.format");
    if ("false".equalsIgnoreCase(options.remove(STREAMER + "csv.header"))) {
      throw new LakeException(
          "Lake matches CSV columns by name, so the files need a header. Add one, and remove 'csv.header'.");
    }
    require("--transformer-class", transformerClass, "SqlQueryBasedTransformer");
    require(
        "--schemaprovider-class",
        schemaProvider,
        "FilebasedSchemaProvider",
        "SchemaRegistryProvider");
    String kind =
        require(
            "--source-class",
            sourceClass,
            "ParquetDFSSource",
            "JsonDFSSource",
            "CsvDFSSource",
            "AvroDFSSource",
            "JsonKafkaSource",
            "AvroKafkaSource",
            "HoodieIncrSource");
    String schemaFile = options.remove(STREAMER + "schemaprovider.source.schema.file");
    String registry = options.remove("schema.registry.url");
    String subject = options.remove(STREAMER + "schemaprovider.registry.url");
    String query = options.remove(STREAMER + "transformer.sql");
    boolean avro = kind.equals("AvroKafkaSource");
    return new Source(
        used,
        location(kind, options),
        avro ? SourceFormat.AVRO : kind.startsWith("Json") ? SourceFormat.JSON : null,
        avro ? schemaFile : null,
        !avro
            ? null
            : registry != null || subject == null
                ? registry
                : subject.replaceFirst("/subjects/.*", ""),
        seconds == null || seconds == 0 ? null : seconds + " s",
        transformerClass == null ? null : query);
  }

  private static @Nullable String location(String kind, Map<String, String> options) {
    String root = options.remove(STREAMER + "source.dfs.root");
    String table = options.remove(STREAMER + "source.hoodieincr.path");
    String topic = options.remove(STREAMER + "source.kafka.topic");
    String brokers = options.remove("bootstrap.servers");
    if (kind.contains("Kafka")) {
      if (topic == null || brokers == null) {
        throw new LakeException(
            kind
                + " needs 'bootstrap.servers' and '"
                + STREAMER
                + "source.kafka.topic'. Give them with --hoodie-conf.");
      }
      return "kafka://" + brokers.replaceAll("\\w+://|\\s", "") + "/" + topic;
    }
    return kind.equals("HoodieIncrSource") ? table : root;
  }

  /** DeltaStreamer's keys for a sync count only if its flags turn that sync on. */
  private void chooseSyncs(Map<String, String> options) {
    List<String> tools =
        syncTools.stream()
            .map(tool -> require("--sync-tool-classes", tool, "BigQuerySyncTool", "HiveSyncTool"))
            .toList();
    if (sync && tools.contains("BigQuerySyncTool")) {
      if (!options.containsKey("sync.bigquery.mode")) {
        options.putIfAbsent(BIGQUERY + "use_bq_manifest_file", "false");
      }
    } else {
      options.keySet().removeIf(key -> key.startsWith(BIGQUERY));
    }
    if (sync && (tools.isEmpty() || tools.contains("HiveSyncTool"))) {
      options.put(HIVE + "enable", "true");
    }
  }

  /** The class's simple name; empty if none is given. */
  private static String require(String flag, @Nullable String given, String... known) {
    String simple = given == null ? "" : given.substring(given.lastIndexOf('.') + 1).strip();
    if (given != null && !List.of(known).contains(simple)) {
      throw new LakeException(
          "%s cannot be %s. Lake runs none of Hudi's classes, and does the work of %s."
              .formatted(flag, Text.quote(given), String.join(", ", known)));
    }
    return simple;
  }

  private static void putIfGiven(Map<String, String> options, String key, @Nullable String value) {
    if (value != null) {
      options.put(key, value);
    }
  }
}
