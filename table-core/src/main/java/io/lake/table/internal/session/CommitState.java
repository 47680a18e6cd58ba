package io.lake.table.internal.session;

import io.lake.LakeException;
import io.lake.table.internal.journal.Fields;
import io.lake.table.internal.owner.Lineage;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.table.InstantTime;
import java.io.Serializable;
import java.util.List;

/**
 * The table's commit state as stored in a checkpoint.
 *
 * @param dataVersion the table's last commit of rows, once the pending work is published
 * @param lineage where the job stands then
 * @param previous the lineage's last instant before the pending work
 */
public record CommitState(
    String tableId,
    InstantTime dataVersion,
    List<PendingWork> pending,
    Lineage lineage,
    InstantTime previous)
    implements Serializable {
  private static final int VERSION = PendingWork.VERSION;

  public CommitState {
    pending = List.copyOf(pending);
  }

  /** Work alone, on its way to the table's owner. */
  public static CommitState of(List<PendingWork> work) {
    return new CommitState("", InstantTime.ZERO, work, Lineage.UNKNOWN, InstantTime.ZERO);
  }

  public byte[] toBytes() {
    DatumOutput out = new DatumOutput();
    out.writeLong(VERSION);
    out.writeString(tableId);
    Fields.writeTime(out, dataVersion);
    Fields.writeList(out, pending, PendingWork::write);

    out.writeString(lineage.id());
    Fields.writeTime(out, lineage.last());
    Fields.writeTime(out, previous);
    Fields.appendChecksum(out);
    return out.toByteArray();
  }

  public static CommitState fromBytes(byte[] bytes) {
    try {
      DatumInput in = Fields.checked(bytes);
      int version = Fields.readVersion(in, VERSION, "the committer's state");
      String tableId = in.readString();
      InstantTime dataVersion = Fields.readTime(in);
      List<PendingWork> pending = Fields.readList(in, item -> PendingWork.read(item, version));
      if (version > 1) {
        Lineage lineage = new Lineage(in.readString(), Fields.readTime(in));
        return new CommitState(tableId, dataVersion, pending, lineage, Fields.readTime(in));
      }
      // In version 1 the positions of all work follow the list, if any of it has some.
      if (in.remaining() > 0) {
        pending.replaceAll(
            part -> new PendingWork(part.epoch(), part.work(), Fields.readTexts(in)));
      }
      return new CommitState(tableId, dataVersion, pending, Lineage.UNKNOWN, InstantTime.ZERO);
    } catch (MalformedDataException e) {
      throw new LakeException(
          "The committer's state is damaged: " + e.getMessage() + ". Restore another checkpoint.",
          e);
    }
  }
}
