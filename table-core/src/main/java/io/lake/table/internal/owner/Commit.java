package io.lake.table.internal.owner;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lake.table.internal.journal.Edit;
import io.lake.table.internal.journal.FileChange;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.journal.TrackedFile;
import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.timeline.Action;
import io.lake.table.internal.timeline.MetadataFiles;
import io.lake.table.internal.timeline.TimelineInstant;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.avro.Schema;

/**
 * An action that adds data files, ends file groups, or both.
 *
 * @param instant completed
 * @param operation Hudi's word for what the action did
 * @param tally its {@link Tally}; empty if it changes no row, or nobody has counted
 */
public record Commit(
    TimelineInstant instant,
    String operation,
    List<WrittenFile> files,
    List<FileGroupId> replaced,
    Map<String, Long> tally) {
  /** The operation that merges small files, and so changes no row. */
  public static final String CLUSTER = "CLUSTER";

  private static final String PARTITION_METAFILE = ".hoodie_partition_metadata";
  private static final byte[] EMPTY = new byte[0];

  public Commit(
      TimelineInstant instant,
      String operation,
      List<WrittenFile> files,
      List<FileGroupId> replaced) {
    this(instant, operation, files, replaced, Map.of());
  }

  /** The action under which a table of this kind commits rows. */
  public static Action actionFor(TableDefinition table) {
    return table.type() == TableDefinition.Type.MERGE_ON_READ ? Action.DELTA_COMMIT : Action.COMMIT;
  }

  /** The file without which Hudi skips a partition. */
  public static String metafileOf(String partition) {
    return partition.isEmpty() ? PARTITION_METAFILE : partition + "/" + PARTITION_METAFILE;
  }

  /**
   * Stages the timeline's files and adds the commit to a transaction.
   *
   * @param preparations other changes that must precede the commit
   */
  public Transaction addTo(
      Transaction transaction, List<FileChange> preparations, TableOwner owner, TableState state)
      throws IOException {
    return addTo(transaction, preparations, owner, state, owner.definition().schema());
  }

  /** The same, for a commit that brings a new schema. */
  public Transaction addTo(
      Transaction transaction,
      List<FileChange> preparations,
      TableOwner owner,
      TableState state,
      Schema schema)
      throws IOException {
    InstantTime time = instant.time();
    Action action = instant.action();
    long now = owner.clock().millis();
    Staging staging = owner.staging();

    List<FileChange> first = new ArrayList<>(preparations);
    // A compaction's request is its plan, which is already on the timeline.
    if (action != Action.COMPACTION) {
      byte[] request = action == Action.REPLACE_COMMIT ? MetadataFiles.replaceRequest() : EMPTY;
      first.add(staging.stage(TimelineInstant.requested(time, action), request));
    }
    Map<String, byte[]> metafiles = new TreeMap<>();
    files.stream()
        .map(written -> written.file().partition())
        .distinct()
        .filter(partition -> !state.hasPartition(partition))
        .forEach(partition -> metafiles.put(metafileOf(partition), metafile(partition)));
    first.addAll(staging.stageAll(metafiles));
    files.forEach(
        written ->
            transaction.edit(
                new Edit.AddFile(
                    new TrackedFile(
                        written.file(),
                        instant.completedAt(),
                        now,
                        written.inserts() > 0,
                        written.deletes() > 0))));
    replaced.forEach(group -> transaction.edit(new Edit.ReplaceGroup(group, time, now)));
    return transaction
        .edit(new Edit.PutInstant(instant, now, List.of()))
        .then(first)
        .then(staging.stage(TimelineInstant.inflight(time, action), EMPTY))
        .then(
            files.stream()
                .map(written -> FileChange.move(written.stagedPath(), written.file().path()))
                .toList())
        .commitPoint(staging.stage(instant, metadata(extras(schema, owner, state, now))));
  }

  private Map<String, String> extras(Schema schema, TableOwner owner, TableState state, long now) {
    // A plan's time lies in the gap after the commit before it, which may be long past.
    long begun =
        state.pending(instant.action()).stream()
            .filter(plan -> plan.instant().time().equals(instant.time()))
            .mapToLong(Edit.PutInstant::publishedAt)
            .findFirst()
            .orElse(instant.time().epochMilli());
    Map<String, String> extras =
        new TreeMap<>(
            Map.of(
                "schema",
                schema.toString(),
                Tally.WRITER,
                owner.holder().name(),
                Tally.MILLIS,
                Long.toString(Math.max(0, now - begun))));
    tally.forEach((outcome, count) -> extras.put(Tally.PREFIX + outcome, count.toString()));
    return extras;
  }

  private byte[] metadata(Map<String, String> extras) {
    List<MetadataFiles.WriteStat> stats = files.stream().map(Commit::statOf).toList();
    if (instant.action() != Action.REPLACE_COMMIT) {
      return MetadataFiles.commit(operation, extras, stats);
    }
    return MetadataFiles.replaceCommit(
        operation,
        extras,
        stats,
        replaced.stream()
            .collect(
                Collectors.groupingBy(
                    FileGroupId::partition,
                    TreeMap::new,
                    Collectors.mapping(FileGroupId::fileId, Collectors.toList()))));
  }

  private byte[] metafile(String partition) {
    int depth = partition.isEmpty() ? 0 : partition.split("/", -1).length;
    return ("commitTime=" + instant.time() + "\npartitionDepth=" + depth + "\n").getBytes(US_ASCII);
  }

  private static MetadataFiles.WriteStat statOf(WrittenFile written) {
    DataFile file = written.file();
    return new MetadataFiles.WriteStat(
        file.partition(),
        file.name().fileId(),
        file.name().toString(),
        file.name().logVersion(),
        file.length(),
        written.inserts(),
        written.updates(),
        written.deletes());
  }
}
