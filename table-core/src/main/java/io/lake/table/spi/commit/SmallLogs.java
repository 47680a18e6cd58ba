package io.lake.table.spi.commit;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.journal.Fields;
import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.write.LogGatherer;
import io.lake.table.internal.write.LogPart;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Joins the small logs that several {@link TableWriter writers} hand on into one file for each file
 * group. It must get all logs of a group, and each writer's in order. Not thread-safe.
 */
public final class SmallLogs implements Closeable {
  private static final long DEFAULT_BYTES = 64 << 20;

  private final LogGatherer gatherer;
  private final Map<InstantTime, Long> epochs = new HashMap<>();

  /** Takes a token as a {@link TableWriter} does, and a budget that is 64 MB if it is 0. */
  public SmallLogs(Storage storage, String writeToken, long bufferBytes) {
    gatherer = new LogGatherer(storage, writeToken, bufferBytes > 0 ? bufferBytes : DEFAULT_BYTES);
  }

  /** The hash of a log's file group, by which to route it. */
  public static long groupHashOf(byte[] log) {
    return new DatumInput().reset(Bytes.of(log)).readFixedLong();
  }

  static byte[] encode(long epoch, LogPart part) {
    DatumOutput out = new DatumOutput(part.blocks().length + 512);
    out.writeFixedLong(KeyHash.of(Bytes.utf8(part.group().toString())).low());
    out.writeLong(epoch);
    out.writeString(part.group().toString());
    Fields.writeTime(out, part.instant());
    out.writeLong(part.version());
    out.writeLong(part.inserts());
    out.writeLong(part.updates());
    out.writeLong(part.deletes());
    out.writeBytes(Bytes.of(part.blocks()));
    return out.toByteArray();
  }

  public void add(byte[] log) throws IOException {
    DatumInput in = new DatumInput().reset(Bytes.of(log));
    in.skip(Long.BYTES);
    long epoch = in.readLong();
    LogPart part =
        new LogPart(
            FileGroupId.parse(in.readString()),
            Fields.readTime(in),
            in.readInt(),
            in.readLong(),
            in.readLong(),
            in.readLong(),
            in.readBytes(new Bytes()).copy());
    epochs.put(part.instant(), epoch);
    gatherer.add(part, Staging.directoryOf(epoch));
  }

  /** Ends the instants of all logs so far, and returns their work for the {@link CommitLedger}. */
  public List<byte[]> finish() throws IOException {
    return gatherer.finish().stream()
        .map(work -> new PendingWork(requireNonNull(epochs.remove(work.instant())), work).toBytes())
        .toList();
  }

  @Override
  public void close() {
    gatherer.close();
  }
}
