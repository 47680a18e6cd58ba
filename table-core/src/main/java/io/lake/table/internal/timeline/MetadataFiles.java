package io.lake.table.internal.timeline;

import static io.lake.table.internal.timeline.MetadataSchemas.ACTION_INSTANT;
import static io.lake.table.internal.timeline.MetadataSchemas.CLEAN;
import static io.lake.table.internal.timeline.MetadataSchemas.CLEAN_FILE;
import static io.lake.table.internal.timeline.MetadataSchemas.CLEAN_PARTITION;
import static io.lake.table.internal.timeline.MetadataSchemas.CLEAN_PLAN;
import static io.lake.table.internal.timeline.MetadataSchemas.COMMIT;
import static io.lake.table.internal.timeline.MetadataSchemas.COMPACTION_OPERATION;
import static io.lake.table.internal.timeline.MetadataSchemas.COMPACTION_PLAN;
import static io.lake.table.internal.timeline.MetadataSchemas.HISTORY_ROW;
import static io.lake.table.internal.timeline.MetadataSchemas.INSTANT_INFO;
import static io.lake.table.internal.timeline.MetadataSchemas.RESTORE;
import static io.lake.table.internal.timeline.MetadataSchemas.RESTORE_PLAN;
import static io.lake.table.internal.timeline.MetadataSchemas.ROLLBACK;
import static io.lake.table.internal.timeline.MetadataSchemas.ROLLBACK_PARTITION;
import static io.lake.table.internal.timeline.MetadataSchemas.ROLLBACK_PLAN;
import static io.lake.table.internal.timeline.MetadataSchemas.ROLLBACK_REQUEST;
import static io.lake.table.internal.timeline.MetadataSchemas.SAVEPOINT;
import static io.lake.table.internal.timeline.MetadataSchemas.SAVEPOINT_PARTITION;
import static io.lake.table.internal.timeline.MetadataSchemas.WRITE_STAT;

import io.lake.table.spi.table.InstantTime;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.jspecify.annotations.Nullable;

/** Writes the contents of timeline files. Maps are keyed by partition path. */
public final class MetadataFiles {
  private static final String CLEAN_POLICY = "KEEP_LATEST_COMMITS";
  private static final double MEBIBYTE = 1 << 20;

  /**
   * A file that a commit wrote.
   *
   * @param logVersion 0 for a base file
   */
  public record WriteStat(
      String partition,
      String fileId,
      String fileName,
      int logVersion,
      long length,
      long inserts,
      long updates,
      long deletes) {}

  /** One file group of a compaction plan, with bare file names. */
  public record CompactionOperation(
      String partition,
      String fileId,
      InstantTime baseInstant,
      @Nullable String baseFile,
      long baseBytes,
      List<String> logFiles,
      long logBytes) {}

  /** An action that a rollback or restore removed, with the absolute paths of its files. */
  public record Undone(TimelineInstant instant, Map<String, List<String>> files) {}

  private MetadataFiles() {}

  /** The schema of a row in the timeline's history. */
  public static Schema historyRowSchema() {
    return HISTORY_ROW;
  }

  /**
   * A completed commit. Every one must carry the newest {@code schema} among its extras, or Hudi
   * loses added columns.
   */
  public static byte[] commit(String operation, Map<String, String> extras, List<WriteStat> stats) {
    return container(commitRecord(COMMIT, operation, extras, stats).build());
  }

  /** A completed commit that also ends file groups. */
  public static byte[] replaceCommit(
      String operation,
      Map<String, String> extras,
      List<WriteStat> stats,
      Map<String, List<String>> replacedFileIds) {
    return container(
        commitRecord(MetadataSchemas.REPLACE_COMMIT, operation, extras, stats)
            .set("partitionToReplaceFileIds", replacedFileIds)
            .build());
  }

  /** It never says CLUSTER, for which Hudi would expect a plan that it could run. */
  public static byte[] replaceRequest() {
    return container(
        new GenericRecordBuilder(MetadataSchemas.REPLACE_REQUEST)
            .set("operationType", "INSERT_OVERWRITE")
            .build());
  }

  private static GenericRecordBuilder commitRecord(
      Schema type, String operation, Map<String, String> extras, List<WriteStat> stats) {
    Map<String, List<GenericRecord>> byPartition = new TreeMap<>();
    stats.forEach(
        stat ->
            byPartition
                .computeIfAbsent(stat.partition(), p -> new ArrayList<>())
                .add(writeStat(stat)));
    return new GenericRecordBuilder(type)
        .set("partitionToWriteStats", byPartition)
        .set("compacted", operation.equals("COMPACT"))
        .set("extraMetadata", extras)
        .set("operationType", operation);
  }

  public static byte[] compactionPlan(List<CompactionOperation> operations) {
    return container(
        new GenericRecordBuilder(COMPACTION_PLAN)
            .set("operations", operations.stream().map(MetadataFiles::operation).toList())
            .build());
  }

  public static byte[] cleanPlan(
      InstantTime earliestRetained,
      InstantTime lastCommit,
      Map<String, List<String>> absolutePaths) {
    GenericRecord earliest =
        new GenericRecordBuilder(ACTION_INSTANT)
            .set("timestamp", earliestRetained.text())
            .set("action", Action.COMMIT.word())
            .set("state", "COMPLETED")
            .build();
    return container(
        new GenericRecordBuilder(CLEAN_PLAN)
            .set("earliestInstantToRetain", earliest)
            .set("lastCompletedCommitTimestamp", lastCommit.text())
            .set("policy", CLEAN_POLICY)
            .set("filesToBeDeletedPerPartition", Map.of())
            .set("partitionsToBeDeleted", List.of())
            .set(
                "filePathsToBeDeletedPerPartition",
                perPartition(
                    absolutePaths,
                    (partition, paths) -> paths.stream().map(MetadataFiles::cleanFile).toList()))
            .build());
  }

  public static byte[] clean(
      InstantTime time,
      InstantTime earliestRetained,
      InstantTime lastCommit,
      Map<String, List<String>> fileNames) {
    return container(
        new GenericRecordBuilder(CLEAN)
            .set("startCleanTime", time.text())
            .set("timeTakenInMillis", 0L)
            .set("totalFilesDeleted", count(fileNames))
            .set("earliestCommitToRetain", earliestRetained.text())
            .set("lastCompletedCommitTimestamp", lastCommit.text())
            .set(
                "partitionMetadata",
                perPartition(
                    fileNames,
                    (partition, names) ->
                        new GenericRecordBuilder(CLEAN_PARTITION)
                            .set("partitionPath", partition)
                            .set("policy", CLEAN_POLICY)
                            .set("deletePathPatterns", names)
                            .set("successDeleteFiles", names)
                            .set("failedDeleteFiles", List.of())
                            .set("isPartitionDeleted", false)
                            .build()))
            .build());
  }

  public static byte[] savepoint(
      String author, long epochMilli, String comment, Map<String, List<String>> fileNames) {
    return container(
        new GenericRecordBuilder(SAVEPOINT)
            .set("savepointedBy", author)
            .set("savepointedAt", epochMilli)
            .set("comments", comment)
            .set(
                "partitionMetadata",
                perPartition(
                    fileNames,
                    (partition, names) ->
                        new GenericRecordBuilder(SAVEPOINT_PARTITION)
                            .set("partitionPath", partition)
                            .set("savepointDataFile", names)
                            .build()))
            .build());
  }

  public static byte[] rollbackPlan(Undone undone) {
    Map<String, GenericRecord> requests =
        perPartition(
            undone.files(),
            (partition, paths) ->
                new GenericRecordBuilder(ROLLBACK_REQUEST)
                    .set("partitionPath", partition)
                    .set("fileId", "")
                    .set("latestBaseInstant", "")
                    .set("filesToBeDeleted", paths)
                    .build());
    return container(
        new GenericRecordBuilder(ROLLBACK_PLAN)
            .set("instantToRollback", instantInfo(undone))
            .set("RollbackRequests", List.copyOf(requests.values()))
            .build());
  }

  public static byte[] rollback(InstantTime time, Undone undone) {
    return container(rollbackRecord(time, undone));
  }

  public static byte[] restorePlan(InstantTime savepoint, List<Undone> undone) {
    return container(
        new GenericRecordBuilder(RESTORE_PLAN)
            .set("instantsToRollback", undone.stream().map(MetadataFiles::instantInfo).toList())
            .set("savepointToRestoreTimestamp", savepoint.text())
            .build());
  }

  public static byte[] restore(InstantTime time, List<Undone> undone) {
    Map<String, List<GenericRecord>> rollbacks = new TreeMap<>();
    undone.forEach(
        one -> rollbacks.put(one.instant().time().text(), List.of(rollbackRecord(time, one))));
    return container(
        new GenericRecordBuilder(RESTORE)
            .set("startRestoreTime", time.text())
            .set("timeTakenInMillis", 0L)
            .set("instantsToRollback", List.copyOf(rollbacks.keySet()))
            .set("hoodieRestoreMetadata", rollbacks)
            .set("restoreInstantInfo", undone.stream().map(MetadataFiles::instantInfo).toList())
            .build());
  }

  private static GenericRecord writeStat(WriteStat stat) {
    GenericRecordBuilder record =
        new GenericRecordBuilder(WRITE_STAT)
            .set("fileId", stat.fileId())
            .set("partitionPath", stat.partition())
            .set(
                "path",
                stat.partition().isEmpty()
                    ? stat.fileName()
                    : stat.partition() + "/" + stat.fileName())
            .set("prevCommit", "null")
            .set("numWrites", stat.inserts() + stat.updates())
            .set("numInserts", stat.inserts())
            .set("numUpdateWrites", stat.updates())
            .set("numDeletes", stat.deletes())
            .set("totalWriteErrors", 0L)
            .set("totalWriteBytes", stat.length())
            .set("fileSizeInBytes", stat.length());
    if (stat.logVersion() > 0) {
      record
          .set("logVersion", stat.logVersion())
          .set("logOffset", 0L)
          .set("baseFile", "")
          .set("logFiles", List.of(stat.fileName()));
    }
    return record.build();
  }

  private static GenericRecord operation(CompactionOperation operation) {
    double read = (operation.baseBytes() + operation.logBytes()) / MEBIBYTE;
    double written = operation.baseBytes() / MEBIBYTE;
    // Hudi cannot run a plan that lacks TOTAL_LOG_FILES_SIZE.
    Map<String, Double> metrics =
        Map.of(
            "TOTAL_LOG_FILES_SIZE",
            (double) operation.logBytes(),
            "TOTAL_LOG_FILES",
            (double) operation.logFiles().size(),
            "TOTAL_IO_READ_MB",
            read,
            "TOTAL_IO_WRITE_MB",
            written,
            "TOTAL_IO_MB",
            read + written);
    return new GenericRecordBuilder(COMPACTION_OPERATION)
        .set("baseInstantTime", operation.baseInstant().text())
        .set("deltaFilePaths", operation.logFiles())
        .set("dataFilePath", operation.baseFile())
        .set("fileId", operation.fileId())
        .set("partitionPath", operation.partition())
        .set("metrics", metrics)
        .build();
  }

  private static GenericRecord cleanFile(String path) {
    return new GenericRecordBuilder(CLEAN_FILE)
        .set("filePath", path)
        .set("isBootstrapBaseFile", false)
        .build();
  }

  private static GenericRecord rollbackRecord(InstantTime time, Undone undone) {
    return new GenericRecordBuilder(ROLLBACK)
        .set("startRollbackTime", time.text())
        .set("timeTakenInMillis", 0L)
        .set("totalFilesDeleted", count(undone.files()))
        .set("commitsRollback", List.of(undone.instant().time().text()))
        .set("instantsRollback", List.of(instantInfo(undone)))
        .set(
            "partitionMetadata",
            perPartition(
                undone.files(),
                (partition, paths) ->
                    new GenericRecordBuilder(ROLLBACK_PARTITION)
                        .set("partitionPath", partition)
                        .set("successDeleteFiles", paths)
                        .set("failedDeleteFiles", List.of())
                        .build()))
        .build();
  }

  private static GenericRecord instantInfo(Undone undone) {
    return new GenericRecordBuilder(INSTANT_INFO)
        .set("commitTime", undone.instant().time().text())
        .set("action", undone.instant().action().completesAs().word())
        .build();
  }

  private static <T> Map<String, T> perPartition(
      Map<String, List<String>> files, BiFunction<String, List<String>, T> describe) {
    Map<String, T> described = new TreeMap<>();
    files.forEach((partition, names) -> described.put(partition, describe.apply(partition, names)));
    return described;
  }

  private static int count(Map<String, List<String>> files) {
    return files.values().stream().mapToInt(List::size).sum();
  }

  private static byte[] container(GenericRecord record) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataFileWriter<GenericRecord> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
      writer.create(record.getSchema(), bytes).append(record);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
