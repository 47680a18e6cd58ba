package io.lake.cli;

import io.lake.LakeException;
import io.lake.ingest.SourceRequest;
import io.lake.ingest.input.MessageSchemas;
import io.lake.ingest.input.SourceFormat;
import io.lake.table.spi.common.Text;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** What {@code ingest} reads, and for how long. */
final class SourceOptions {
  private static final Duration DEFAULT_INTERVAL = Duration.ofSeconds(10);
  private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(100);

  @Option(
      names = "--source",
      paramLabel = "SOURCE",
      description =
          "A file, plain or gzipped; a directory of them, read in name order, without names that start with . or _; a table; or kafka://HOST:PORT/TOPIC.")
  private @Nullable String location;

  @Option(
      names = "--source-format",
      paramLabel = "FORMAT",
      description =
          "json, debezium-json or avro. Files are known by their content, except Debezium's. A topic's default is json.")
  private @Nullable SourceFormat format;

  @Option(
      names = "--source-id",
      paramLabel = "NAME",
      description =
          "The name under which the table keeps the source's position. A new one reads the source from its start.")
  private @Nullable String id;

  @Option(
      names = "--avro-schema",
      paramLabel = "FILE",
      description = "The schema of plain Avro messages.")
  private @Nullable String schemaFile;

  @Option(
      names = "--schema-registry",
      paramLabel = "URL",
      description = "The registry of Avro messages that start with their schema's id.")
  private @Nullable String registry;

  @Option(names = "--continuous", description = "Keep watching the source until stopped.")
  private boolean continuous;

  @Option(
      names = "--commit-interval",
      paramLabel = "TIME",
      description = "How often a continuous run commits. The default is 10s.")
  private @Nullable String interval;

  SourceRequest request(
      DeltaStreamerFlags.Source hudi,
      Map<String, String> kafka,
      Map<String, String> storage,
      CommandLine.Model.CommandSpec command)
      throws IOException {
    String source = either(location, hudi.location());
    if (source == null) {
      throw new CommandLine.ParameterException(
          command.commandLine(), "Missing required option: '--source=SOURCE'");
    }
    String file = either(schemaFile, hudi.schemaFile());
    MessageSchemas schemas =
        new MessageSchemas(
            file == null ? null : PropertiesFile.read(file, storage),
            either(registry, hudi.registry()));
    SourceFormat named = either(format, hudi.format());
    return new SourceRequest(
        source,
        named == null && !schemas.isEmpty() ? SourceFormat.AVRO : named,
        id,
        continuous ? interval(either(interval, hudi.interval())) : null,
        schemas,
        kafka);
  }

  private static <T> @Nullable T either(@Nullable T first, @Nullable T second) {
    return first != null ? first : second;
  }

  static Duration interval(@Nullable String text) {
    if (text == null) {
      return DEFAULT_INTERVAL;
    }
    String problem =
        "--commit-interval cannot be "
            + Text.quote(text)
            + ". Give 100ms or more, such as 30s or 5min.";
    Duration parsed;
    try {
      parsed = TimeUtils.parseDuration(text);
    } catch (IllegalArgumentException e) {
      throw new LakeException(problem, e);
    }
    if (parsed.compareTo(SHORTEST_INTERVAL) < 0) {
      throw new LakeException(problem);
    }
    return parsed;
  }
}
