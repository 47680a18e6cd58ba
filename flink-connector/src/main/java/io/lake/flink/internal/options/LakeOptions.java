package io.lake.flink.internal.options;

import static org.apache.flink.configuration.ConfigOptions.key;

import io.lake.flink.internal.sink.SinkTuning;
import io.lake.table.spi.data.ColumnRule;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.CommitFollower;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.table.TableSettings;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.source.lookup.LookupOptions;

/** Every option, by the side that uses it. {@code docs/options.md} is generated from these. */
public final class LakeOptions {
  public static final ConfigOption<String> PATH =
      key("path")
          .stringType()
          .noDefaultValue()
          .withDescription("The table's directory, as a local path or a URI. Required.");

  public static final ConfigOption<String> GCP_CREDENTIALS_FILE =
      key(TableLocation.GCP_CREDENTIALS_FILE)
          .stringType()
          .noDefaultValue()
          .withDescription(
              "The path, on every machine, of a Google service account's JSON key, for Cloud Storage and BigQuery. Without it, application default credentials are used.");

  public static final ConfigOption<String> TABLE_NAME =
      key("table.name")
          .stringType()
          .noDefaultValue()
          .withDescription("The name that a new table records. Without it, that of its directory.");

  public static final ConfigOption<TableDefinition.Type> TABLE_TYPE =
      key("table.type")
          .enumType(TableDefinition.Type.class)
          .defaultValue(TableDefinition.Type.MERGE_ON_READ)
          .withDescription(
              "Whether a commit adds logs, or rewrites base files for readers that see nothing else. An existing table keeps its own, and one with no key is always copy-on-write.");

  public static final ConfigOption<OverwriteMode> OVERWRITE =
      key("write.overwrite")
          .enumType(OverwriteMode.class)
          .defaultValue(OverwriteMode.DYNAMIC)
          .withDescription(
              "Whether INSERT OVERWRITE replaces only the partitions that it has rows for, or all that match its PARTITION clause, which with no clause is the whole table.");

  public static final ConfigOption<String> ORDERING_FIELD =
      key("ordering.field")
          .stringType()
          .noDefaultValue()
          .withDescription(
              "The column whose greatest value wins among the rows of a key. Without one, the last arrival wins. An existing table keeps its own.");

  public static final ConfigOption<Boolean> FIRST_ROW =
      key("merge.first-row")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "Whether a key keeps its first row, and later ones are dropped. An existing table keeps its own.");

  /** These stand for a key with any column's name, which {@link ColumnOptions} reads. */
  private static final List<ConfigOption<?>> BY_COLUMN =
      List.of(
          key("column.<name>.merge")
              .enumType(ColumnRule.Merge.class)
              .defaultValue(ColumnRule.Merge.LAST_VALUE)
              .withDescription(
                  "What the column's stored value and a new one make. An existing column keeps its own."),
          key("column.<name>.orders")
              .stringType()
              .noDefaultValue()
              .withDescription(
                  "The columns, with commas between them, that this one orders in the place of `ordering.field`. An existing column keeps its own order."),
          key("column.<name>.default")
              .stringType()
              .noDefaultValue()
              .withDescription(
                  "What the column holds in rows that have never set it, those from before it was added included. An existing column keeps its own."));

  public static final ConfigOption<String> DELETE_FIELD =
      key(TableSettings.DELETE_FIELD)
          .stringType()
          .noDefaultValue()
          .withDescription(
              "A BOOLEAN column. A row in which it is true deletes its key. Empty for none, where the table remembers one.");

  public static final ConfigOption<TableDefinition.IndexScope> INDEX_SCOPE =
      key("index.scope")
          .enumType(TableDefinition.IndexScope.class)
          .defaultValue(TableDefinition.IndexScope.GLOBAL)
          .withDescription(
              "Where a key is unique: in the whole table, so that a new partition value moves the row, or only within its partition. An existing table keeps its own.");

  public static final ConfigOption<Boolean> HIVE_STYLE =
      key("partition.hive-style")
          .booleanType()
          .defaultValue(true)
          .withDescription(
              "Whether a partition's directory is `column=value`, or just the value. An existing table keeps its own.");

  public static final ConfigOption<Boolean> URL_ENCODE =
      key("partition.url-encode")
          .booleanType()
          .defaultValue(true)
          .withDescription(
              "Whether special characters in a partition value are percent-encoded. Without that, a value that needs it is refused. An existing table keeps its own.");

  public static final ConfigOption<Boolean> DROP_PARTITION_COLUMNS =
      key("drop.partition.columns")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "Whether base files leave out the partition columns, for engines that take them from the path and refuse to find them twice. An existing table keeps its own.");

  public static final ConfigOption<Integer> SINK_PARALLELISM =
      key("sink.parallelism")
          .intType()
          .noDefaultValue()
          .withDescription("How many tasks write. Without it, Flink decides.");

  public static final ConfigOption<ReadView> READ_VIEW =
      key("read.view")
          .enumType(ReadView.class)
          .defaultValue(ReadView.SNAPSHOT)
          .withDescription(
              "Whether to read every committed change, or only base files, which is faster and as fresh as the last compaction.");

  public static final ConfigOption<String> READ_AS_OF =
      key("read.as-of")
          .stringType()
          .noDefaultValue()
          .withDescription(
              "Reads the table as it was at this instant or time. With `read.from`, the end of the range.");

  public static final ConfigOption<String> READ_FROM =
      key("read.from")
          .stringType()
          .noDefaultValue()
          .withDescription("Reads only what changed after this instant or time.");

  public static final ConfigOption<Boolean> READ_DELETES =
      key("read.deletes")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "Whether a bounded read with `read.from` also reports the deleted keys. A streaming read always does.");

  public static final ConfigOption<Boolean> READ_STREAMING =
      key("read.streaming")
          .booleanType()
          .defaultValue(false)
          .withDescription(
              "Whether to go on reading the changes of every commit, after a snapshot or from `read.from`.");

  public static final ConfigOption<String> READ_CONSUMER =
      key("read.consumer")
          .stringType()
          .noDefaultValue()
          .withDescription(
              "A name under which a streaming read keeps unread changes from being cleaned, and resumes with no state.");

  public static final ConfigOption<Duration> READ_CONSUMER_LIMIT =
      key("read.consumer-limit")
          .durationType()
          .defaultValue(CommitFollower.DEFAULT_CONSUMER_LIMIT)
          .withDescription("How long a consumer that is stopped or stuck holds back cleaning.");

  public static final ConfigOption<Integer> SCAN_PARALLELISM =
      key("scan.parallelism")
          .intType()
          .noDefaultValue()
          .withDescription("How many tasks read, in SQL. Without it, Flink decides.");

  public static final ConfigOption<Duration> LOOKUP_REFRESH_INTERVAL =
      key("lookup.refresh-interval")
          .durationType()
          .defaultValue(Duration.ofSeconds(5))
          .withDescription(
              "How often a lookup join looks for new commits. Flink's own `lookup.*` options apply too.");

  /** Flink's standard options for a lookup join, which Flink documents. */
  public static final List<ConfigOption<?>> FLINK_LOOKUP =
      List.of(
          LookupOptions.CACHE_TYPE,
          LookupOptions.MAX_RETRIES,
          LookupOptions.PARTIAL_CACHE_EXPIRE_AFTER_ACCESS,
          LookupOptions.PARTIAL_CACHE_EXPIRE_AFTER_WRITE,
          LookupOptions.PARTIAL_CACHE_CACHE_MISSING_KEY,
          LookupOptions.PARTIAL_CACHE_MAX_ROWS,
          LookupOptions.FULL_CACHE_RELOAD_STRATEGY,
          LookupOptions.FULL_CACHE_PERIODIC_RELOAD_INTERVAL,
          LookupOptions.FULL_CACHE_PERIODIC_RELOAD_SCHEDULE_MODE,
          LookupOptions.FULL_CACHE_TIMED_RELOAD_ISO_TIME,
          LookupOptions.FULL_CACHE_TIMED_RELOAD_INTERVAL_IN_DAYS);

  /** What a sink takes besides the path. */
  public static final List<ConfigOption<?>> WRITE =
      Stream.<ConfigOption<?>>concat(
              Stream.of(
                  TABLE_NAME,
                  TABLE_TYPE,
                  ORDERING_FIELD,
                  FIRST_ROW,
                  DELETE_FIELD,
                  INDEX_SCOPE,
                  HIVE_STYLE,
                  URL_ENCODE,
                  DROP_PARTITION_COLUMNS,
                  SINK_PARALLELISM),
              Stream.concat(BY_COLUMN.stream(), SinkTuning.OPTIONS.stream()))
          .toList();

  /** What a source takes besides the path, in SQL and in the DataStream API. */
  public static final List<ConfigOption<?>> READ =
      List.of(
          READ_VIEW,
          READ_AS_OF,
          READ_FROM,
          READ_DELETES,
          READ_STREAMING,
          READ_CONSUMER,
          READ_CONSUMER_LIMIT);

  /** What a table's {@code WITH} clause takes besides the connector. */
  public static final List<ConfigOption<?>> SQL =
      Stream.<List<ConfigOption<?>>>of(
              List.of(PATH, GCP_CREDENTIALS_FILE),
              WRITE,
              List.of(OVERWRITE),
              READ,
              List.of(SCAN_PARALLELISM, LOOKUP_REFRESH_INTERVAL),
              FLINK_LOOKUP)
          .flatMap(List::stream)
          .toList();

  private LakeOptions() {}
}
