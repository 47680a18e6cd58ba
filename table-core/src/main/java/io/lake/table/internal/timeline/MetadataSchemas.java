package io.lake.table.internal.timeline;

import io.lake.table.spi.data.Schemas;
import java.util.List;
import org.apache.avro.Schema;

/**
 * The Avro schemas of timeline files. Hudi resolves them by name, so they hold only the fields that
 * Lake fills in and those that have no default.
 */
final class MetadataSchemas {
  private static final Schema STRING = Schema.create(Schema.Type.STRING);
  private static final Schema INT = Schema.create(Schema.Type.INT);
  private static final Schema LONG = Schema.create(Schema.Type.LONG);
  private static final Schema BOOLEAN = Schema.create(Schema.Type.BOOLEAN);
  private static final Schema STRINGS = Schema.createArray(STRING);

  static final Schema WRITE_STAT =
      record(
          "WriteStat",
          optional("fileId", STRING),
          optional("path", STRING),
          optional("prevCommit", STRING),
          optional("numWrites", LONG),
          optional("numDeletes", LONG),
          optional("numUpdateWrites", LONG),
          optional("totalWriteBytes", LONG),
          optional("totalWriteErrors", LONG),
          optional("partitionPath", STRING),
          optional("numInserts", LONG),
          optional("fileSizeInBytes", LONG),
          optional("logVersion", INT),
          optional("logOffset", LONG),
          optional("baseFile", STRING),
          optional("logFiles", STRINGS));

  static final Schema COMMIT =
      record(
          "CommitMetadata",
          optional("partitionToWriteStats", Schema.createMap(Schema.createArray(WRITE_STAT))),
          optional("compacted", BOOLEAN),
          optional("extraMetadata", Schema.createMap(STRING)),
          version(1),
          optional("operationType", STRING));

  static final Schema REPLACE_COMMIT =
      record(
          "ReplaceCommitMetadata",
          optional("partitionToWriteStats", Schema.createMap(Schema.createArray(WRITE_STAT))),
          optional("compacted", BOOLEAN),
          optional("extraMetadata", Schema.createMap(STRING)),
          version(1),
          optional("operationType", STRING),
          optional("partitionToReplaceFileIds", Schema.createMap(STRINGS)));

  static final Schema REPLACE_REQUEST =
      record("RequestedReplaceMetadata", optional("operationType", STRING), version(1));

  static final Schema COMPACTION_OPERATION =
      record(
          "CompactionOperation",
          optional("baseInstantTime", STRING),
          optional("deltaFilePaths", STRINGS),
          optional("dataFilePath", STRING),
          optional("fileId", STRING),
          optional("partitionPath", STRING),
          optional("metrics", Schema.createMap(Schema.create(Schema.Type.DOUBLE))));

  static final Schema COMPACTION_PLAN =
      record(
          "CompactionPlan",
          optional("operations", Schema.createArray(COMPACTION_OPERATION)),
          version(2));

  static final Schema ACTION_INSTANT =
      record(
          "ActionInstant",
          required("timestamp", STRING),
          required("action", STRING),
          required("state", STRING));

  static final Schema CLEAN_FILE =
      record(
          "CleanFileInfo", optional("filePath", STRING), optional("isBootstrapBaseFile", BOOLEAN));

  static final Schema CLEAN_PLAN =
      record(
          "CleanerPlan",
          optional("earliestInstantToRetain", ACTION_INSTANT),
          required("lastCompletedCommitTimestamp", STRING),
          required("policy", STRING),
          optional("filesToBeDeletedPerPartition", Schema.createMap(STRINGS)),
          version(2),
          optional(
              "filePathsToBeDeletedPerPartition", Schema.createMap(Schema.createArray(CLEAN_FILE))),
          optional("partitionsToBeDeleted", STRINGS));

  static final Schema CLEAN_PARTITION =
      record(
          "CleanPartitionMetadata",
          required("partitionPath", STRING),
          required("policy", STRING),
          required("deletePathPatterns", STRINGS),
          required("successDeleteFiles", STRINGS),
          required("failedDeleteFiles", STRINGS),
          optional("isPartitionDeleted", BOOLEAN));

  static final Schema CLEAN =
      record(
          "CleanMetadata",
          required("startCleanTime", STRING),
          required("timeTakenInMillis", LONG),
          required("totalFilesDeleted", INT),
          required("earliestCommitToRetain", STRING),
          required("lastCompletedCommitTimestamp", STRING),
          required("partitionMetadata", Schema.createMap(CLEAN_PARTITION)),
          version(2));

  static final Schema INSTANT_INFO =
      record("InstantInfo", required("commitTime", STRING), required("action", STRING));

  static final Schema ROLLBACK_REQUEST =
      record(
          "RollbackRequest",
          required("partitionPath", STRING),
          optional("fileId", STRING),
          optional("latestBaseInstant", STRING),
          required("filesToBeDeleted", STRINGS));

  static final Schema ROLLBACK_PLAN =
      record(
          "RollbackPlan",
          optional("instantToRollback", INSTANT_INFO),
          optional("RollbackRequests", Schema.createArray(ROLLBACK_REQUEST)),
          version(1));

  static final Schema ROLLBACK_PARTITION =
      record(
          "RollbackPartitionMetadata",
          required("partitionPath", STRING),
          required("successDeleteFiles", STRINGS),
          required("failedDeleteFiles", STRINGS));

  static final Schema ROLLBACK =
      record(
          "RollbackMetadata",
          required("startRollbackTime", STRING),
          required("timeTakenInMillis", LONG),
          required("totalFilesDeleted", INT),
          required("commitsRollback", STRINGS),
          required("partitionMetadata", Schema.createMap(ROLLBACK_PARTITION)),
          version(1),
          required("instantsRollback", Schema.createArray(INSTANT_INFO)));

  static final Schema SAVEPOINT_PARTITION =
      record(
          "SavepointPartitionMetadata",
          required("partitionPath", STRING),
          required("savepointDataFile", STRINGS));

  static final Schema SAVEPOINT =
      record(
          "SavepointMetadata",
          required("savepointedBy", STRING),
          required("savepointedAt", LONG),
          required("comments", STRING),
          required("partitionMetadata", Schema.createMap(SAVEPOINT_PARTITION)),
          version(1));

  static final Schema RESTORE_PLAN =
      record(
          "RestorePlan",
          required("instantsToRollback", Schema.createArray(INSTANT_INFO)),
          version(2),
          optional("savepointToRestoreTimestamp", STRING));

  static final Schema RESTORE =
      record(
          "RestoreMetadata",
          required("startRestoreTime", STRING),
          required("timeTakenInMillis", LONG),
          required("instantsToRollback", STRINGS),
          required(
              "hoodieRestoreMetadata",
              Schema.createMap(Schema.createArray(Schemas.nullable(ROLLBACK)))),
          version(1),
          required("restoreInstantInfo", Schema.createArray(INSTANT_INFO)));

  static final Schema HISTORY_ROW =
      record(
          "LSMTimelineInstant",
          optional("instantTime", STRING),
          optional("completionTime", STRING),
          optional("action", STRING),
          optional("metadata", Schema.create(Schema.Type.BYTES)),
          optional("plan", Schema.create(Schema.Type.BYTES)),
          version(1));

  private MetadataSchemas() {}

  private static Schema record(String name, Schema.Field... fields) {
    return Schema.createRecord(
        "Hoodie" + name, null, "org.apache.hudi.avro.model", false, List.of(fields));
  }

  private static Schema.Field required(String name, Schema type) {
    return new Schema.Field(name, type);
  }

  private static Schema.Field optional(String name, Schema type) {
    return new Schema.Field(name, Schemas.nullable(type), null, Schema.Field.NULL_DEFAULT_VALUE);
  }

  private static Schema.Field version(int version) {
    return new Schema.Field("version", INT, null, version);
  }
}
