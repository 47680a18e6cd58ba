package io.lake.cli;

import io.lake.LakeException;
import io.lake.cli.flink.EmbeddedFlink;
import io.lake.cli.output.Console;
import io.lake.flink.internal.options.LakeOptions;
import io.lake.flink.internal.options.OptionParser;
import io.lake.flink.internal.options.Translation;
import io.lake.flink.internal.sink.SinkTuning;
import io.lake.ingest.IngestJob;
import io.lake.ingest.IngestRequest;
import io.lake.ingest.SourceRequest;
import io.lake.ingest.schema.TextFormats;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.request.Tables;
import io.lake.table.spi.table.Intent;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "ingest",
    header = "Load files, a Kafka topic or another table into a table.",
    preprocessor = PropertiesFile.class,
    description = {
      "Creates the table or adds to it. The table remembers how far the source has been read, so a run takes only what is new, in one commit. An existing table supplies the schema, key, ordering and partition columns.",
      "A record may have 16,777,216 characters and nest 32 levels deep."
    },
    footer = {
      "  lake ingest --source orders.csv --table /data/orders \\",
      "      --key id --ordering updated_at --partition country --delete-field deleted",
      "  lake ingest --source kafka://broker:9092/orders --table /data/orders \\",
      "      --source-format debezium-json --key id --continuous"
    })
final class IngestCommand extends Subcommand {
  @Mixin private SourceOptions source;

  @Option(
      names = {"--table", "--target-base-path"},
      required = true,
      paramLabel = "PATH",
      description = "The table's directory or URI.")
  private String table;

  @Option(
      names = "--key",
      split = ",",
      paramLabel = "COL",
      description = "The columns that identify a row. A new table with none is append-only.")
  private List<String> key = new ArrayList<>();

  @Option(
      names = {"--ordering", "--source-ordering-field"},
      paramLabel = "COL",
      description =
          "The column whose greatest value wins. Without one, the last row of a key wins.")
  private @Nullable String ordering;

  @Option(
      names = "--partition",
      split = ",",
      paramLabel = "COL",
      description = "The columns to partition by.")
  private @Nullable List<String> partitions;

  @Option(
      names = "--delete-field",
      paramLabel = "COL",
      description =
          "A boolean column that is true in a row that deletes its key. The table remembers it; '' is none for this run.")
  private @Nullable String deleteField;

  @Option(
      names = "--schema",
      paramLabel = "COLUMNS",
      description =
          "Such as 'id BIGINT, name STRING'. Without it, the schema is the table's or the Parquet file's, or else is inferred and printed.")
  private @Nullable String schema;

  @Option(
      names = "--ignore",
      split = ",",
      paramLabel = "COL",
      description = "Input columns to leave out.")
  private List<String> ignored = new ArrayList<>();

  @Option(
      names = "--fill-null",
      split = ",",
      paramLabel = "COL",
      description = "Table columns to set to null where the input lacks them, or '*' for all.")
  private List<String> optional = new ArrayList<>();

  @Option(
      names = "--partial",
      description =
          "Keep the stored values of the columns that a record leaves out. A null still sets null.")
  private boolean partial;

  @Option(
      names = "--add-columns",
      description =
          "Add the columns and nested fields that the table lacks, and widen types as needed.")
  private boolean addColumns;

  @Option(
      names = "--bad-rows",
      paramLabel = "fail|set-aside",
      description =
          "Whether a row that cannot be read or stored fails the run, or is kept with the reason beside the table.")
  private @Nullable String badRows;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description =
          "The character set of text that is neither UTF-8 nor UTF-16, such as windows-1252.")
  private @Nullable String encoding;

  @Option(
      names = "--date-order",
      paramLabel = "dmy|mdy",
      description = "How to read a date such as 01/02/2024.")
  private TextFormats.@Nullable DateOrder dateOrder;

  @Option(
      names = "--decimal-comma",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "true|false",
      description = "Numbers in text are written 1.234,5, or if false 1,234.5.")
  private @Nullable Boolean decimalComma;

  @Option(
      names = "--transform",
      paramLabel = "SQL",
      description = "A query over the view `source`, whose result is written.")
  private @Nullable String transform;

  @Option(
      names = "--sync",
      paramLabel = "KEY=VALUE",
      description = "A sync option without its 'sync.', such as bigquery.dataset=shop.")
  private Map<String, String> syncs = new LinkedHashMap<>();

  @Option(
      names = {"--option", "--storage", "--hoodie-conf"},
      paramLabel = "KEY=VALUE",
      description =
          "An option of the sink or its storage as in SQL, one of Hudi's, or a setting of Kafka or Flink after 'kafka.' or 'flink.'.")
  private Map<String, String> given = new LinkedHashMap<>();

  @Option(
      names = PropertiesFile.FLAG,
      paramLabel = "FILE",
      description = "A properties file of flags, without their dashes, and options.")
  @Nullable String properties;

  @Mixin private DeltaStreamerFlags deltaStreamer;

  private final Map<String, String> options = new LinkedHashMap<>();

  /** Set by a command that has chosen the input by what the table held. */
  Intent.@Nullable Basis basis;

  @Override
  void run(Console console) throws IOException {
    checkEncoding();
    syncs.forEach((name, value) -> given.put("sync." + name, value));
    if (badRows != null) {
      given.put(SinkTuning.BAD_ROWS.key(), badRows);
    }
    TableLocation location = TableLocation.of(table).with(given);
    DeltaStreamerFlags.Source hudi = deltaStreamer.translate(given);
    Map<String, String> flink = take("flink.");
    SourceRequest from = source.request(hudi, take("kafka."), location.settings(), spec);
    Translation translated =
        Translation.forWriting(given, key, Objects.requireNonNullElse(partitions, List.of()));
    options.putAll(translated.options());
    OptionParser.parse(options, LakeOptions.WRITE);
    if (hudi.used() && !translated.key().isEmpty() && !location.open().exists(Tables.PROPERTIES)) {
      // DeltaStreamer's default index keeps a key unique only within its partition.
      options.putIfAbsent(LakeOptions.INDEX_SCOPE.key(), "partition");
    }
    IngestRequest request =
        new IngestRequest(
            from,
            transform != null ? transform : hudi.transform(),
            location,
            translated.key(),
            flagOrOption("--ordering", ordering, "ordering.field"),
            translated.partitions().isEmpty() ? partitions : translated.partitions(),
            deleteField(),
            schema,
            ignored,
            optional,
            partial,
            addColumns,
            encoding,
            new TextFormats(dateOrder, numbers()),
            options,
            false);
    try (EmbeddedFlink embedded = new EmbeddedFlink()) {
      new IngestJob(request, flink, basis, console).run(embedded);
    }
  }

  /** Whether the rows pass through a query, be it given by a flag, an option or a file. */
  boolean transforms() {
    return transform != null || deltaStreamer.translate(new HashMap<>(given)).transform() != null;
  }

  private TextFormats.Numbers numbers() {
    if (decimalComma == null) {
      return TextFormats.Numbers.PLAIN;
    }
    return decimalComma ? TextFormats.Numbers.COMMA : TextFormats.Numbers.POINT;
  }

  /** Removes the options that have a prefix, and returns them without it. */
  private Map<String, String> take(String prefix) {
    Map<String, String> taken = new HashMap<>();
    for (String name : List.copyOf(given.keySet())) {
      if (name.startsWith(prefix)) {
        taken.put(name.substring(prefix.length()), given.remove(name));
      }
    }
    return taken;
  }

  /** An empty name stays among the options, where it keeps the table's delete field out. */
  private @Nullable String deleteField() {
    String name = flagOrOption("--delete-field", deleteField, LakeOptions.DELETE_FIELD.key());
    if (name != null && name.isEmpty()) {
      options.put(LakeOptions.DELETE_FIELD.key(), name);
      return null;
    }
    return name;
  }

  private @Nullable String flagOrOption(String flag, @Nullable String fromFlag, String option) {
    String fromOption = options.remove(option);
    if (fromFlag != null && fromOption != null && !fromFlag.equals(fromOption)) {
      throw new LakeException(
          flag + " and --option " + option + " name different columns. Give one of them.");
    }
    return fromFlag != null ? fromFlag : fromOption;
  }

  private void checkEncoding() {
    if (encoding != null
        && !(encoding.matches("\\p{Alnum}[\\w.:+-]*") && Charset.isSupported(encoding))) {
      throw new LakeException(
          "--encoding "
              + Text.quote(encoding)
              + " is not a character set. Some that are: windows-1252, ISO-8859-1, Shift_JIS.");
    }
  }

  @Override
  boolean showsOwnProgress() {
    return true;
  }
}
