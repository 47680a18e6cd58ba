package io.lake.flink.internal.options;

import static io.lake.flink.internal.options.Alias.noted;
import static io.lake.flink.internal.options.Alias.only;
import static io.lake.flink.internal.options.Alias.to;

import io.lake.flink.internal.options.Alias.Setting;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.values.Values;
import java.util.List;
import java.util.stream.Stream;

/**
 * The options of Hudi's Flink connector, so that its DDL works with only the connector's name
 * changed. To take another, add a row; {@code docs/moving.md} lists them for users.
 */
final class HudiAliases {
  private static final String ORDERING = LakeOptions.ORDERING_FIELD.key();
  private static final String SCOPE = LakeOptions.INDEX_SCOPE.key();
  private static final String UTC =
      "Lake never converts by the JVM's time zone. Remove the option, and convert in the query.";

  /** What readers and writers both need. */
  static final List<Alias> TABLE =
      List.of(
          Alias.of(
              HudiAliases::tableType,
              "table.type",
              "hoodie.table.type",
              "hoodie.datasource.write.table.type"),
          Alias.of((given, out) -> out.keyBy(given), "hoodie.datasource.write.recordkey.field"),
          Alias.of(
              (given, out) -> out.partitionBy(given),
              "hoodie.datasource.write.partitionpath.field"));

  static final List<Alias> WRITE =
      List.of(
          Alias.of(to(LakeOptions.TABLE_NAME.key()), "hoodie.table.name"),
          Alias.of(
              HudiAliases::ordering,
              "ordering.fields",
              "hoodie.table.ordering.fields",
              "precombine.field",
              "write.precombine.field",
              "hoodie.datasource.write.precombine.field"),
          Alias.of(
              to(LakeOptions.HIVE_STYLE.key()), "hoodie.datasource.write.hive_style_partitioning"),
          Alias.of(
              to(LakeOptions.URL_ENCODE.key()), "hoodie.datasource.write.partitionpath.urlencode"),
          Alias.of(
              to(LakeOptions.DROP_PARTITION_COLUMNS.key()),
              "hoodie.datasource.write.drop.partition.columns"),
          Alias.of(
              only(
                  "(org\\.apache\\.hudi\\.keygen\\.)?(simple|complex|non_?partition(ed)?)(_?avro)?(KeyGenerator)?",
                  "Lake spells keys and partitions from plain column values. Compute the value in a column, and remove the option."),
              "hoodie.datasource.write.keygenerator.class",
              "hoodie.datasource.write.keygenerator.type"),
          Alias.of(
              only(
                  "(?-i)" + Values.NULL_PARTITION,
                  "Readers take only "
                      + Values.NULL_PARTITION
                      + " for null. Remove the option, or replace nulls with COALESCE."),
              "partition.default_name"),
          Alias.of(HudiAliases::operation, "write.operation", "hoodie.datasource.write.operation"),
          Alias.of(
              HudiAliases::merging,
              "payload.class",
              "write.payload.class",
              "hoodie.write.record.merge.mode"),
          Alias.of(
              only(
                  "false",
                  "Lake stores no change log, but a streaming read reports updates and deletes. Remove the option."),
              "changelog.enabled",
              "cdc.enabled"),
          Alias.of(HudiAliases::indexType, "index.type", "hoodie.index.type"),
          Alias.of(
              (given, out) -> out.set(SCOPE, given.flag() ? "global" : "partition", given),
              "index.global.enabled"),
          Alias.of(
              only(
                  "-[\\d.]+|0+(\\.0*)?",
                  "Lake's index never forgets a live key. Remove the option."),
              "index.state.ttl"),
          Alias.of(
              only("\\.\\*", "Lake's index covers every partition. Remove the option."),
              "index.partition.regex"),
          Alias.of(
              only("false", "Lake never drops a row silently. Remove the option."),
              "write.ignore.failed"),
          Alias.of(only("true", UTC), "write.utc-timezone"),
          Alias.of(
              only(
                  "single_writer",
                  "A Lake table has one writer at a time. Stop the others, and remove the option."),
              "hoodie.write.concurrency.mode"),
          Alias.of(
              only(
                  "eager|lazy",
                  "Lake always removes the files of a failed write. Remove the option."),
              "hoodie.cleaner.policy.failed.writes"),
          Alias.of(to(LakeOptions.SINK_PARALLELISM.key()), "write.tasks"),
          Alias.of(to("write.buffer-size", "mb"), "write.batch.size"),
          Alias.of(HudiAliases::taskMemory, "write.task.max.size"),
          Alias.of(to("write.target-file-size", "mb"), "write.parquet.max.file.size"),
          Alias.of(to("write.target-file-size", "bytes"), "hoodie.parquet.max.file.size"),
          Alias.of(
              unless("compaction.enabled", "false"),
              "compaction.async.enabled",
              "compaction.schedule.enabled"),
          Alias.of(to("compaction.freshness", "s"), "compaction.delta_seconds"),
          Alias.of(unless("clean.retention", "36500 d"), "clean.async.enabled"),
          Alias.of(to("clean.retention", "h"), "clean.retain_hours"),
          Alias.of(to("clean.retained-commits"), "clean.retain_commits"),
          Alias.of(HudiAliases::cleanPolicy, "clean.policy"),
          noted(
              "hoodie.database.name",
              "metadata.enabled",
              "hoodie.metadata.enable",
              "hoodie.write.lock."),
          noted(
              "write.precombine",
              "write.insert.drop.duplicates",
              "write.insert.deduplicate",
              "write.insert.cluster"),
          // The bucket options count only with the bucket index, which is refused.
          noted(
              "index.bootstrap.enabled",
              "hoodie.bucket.index.num.buckets",
              "hoodie.bucket.index.hash.field",
              "hoodie.index.bucket.engine"),
          noted(
              "write.bucket_assign.tasks",
              "write.index_bootstrap.tasks",
              "write.rate.limit",
              "write.merge.max_memory"),
          noted(
              "write.parquet.block.size",
              "write.parquet.page.size",
              "hoodie.parquet.compression.codec"),
          noted("write.log.max.size", "hoodie.logfile.max.size", "write.log_block.size"),
          noted(
              "write.bulk_insert.shuffle_input",
              "write.bulk_insert.sort_input",
              "write.sort.memory"),
          noted(
              "compaction.tasks",
              "compaction.trigger.strategy",
              "compaction.delta_commits",
              "compaction.max_memory",
              "compaction.target_io",
              "compaction.timeout.seconds"),
          noted("clean.retain_file_versions", "archive.min_commits", "archive.max_commits"),
          noted(
              "clustering.schedule.enabled",
              "clustering.async.enabled",
              "clustering.delta_commits"));

  static final List<Alias> READ =
      List.of(
          Alias.of(to(LakeOptions.READ_STREAMING.key()), "read.streaming.enabled"),
          Alias.of(HudiAliases::startCommit, "read.start-commit", "read.streaming.start-commit"),
          Alias.of(
              (given, out) -> out.set(LakeOptions.READ_AS_OF.key(), instant(given).text(), given),
              "read.end-commit"),
          Alias.of(to(LakeOptions.SCAN_PARALLELISM.key()), "read.tasks"),
          Alias.of(HudiAliases::queryType, "hoodie.datasource.query.type"),
          Alias.of(only("true", UTC), "read.utc-timezone"),
          noted(
              "read.streaming.check-interval",
              "read.streaming.skip_compaction",
              "read.streaming.skip_clustering"));

  private HudiAliases() {}

  static Stream<String> keys() {
    return Stream.of(TABLE, WRITE, READ)
        .flatMap(List::stream)
        .flatMap(alias -> alias.keys().stream());
  }

  /** For a switch that is on by default: turning it off forces a value on Lake's option. */
  private static Alias.Rule unless(String lakeKey, String value) {
    return (given, out) -> {
      if (!given.flag()) {
        out.force(lakeKey, value);
      }
    };
  }

  private static void tableType(Setting given, Translation out) {
    out.set(LakeOptions.TABLE_TYPE.key(), given.value().replace('_', '-'), given);
  }

  private static void ordering(Setting given, Translation out) {
    if (given.columns().size() > 1) {
      throw given.refusal("Lake orders by one column. Combine them into one in the query.");
    }
    if (given.is("no_precombine")) {
      out.unordered(given);
    } else if (!given.is("")) {
      out.set(ORDERING, given.value(), given);
    }
  }

  private static void operation(Setting given, Translation out) {
    if (!given.is("upsert", "insert", "bulk_insert")) {
      throw given.refusal("Remove the option, and use INSERT OVERWRITE or DELETE.");
    }
    if (given.is("insert")) {
      out.force(ORDERING, null);
      out.force(SCOPE, null);
    }
    out.atEnd(
        () -> {
          if (given.is("insert") && !out.key().isEmpty()) {
            throw given.refusal(
                "A table with a key has one row for each. Remove the key to append every row, or the option to upsert.");
          }
          if (given.is("upsert") && out.key().isEmpty()) {
            throw given.refusal("The table has no key. Add PRIMARY KEY (...) NOT ENFORCED.");
          }
        });
  }

  private static void merging(Setting given, Translation out) {
    String model = "org.apache.hudi.common.model.";
    if (given.is("COMMIT_TIME_ORDERING", model + "OverwriteWithLatestAvroPayload")) {
      out.unordered(given);
      out.force(ORDERING, null);
    } else if (!given.is(
        "EVENT_TIME_ORDERING",
        model + "EventTimeAvroPayload",
        model + "DefaultHoodieRecordPayload")) {
      throw given.refusal(
          "Lake keeps the whole row that has the greatest ordering value, or that came last. Merge rows in the query, and remove the option.");
    }
  }

  private static void indexType(Setting given, Translation out) {
    if (given.is("BLOOM", "SIMPLE")) {
      out.set(SCOPE, "partition", given);
    } else if (given.is("GLOBAL_BLOOM", "GLOBAL_SIMPLE")) {
      out.set(SCOPE, "global", given);
    } else if (given.is("BUCKET")) {
      throw given.refusal(
          "Lake does not keep a bucket layout, which other writers would rely on. If none does, replace the option with 'index.scope' = 'partition'.");
    } else if (!given.is("FLINK_STATE")) {
      throw given.refusal("Lake has an index of its own. Replace the option with 'index.scope'.");
    }
  }

  /** A policy that is named without its amount has Hudi's default for that. */
  private static void cleanPolicy(Setting given, Translation out) {
    if (given.is("KEEP_LATEST_COMMITS")) {
      out.fallBack("clean.retained-commits", "30");
    } else if (given.is("KEEP_LATEST_BY_HOURS")) {
      out.fallBack("clean.retention", "24 h");
    } else {
      throw given.refusal(
          "Lake keeps history by time or by commits. Replace the option with 'clean.retention' or 'clean.retained-commits'.");
    }
  }

  /** Hudi's figure also covers merging, and its buffers get what is left. */
  private static void taskMemory(Setting given, Translation out) {
    out.fallBack("write.buffer-size", Math.max(1, given.number().longValue() / 4) + " mb");
  }

  /** Hudi's start is part of the range, and Lake's is not. */
  private static void startCommit(Setting given, Translation out) {
    InstantTime after = given.is("earliest") ? InstantTime.ZERO : instant(given).plusMillis(-1);
    out.set(LakeOptions.READ_FROM.key(), after.text(), given);
  }

  private static InstantTime instant(Setting given) {
    if (!given.value().matches("\\d{14}(\\d{3})?")) {
      throw given.refusal("Give a time as yyyyMMddHHmmss or yyyyMMddHHmmssSSS.");
    }
    return new InstantTime(given.value()).plusMillis(0);
  }

  private static void queryType(Setting given, Translation out) {
    if (given.is("incremental")) {
      out.atEnd(
          () -> {
            if (!out.options().containsKey(LakeOptions.READ_FROM.key())) {
              throw given.refusal("Add 'read.start-commit'.");
            }
          });
    } else {
      out.set(LakeOptions.READ_VIEW.key(), given.value().replace('_', '-'), given);
    }
  }
}
