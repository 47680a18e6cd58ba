package io.lake.table.internal.scan;

import com.fasterxml.jackson.databind.JsonNode;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.MetadataReader;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** What a reader needs from the contents of the active timeline's files. */
final class TimelineFiles {
  private final Storage storage;
  private final TableProperties properties;
  private final Timeline timeline;

  TimelineFiles(Storage storage, TableProperties properties, Timeline timeline) {
    this.storage = storage;
    this.properties = properties;
    this.timeline = timeline;
  }

  /** The schema of the newest commit that has one, among those up to a time if one is given. */
  Optional<Schema> schema(@Nullable InstantTime last, TableFeatures features) throws IOException {
    for (TimelineInstant commit : newestFirst(timeline.commits())) {
      if (last != null && commit.time().isAfter(last)) {
        continue;
      }
      JsonNode extra = read(commit).path("extraMetadata");
      if (extra.has("latest_schema")) {
        throw features.refusal("schema on read (hoodie.schema.on.read.enable)");
      }
      String json = extra.path("schema").asText("");
      if (json.startsWith("{")) {
        return Optional.of(parseSchema(json, commit));
      }
    }
    return Optional.empty();
  }

  /** Whether a commit says how far Hudi's DeltaStreamer had read its source. */
  boolean hasStreamerCheckpoint() throws IOException {
    for (TimelineInstant commit : timeline.commits()) {
      if (read(commit).path("extraMetadata").properties().stream()
          .anyMatch(entry -> entry.getKey().contains("streamer.checkpoint.key"))) {
        return true;
      }
    }
    return false;
  }

  /** The file groups that replace commits ended, each with the instant of its end. */
  Map<FileGroupId, InstantTime> replacedGroups() throws IOException {
    Map<FileGroupId, InstantTime> replaced = new HashMap<>();
    for (TimelineInstant commit : timeline.commits()) {
      if (commit.action().completesAs() == Action.REPLACE_COMMIT) {
        for (Map.Entry<String, JsonNode> partition :
            read(commit).path("partitionToReplaceFileIds").properties()) {
          for (JsonNode fileId : partition.getValue()) {
            replaced.putIfAbsent(
                new FileGroupId(partition.getKey(), fileId.asText()), commit.time());
          }
        }
      }
    }
    return replaced;
  }

  /** The data files that a commit says it wrote. */
  List<DataFile> filesOf(TimelineInstant commit) throws IOException {
    List<DataFile> files = new ArrayList<>();
    for (Map.Entry<String, JsonNode> partition :
        read(commit).path("partitionToWriteStats").properties()) {
      for (JsonNode written : partition.getValue()) {
        String path = written.path("path").asText("");
        long length = written.path("fileSizeInBytes").asLong();
        // A writer that got no row may report a file that it never made.
        FileName.parse(path.substring(path.lastIndexOf('/') + 1))
            .filter(name -> length > 0)
            .ifPresent(
                name ->
                    files.add(
                        new DataFile(
                            partition.getKey(), name, length, DataFile.UNKNOWN, DataFile.UNKNOWN)));
      }
    }
    return files;
  }

  /** The earliest instant whose snapshot cleaning has spared. A pending clean counts. */
  InstantTime earliestRetained() throws IOException {
    InstantTime earliest = InstantTime.ZERO;
    for (TimelineInstant clean : newestFirst(actions(Action.CLEAN))) {
      JsonNode file = read(clean);
      String retained =
          clean.isCompleted()
              ? file.path("earliestCommitToRetain").asText("")
              : file.path("earliestInstantToRetain").path("timestamp").asText("");
      if (retained.isEmpty() && file.path("totalFilesDeleted").asInt(1) > 0) {
        // Cleaning by file versions promises nothing about the snapshots before it.
        retained = file.path("lastCompletedCommitTimestamp").asText("");
        retained = retained.isEmpty() ? clean.time().text() : retained;
      }
      if (!retained.isEmpty()) {
        earliest = InstantTime.max(earliest, new InstantTime(retained));
        if (clean.isCompleted()) {
          break;
        }
      }
    }
    return earliest;
  }

  /** Whether a savepoint keeps the snapshot as of this time. */
  boolean isSaved(InstantTime time) {
    Set<InstantTime> saved =
        actions(Action.SAVEPOINT).stream()
            .filter(TimelineInstant::isCompleted)
            .map(TimelineInstant::time)
            .collect(Collectors.toSet());
    return timeline.commits().stream()
        .filter(commit -> saved.contains(commit.time()))
        .anyMatch(commit -> commit.time().equals(time) || commit.completedAt().equals(time));
  }

  /** A later restore or rollback that took back rows which a reader at this time has seen. */
  Optional<TimelineInstant> undoing(InstantTime time) throws IOException {
    for (TimelineInstant instant : timeline.instants()) {
      boolean restore = instant.action() == Action.RESTORE;
      if (instant.isCompleted()
          && instant.time().isAfter(time)
          && (restore || instant.action() == Action.ROLLBACK)) {
        for (JsonNode undone :
            read(instant).path(restore ? "instantsToRollback" : "commitsRollback")) {
          // A rollback from behind a commit that stands is of a failed one, which nobody has seen.
          String text = undone.asText();
          if (text.compareTo(time.text()) <= 0 && (restore || !hasCommitIn(text, time))) {
            return Optional.of(instant);
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Whether a commit updated, deleted or overwrote rows. Clustering only moves them. */
  boolean altersRows(TimelineInstant commit) throws IOException {
    JsonNode file = read(commit);
    if (file.path("operationType").asText("").equals("CLUSTER")) {
      return false;
    }
    for (JsonNode replaced : file.path("partitionToReplaceFileIds")) {
      if (!replaced.isEmpty()) {
        return true;
      }
    }
    for (JsonNode partition : file.path("partitionToWriteStats")) {
      for (JsonNode written : partition) {
        if (written.path("numDeletes").asLong() + written.path("numUpdateWrites").asLong() > 0) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean hasCommitIn(String after, InstantTime last) {
    return timeline.commits().stream()
        .anyMatch(
            commit -> commit.time().text().compareTo(after) > 0 && !commit.time().isAfter(last));
  }

  private List<TimelineInstant> actions(Action action) {
    return timeline.instants().stream().filter(instant -> instant.action() == action).toList();
  }

  private static List<TimelineInstant> newestFirst(List<TimelineInstant> instants) {
    List<TimelineInstant> reversed = new ArrayList<>(instants);
    Collections.reverse(reversed);
    return reversed;
  }

  /** The completed file, or the plan of an action that is pending. */
  private JsonNode read(TimelineInstant instant) throws IOException {
    return MetadataReader.read(storage, pathOf(instant));
  }

  private String pathOf(TimelineInstant instant) {
    String directory = properties.timelineDirectory();
    if (!instant.isCompleted()) {
      return directory
          + "/"
          + TimelineInstant.requested(instant.time(), instant.action()).fileName();
    }
    return directory.equals(".hoodie")
        ? directory + "/" + instant.time() + "." + instant.action().completesAs().word()
        : directory + "/" + instant.fileName();
  }

  private Schema parseSchema(String json, TimelineInstant commit) {
    try {
      return Schemas.withoutMetaColumns(Schemas.parseRecord(json));
    } catch (MalformedDataException e) {
      throw new DamagedFileException(storage, pathOf(commit), String.valueOf(e.getMessage()));
    }
  }
}
