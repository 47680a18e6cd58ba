package io.lake.table.internal.write;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.write.Change;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;

/**
 * Buffers one log file: data blocks, then one delete block. As the deletes come last, a row cancels
 * an earlier delete of its key.
 */
final class LogBuffer implements FileBuffer<WrittenFile> {
  private static final int BLOCK_BYTES = 512 << 10;
  private static final int WRITE_BYTES = 128 << 10;

  /** Room for the header of a block, which holds the schema. */
  private static final int HEADER_BYTES = 4 << 10;

  /** What the heap spends on a pending delete besides its key. */
  private static final int DELETE_OVERHEAD = 104;

  // Union branches, of the nullable strings and of a delete's ordering value.
  private static final int PRESENT = 1;
  private static final int INT = 2;

  private record Block(int start, int end, int rows) {}

  private final FileGroupId group;
  private final FileName name;
  private final String stagedPath;
  private final LogBlocks framing;
  private final ChunkedBuffer rows;

  // The meta columns that all rows share.
  private final byte[] commitTime;
  private final byte[] afterKey;
  private final List<Block> blocks = new ArrayList<>();
  private final Map<KeyHash, byte[]> deletedKeys = new LinkedHashMap<>();
  private int blockStart;
  private int blockRows;
  private long deleteBytes;
  private long inserts;
  private long updates;

  LogBuffer(
      FileGroupId group, FileName name, String stagedPath, LogBlocks framing, ChunkPool pool) {
    this.group = group;
    this.name = name;
    this.stagedPath = stagedPath;
    this.framing = framing;
    this.rows = new ChunkedBuffer(pool);
    DatumOutput meta = new DatumOutput(64);
    meta.writeLong(PRESENT);
    meta.writeString(framing.instant().text());
    commitTime = meta.toByteArray();
    meta.clear();
    meta.writeLong(PRESENT);
    meta.writeString(group.partition());
    meta.writeLong(PRESENT);
    meta.writeString(""); // The file name.
    afterKey = meta.toByteArray();
  }

  FileGroupId group() {
    return group;
  }

  void add(Change change, boolean insert, DatumOutput scratch) {
    // A key that is live in the group has no delete waiting.
    if (insert && (deletedKeys.isEmpty() || !cancelDelete(change))) {
      inserts++;
    } else {
      updates++;
    }
    Bytes row = change.row();
    scratch.clear();
    scratch.reserve(Integer.BYTES);
    scratch.writeRaw(commitTime);
    LogPosition.writeColumn(change.logPosition(), scratch);
    scratch.writeLong(PRESENT);
    scratch.writeBytes(change.key());
    scratch.writeRaw(afterKey);
    int end = scratch.size();
    scratch.clear();
    scratch.writeFixedInt(Integer.reverseBytes(end - Integer.BYTES + row.length()));
    rows.write(scratch.array(), 0, end);
    rows.write(row.array(), row.offset(), row.length());
    blockRows++;
    if (rows.size() - blockStart >= BLOCK_BYTES) {
      endBlock();
    }
  }

  void delete(Change change) {
    byte[] key = change.key().copy();
    if (deletedKeys.put(new KeyHash(change.hashHigh(), change.hashLow()), key) == null) {
      deleteBytes += DELETE_OVERHEAD + key.length;
    }
  }

  @Override
  public long bytes() {
    return rows.capacity() + deleteBytes;
  }

  /** Creates a log file of about this length. */
  static OutputStream create(Storage storage, String path, long length) throws IOException {
    return length >= DataFile.LARGE_LOG_BYTES ? storage.createUncached(path) : storage.create(path);
  }

  /** The log as a part of another file, instead of being staged. */
  LogPart toPart() throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream(rows.size() + HEADER_BYTES);
    writeBlocks(new DataOutputStream(content));
    return new LogPart(
        group,
        name.instant(),
        name.logVersion(),
        inserts,
        updates,
        deletedKeys.size(),
        content.toByteArray());
  }

  @Override
  public WrittenFile stage(Storage storage) throws IOException {
    CRC32C checksum = new CRC32C();
    int bufferSize = (int) Math.min(WRITE_BYTES, bytes() + HEADER_BYTES);
    long length;
    try (OutputStream file = create(storage, stagedPath, bytes())) {
      DataOutputStream out =
          new DataOutputStream(
              new BufferedOutputStream(new CheckedOutputStream(file, checksum), bufferSize));
      writeBlocks(out);
      out.flush();
      length = out.size();
    }
    long deletes = deletedKeys.size();
    DataFile file =
        new DataFile(
            group.partition(), name, length, checksum.getValue(), inserts + updates + deletes);
    return new WrittenFile(stagedPath, file, inserts, updates, deletes);
  }

  @Override
  public void release() {
    rows.release();
  }

  private boolean cancelDelete(Change change) {
    byte[] key = deletedKeys.remove(new KeyHash(change.hashHigh(), change.hashLow()));
    if (key != null) {
      deleteBytes -= DELETE_OVERHEAD + key.length;
    }
    return key != null;
  }

  private void writeBlocks(DataOutputStream out) throws IOException {
    endBlock();
    for (Block block : blocks) {
      framing.writeData(
          out,
          block.rows(),
          block.end() - block.start(),
          () -> rows.copyTo(out, block.start(), block.end()));
    }
    if (!deletedKeys.isEmpty()) {
      writeDeletes(out);
    }
  }

  private void endBlock() {
    if (blockRows > 0) {
      blocks.add(new Block(blockStart, rows.size(), blockRows));
      blockStart = rows.size();
      blockRows = 0;
    }
  }

  /** Encodes the deletes twice, first to learn their length, so that no large array holds them. */
  private void writeDeletes(DataOutputStream out) throws IOException {
    DataOutputStream counter = new DataOutputStream(OutputStream.nullOutputStream());
    encodeDeletes(counter);
    framing.writeDeletes(out, counter.size(), () -> encodeDeletes(out));
  }

  private void encodeDeletes(OutputStream out) throws IOException {
    Bytes partition = Bytes.utf8(group.partition());
    DatumOutput part = new DatumOutput();
    part.writeLong(deletedKeys.size());
    for (byte[] key : deletedKeys.values()) {
      part.writeLong(PRESENT);
      part.writeBytes(key, 0, key.length);
      part.writeLong(PRESENT);
      part.writeBytes(partition);
      part.writeLong(INT);
      part.writeLong(0); // To Hudi, a delete with this ordering value always applies.
      if (part.size() >= ChunkPool.CHUNK_BYTES) {
        out.write(part.array(), 0, part.size());
        part.clear();
      }
    }
    part.writeLong(0); // The end of the array.
    out.write(part.array(), 0, part.size());
  }
}
