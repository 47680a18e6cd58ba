package io.lake.table.internal.owner;

import io.lake.table.internal.journal.Fields;
import io.lake.table.internal.journal.Positions;
import io.lake.table.internal.write.BadRowFile;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Work that is staged in an epoch's directory and waits for its checkpoint to complete.
 *
 * @param positions the {@link Positions} to which its checkpoint takes the table's inputs
 * @param tally its writer's {@link Tally}
 */
public record PendingWork(
    long epoch, StagedWork work, Map<String, String> positions, Map<String, Long> tally)
    implements Serializable {

  /** That of the committer's state, which the encoding is a part of. */
  public static final int VERSION = 3;

  public PendingWork {
    positions = Map.copyOf(positions);
    tally = Map.copyOf(tally);
  }

  public PendingWork(long epoch, StagedWork work, Map<String, String> positions) {
    this(epoch, work, positions, Map.of());
  }

  public PendingWork(long epoch, StagedWork work) {
    this(epoch, work, Map.of());
  }

  public static PendingWork ofPositions(
      long epoch, InstantTime instant, Map<String, String> positions) {
    return new PendingWork(epoch, StagedWork.of(instant, List.of()), positions);
  }

  public InstantTime instant() {
    return work.instant();
  }

  public byte[] toBytes() {
    DatumOutput out = new DatumOutput();
    write(out, this);
    return out.toByteArray();
  }

  public static PendingWork fromBytes(byte[] bytes) {
    return read(new DatumInput().reset(bytes, 0, bytes.length), VERSION);
  }

  /** The length of each staged file, by its path. */
  public Map<String, Long> stagedFiles() {
    Map<String, Long> lengths = new HashMap<>();
    work.files().forEach(written -> lengths.put(written.stagedPath(), written.file().length()));
    work.tombstones().forEach(file -> lengths.put(stagedPath(file.name()), file.length()));
    work.badRows().forEach(file -> lengths.put(stagedPath(file.name()), file.length()));
    work.retractions().forEach(file -> lengths.put(stagedPath(file.name()), file.length()));
    return lengths;
  }

  String stagedPath(String name) {
    return Staging.directoryOf(epoch) + "/" + name;
  }

  public static void write(DatumOutput out, PendingWork pending) {
    out.writeLong(pending.epoch);
    Fields.writeTime(out, pending.instant());
    Fields.writeList(out, pending.work.files(), Fields::writeWrittenFile);
    Fields.writeList(out, pending.work.tombstones(), Fields::writeTombstoneFile);
    Fields.writeList(
        out,
        pending.work.badRows(),
        (item, file) -> {
          item.writeString(file.name());
          item.writeLong(file.length());
        });
    Fields.writeList(out, pending.work.retractions(), Fields::writeRetractionFile);
    Fields.writeTexts(out, pending.positions);
    Fields.writeList(
        out,
        List.copyOf(new TreeMap<>(pending.tally).entrySet()),
        (item, count) -> {
          item.writeString(count.getKey());
          item.writeLong(count.getValue());
        });
  }

  /** Version 1 has no retractions, and keeps the positions elsewhere. Version 2 has no tally. */
  public static PendingWork read(DatumInput in, int version) {
    boolean versionOne = version == 1;
    return new PendingWork(
        in.readLong(),
        new StagedWork(
            Fields.readTime(in),
            Fields.readList(in, Fields::readWrittenFile),
            Fields.readList(in, Fields::readTombstoneFile),
            Fields.readList(in, item -> new BadRowFile(item.readString(), item.readLong())),
            versionOne ? List.of() : Fields.readList(in, Fields::readRetractionFile)),
        versionOne ? Map.of() : Fields.readTexts(in),
        version < 3
            ? Map.of()
            : Fields.readList(in, item -> Map.entry(item.readString(), item.readLong())).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
  }

  /** The data files of all the work. */
  public static List<WrittenFile> filesOf(List<PendingWork> work) {
    return work.stream().flatMap(part -> part.work.files().stream()).toList();
  }
}
