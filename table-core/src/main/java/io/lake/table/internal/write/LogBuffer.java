package io.lake.table.internal.write;

import io.lake.table.internal.basefile.MetaColumns;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.write.Change;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.concurrent.Semaphore;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;

/**
 * Buffers the changes of one log file. A record is a byte for its kind, and then a datum of the
 * meta columns that vary, {@code _hoodie_commit_seqno} and {@code _hoodie_record_key}, and of the
 * user's columns. A delete ends after its key.
 */
final class LogBuffer extends RowFileBuffer {
  private static final int WRITE_BYTES = 128 << 10;

  /**
   * Many logs may wait for storage at once. Encoding more of them than there are processors would
   * only take more memory, and starve the JVM's compiler.
   */
  private static final Semaphore ENCODERS =
      new Semaphore(Runtime.getRuntime().availableProcessors());

  // What a change does to its key in the file group.
  static final byte INSERT = 0;
  static final byte UPDATE = 1;
  static final byte DELETE = 2;

  private final FileGroupId group;
  private final FileName name;
  private final String stagedPath;
  private final LogBlocks blocks;

  LogBuffer(
      FileGroupId group, FileName name, String stagedPath, LogBlocks blocks, WriteBuffers buffers) {
    super(buffers);
    this.group = group;
    this.name = name;
    this.stagedPath = stagedPath;
    this.blocks = blocks;
  }

  FileGroupId group() {
    return group;
  }

  void add(byte kind, Change change, Bytes row, DatumOutput scratch) {
    scratch.clear();
    scratch.writeByte(kind);
    LogPosition.writeColumn(change.logPosition(), scratch);
    MetaColumns.write(change.key(), scratch);
    rows.add(scratch.view(new Bytes()), row);
  }

  /** Creates a log file of about this length. */
  static OutputStream create(Storage storage, String path, long length) throws IOException {
    return length >= DataFile.LARGE_LOG_BYTES ? storage.createUncached(path) : storage.create(path);
  }

  /** The log as a part of another file, instead of being staged. */
  LogPart toPart() throws IOException {
    LatestChanges changes = new LatestChanges(rows.load());
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    blocks.prepare(changes, group.partition()).accept(new DataOutputStream(content));
    return new LogPart(
        group,
        name.instant(),
        name.logVersion(),
        changes.inserts(),
        changes.updates(),
        changes.deletes().length,
        content.toByteArray());
  }

  @Override
  public WrittenFile stage(Storage storage) throws IOException {
    LatestChanges changes;
    Threads.IoConsumer<DataOutputStream> content;
    try {
      ENCODERS.acquire();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted before encoding a log.");
    }
    try {
      changes = new LatestChanges(rows.load());
      content = blocks.prepare(changes, group.partition());
    } finally {
      ENCODERS.release();
    }
    CRC32C checksum = new CRC32C();
    int bufferSize = (int) Math.min(WRITE_BYTES, rows.size() + (4 << 10));
    long length;
    try (OutputStream file = create(storage, stagedPath, rows.size() / 4)) {
      DataOutputStream out =
          new DataOutputStream(
              new BufferedOutputStream(new CheckedOutputStream(file, checksum), bufferSize));
      content.accept(out);
      out.flush();
      length = out.size();
    }
    long deletes = changes.deletes().length;
    DataFile file =
        new DataFile(
            group.partition(), name, length, checksum.getValue(), changes.rows().length + deletes);
    return new WrittenFile(stagedPath, file, changes.inserts(), changes.updates(), deletes);
  }
}
