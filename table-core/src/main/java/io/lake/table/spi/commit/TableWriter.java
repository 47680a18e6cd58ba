package io.lake.table.spi.commit;

import io.lake.table.internal.owner.PendingWork;
import io.lake.table.internal.owner.Staging;
import io.lake.table.internal.session.TableKeys;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.StagedWork;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.RowWriter;
import io.lake.table.spi.write.StoredKeys;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** One task's writing to one table. What it stages goes to the job's {@link CommitLedger}. */
public final class TableWriter implements Closeable {
  private final Storage storage;
  private final TableDefinition table;
  private final long epoch;
  private final String writeToken;
  private final WriteBuffers buffers;
  private final InstantWriter rows;

  /**
   * @param epoch that of the table's {@link CommitSession}
   * @param writeToken three numbers joined by {@code -}, which no other task of the job has
   * @param bufferBytes the memory for files that are being filled or written; 0 for a share of the
   *     heap
   * @param spillDirectory a local directory for the rows of small files that do not fit in that
   */
  public TableWriter(
      Storage storage,
      TableDefinition table,
      long epoch,
      String writeToken,
      long bufferBytes,
      Path spillDirectory) {
    this(storage, table, epoch, writeToken, new WriteBuffers(bufferBytes, spillDirectory));
  }

  /** A writer of another table, for the same thread, that shares the other writer's memory. */
  public TableWriter(Storage storage, TableDefinition table, long epoch, TableWriter other) {
    this(storage, table, epoch, other.writeToken, other.buffers);
  }

  private TableWriter(
      Storage storage, TableDefinition table, long epoch, String writeToken, WriteBuffers buffers) {
    this.storage = storage;
    this.table = table;
    this.epoch = epoch;
    this.writeToken = writeToken;
    this.buffers = buffers;
    this.rows = new InstantWriter(storage, table, Staging.directoryOf(epoch), writeToken, buffers);
  }

  /** Work that only records how far the inputs were read by the end of an instant. */
  public static byte[] positions(long epoch, InstantTime instant, Map<String, String> positions) {
    return PendingWork.ofPositions(epoch, instant, positions).toBytes();
  }

  public RowWriter rows() {
    return rows;
  }

  /** The keys that the table has now. */
  public StoredKeys storedKeys() throws IOException {
    return TableKeys.of(storage, table);
  }

  /**
   * From now on, the small logs of groups that other tasks write to as well are not staged here.
   * They must reach {@link SmallLogs}, which finishes each instant after this writer has.
   */
  public void handOnSmallLogs(Predicate<FileGroupId> shared, Consumer<byte[]> out) {
    rows.gatherSmallLogs(shared, part -> out.accept(SmallLogs.encode(epoch, part)));
  }

  /** Ends the instant, waits until its files are durable, and returns them if there are any. */
  public Optional<byte[]> finish() throws IOException {
    StagedWork work = rows.finish();
    return work.isEmpty() ? Optional.empty() : Optional.of(new PendingWork(epoch, work).toBytes());
  }

  /** Abandons an unfinished instant. */
  @Override
  public void close() {
    rows.close();
  }
}
