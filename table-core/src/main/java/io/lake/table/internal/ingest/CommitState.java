package io.lake.table.internal.ingest;

import io.lake.LakeException;
import io.lake.table.internal.datum.DatumInput;
import io.lake.table.internal.datum.DatumOutput;
import io.lake.table.internal.datum.MalformedDataException;
import io.lake.table.internal.journal.Fields;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.timeline.InstantTime;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * What a checkpoint knows of the table.
 *
 * @param dataVersion the table's last commit of rows, once the pending work is published
 */
public record CommitState(String tableId, InstantTime dataVersion, List<PendingWork> pending)
    implements Serializable {
  private static final int VERSION = 2;

  public CommitState {
    pending = List.copyOf(pending);
  }

  public byte[] toBytes() {
    DatumOutput out = new DatumOutput();
    out.writeLong(VERSION);
    out.writeString(tableId);
    Fields.writeTime(out, dataVersion);
    Fields.writeList(out, pending, PendingWork::write);

    Fields.appendChecksum(out);
    return out.toByteArray();
  }

  public static CommitState fromBytes(byte[] bytes) {
    try {
      DatumInput in = Fields.checked(bytes);
      int version = Fields.readVersion(in, VERSION, "the committer's state");
      String tableId = in.readString();
      InstantTime dataVersion = Fields.readTime(in);
      return new CommitState(
          tableId,
          dataVersion,
          version == 1 ? readVersionOne(in) : Fields.readList(in, PendingWork::read));
    } catch (MalformedDataException e) {
      throw new LakeException(
          "The committer's state is damaged: " + e.getMessage() + ". Restore another checkpoint.",
          e);
    }
  }

  /** The positions of all work follow the list, if any of it has some. */
  private static List<PendingWork> readVersionOne(DatumInput in) {
    List<PendingWork> pending = new ArrayList<>(Fields.readList(in, PendingWork::readVersionOne));
    if (in.remaining() > 0) {
      pending.replaceAll(work -> work.withPositions(Fields.readTexts(in)));
    }
    return pending;
  }
}
