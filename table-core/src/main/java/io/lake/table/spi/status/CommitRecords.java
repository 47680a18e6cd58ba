package io.lake.table.spi.status;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.lake.table.internal.layout.TableProperties;
import io.lake.table.internal.owner.Commit;
import io.lake.table.internal.owner.SchemaCommits;
import io.lake.table.internal.owner.Tally;
import io.lake.table.internal.scan.ArchivedCommits;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.MetadataReader;
import io.lake.table.internal.timeline.Timeline;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/** Reads what commits say about themselves. */
final class CommitRecords {
  private final Storage storage;
  private final TableProperties properties;
  private final Map<String, List<String>> columnsBySchema = new HashMap<>();

  CommitRecords(Storage storage) throws IOException {
    this.storage = storage;
    this.properties = TableProperties.require(storage);
  }

  List<TableStatus.Commit> active() throws IOException {
    List<TableStatus.Commit> commits = new ArrayList<>();
    for (TimelineInstant instant :
        Timeline.load(storage, properties.timelineDirectory()).commits()) {
      contentOf(instant).ifPresent(content -> commits.add(describe(instant, content)));
    }
    return commits;
  }

  /** Of older commits, only the first and those that change the schema are parsed. */
  TableStatus.Past past(int most) throws IOException {
    Comparator<TimelineInstant> order =
        Comparator.comparing(TimelineInstant::completedAt).thenComparing(TimelineInstant::time);
    NavigableMap<TimelineInstant, byte[]> newest = new TreeMap<>(order);
    NavigableMap<TimelineInstant, byte[]> older = new TreeMap<>(order);
    BiConsumer<TimelineInstant, byte[]> keep =
        (instant, content) -> {
          newest.put(instant, content);
          if (newest.size() > most) {
            Map.Entry<TimelineInstant, byte[]> oldest = requireNonNull(newest.pollFirstEntry());
            if (older.isEmpty()
                || order.compare(oldest.getKey(), older.firstKey()) < 0
                || new String(oldest.getValue(), StandardCharsets.ISO_8859_1)
                    .contains(SchemaCommits.OPERATION)) {
              older.put(oldest.getKey(), oldest.getValue());
            }
          }
        };
    for (TimelineInstant instant :
        Timeline.load(storage, properties.timelineDirectory()).commits()) {
      contentOf(instant).ifPresent(content -> keep.accept(instant, content));
    }
    new ArchivedCommits(storage, properties)
        .forEach((instant, content) -> keep.accept(instant, content.copy()));
    List<TableStatus.Commit> all =
        Stream.of(older, newest)
            .flatMap(part -> part.entrySet().stream())
            .map(commit -> describe(commit.getKey(), commit.getValue()))
            .toList();
    return new TableStatus.Past(all.subList(older.size(), all.size()), changesIn(all));
  }

  private static List<TableStatus.SchemaChange> changesIn(List<TableStatus.Commit> commits) {
    List<TableStatus.SchemaChange> changes = new ArrayList<>();
    List<String> before = List.of();
    for (TableStatus.Commit commit : commits) {
      if (!commit.columns().isEmpty() && !commit.columns().equals(before)) {
        changes.add(
            new TableStatus.SchemaChange(
                commit.instant(),
                without(commit.columns(), before),
                without(before, commit.columns())));
        before = commit.columns();
      }
    }
    return changes;
  }

  private static List<String> without(List<String> all, List<String> some) {
    return all.stream().filter(column -> !some.contains(column)).toList();
  }

  private Optional<byte[]> contentOf(TimelineInstant instant) throws IOException {
    // Table version 6 leaves the completion time out of the name.
    String name =
        instant.completedAt().equals(instant.time()) && properties.tableId() == null
            ? instant.fileName().replace("_" + instant.time(), "")
            : instant.fileName();
    try {
      return Optional.of(storage.read(properties.timelineDirectory() + "/" + name));
    } catch (NoSuchFileException archivedMeanwhile) {
      return Optional.empty();
    }
  }

  private TableStatus.Commit describe(TimelineInstant instant, byte[] content) {
    JsonNode commit = MetadataReader.parse(storage, instant.fileName(), content);
    JsonNode extras = commit.path("extraMetadata");
    JsonNode files = commit.path("partitionToWriteStats");
    String operation = commit.path("operationType").asText();
    Map<String, Long> rows = new LinkedHashMap<>();
    Tally.OUTCOMES.stream()
        .filter(outcome -> extras.has(Tally.PREFIX + outcome))
        .forEach(outcome -> rows.put(outcome, extras.path(Tally.PREFIX + outcome).asLong()));
    if (rows.isEmpty()
        && !operation.equals("COMPACT")
        && !operation.equals(Commit.CLUSTER)
        && (instant.action() == Action.DELTA_COMMIT || !extras.has(Tally.WRITER))) {
      rows.putAll(
          Map.of(
              "inserted",
              sum(files, "numInserts"),
              "updated",
              sum(files, "numUpdateWrites"),
              "deleted",
              sum(files, "numDeletes")));
    }
    if (instant.action() == Action.REPLACE_COMMIT) {
      // Nobody reads the rows that it replaces.
      rows.remove("deleted");
    }
    return new TableStatus.Commit(
        instant.time().text(),
        instant.action().word(),
        operation,
        rows,
        sum(files, "totalWriteBytes"),
        extras.has(Tally.MILLIS) ? extras.path(Tally.MILLIS).asLong() : null,
        extras.path(Tally.WRITER).textValue(),
        columnsBySchema.computeIfAbsent(extras.path("schema").asText(), CommitRecords::columnsOf));
  }

  private static long sum(JsonNode files, String field) {
    return files.findValues(field).stream().mapToLong(JsonNode::asLong).sum();
  }

  private static List<String> columnsOf(String schema) {
    return schema.startsWith("{")
        ? columnsOf(Schemas.withoutMetaColumns(Schemas.parseRecord(schema)))
        : List.of();
  }

  private static List<String> columnsOf(Schema row) {
    return row.getFields().stream()
        .map(column -> Schemas.nameOf(column) + " " + typeOf(column.schema()))
        .toList();
  }

  private static String typeOf(Schema nullable) {
    Schema type = Schemas.valueType(nullable);
    if (type.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      return "decimal(" + decimal.getPrecision() + ", " + decimal.getScale() + ")";
    }
    return switch (type.getType()) {
      case RECORD -> "row<" + String.join(", ", columnsOf(type)) + ">";
      case ARRAY -> "array<" + typeOf(type.getElementType()) + ">";
      case MAP -> "map<" + typeOf(type.getValueType()) + ">";
      default ->
          type.getLogicalType() == null
              ? type.getType().getName()
              : type.getLogicalType().getName();
    };
  }
}
