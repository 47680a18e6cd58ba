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

/**
 * Work that is staged in an epoch's directory and waits for its checkpoint to complete.
 *
 * @param positions the {@link Positions} to which its checkpoint takes the table's inputs
 */
public record PendingWork(long epoch, StagedWork work, Map<String, String> positions)
    implements Serializable {

  public PendingWork {
    positions = Map.copyOf(positions);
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
    return read(new DatumInput().reset(bytes, 0, bytes.length), false);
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

  /** The encoding is part of the committer's state, which gives it its version. */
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
  }

  /** Version 1 has no retractions, and keeps the positions elsewhere. */
  public static PendingWork read(DatumInput in, boolean versionOne) {
    return new PendingWork(
        in.readLong(),
        new StagedWork(
            Fields.readTime(in),
            Fields.readList(in, Fields::readWrittenFile),
            Fields.readList(in, Fields::readTombstoneFile),
            Fields.readList(in, item -> new BadRowFile(item.readString(), item.readLong())),
            versionOne ? List.of() : Fields.readList(in, Fields::readRetractionFile)),
        versionOne ? Map.of() : Fields.readTexts(in));
  }

  /** The data files of all the work. */
  public static List<WrittenFile> filesOf(List<PendingWork> work) {
    return work.stream().flatMap(part -> part.work.files().stream()).toList();
  }
}
