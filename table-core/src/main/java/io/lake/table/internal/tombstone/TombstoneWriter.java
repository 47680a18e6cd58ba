package io.lake.table.internal.tombstone;

import static java.util.Objects.requireNonNull;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a tombstone file, holding one block in memory.
 *
 * <p>Version 2 is {@code LKTS}, a version byte, then blocks to the end of the file. A block is the
 * length of its content, the content, and its {@link #blockChecksum}. The content is the instant of
 * deletion as an Avro string, then for each key 16 bytes of hash, and its ordering value and log
 * position as Avro bytes. Fixed-width numbers are little-endian. Version 1 has no log positions.
 */
public final class TombstoneWriter {
  static final int MAGIC = 'L' | 'K' << 8 | 'T' << 16 | 'S' << 24;
  static final int VERSION = 2;

  /** A block ends with the first tombstone that takes it to this size. */
  static final int BLOCK_BYTES = 64 << 10;

  private final CheckedOutputStream out;
  private final DatumOutput block = new DatumOutput();
  private final DatumOutput frame = new DatumOutput(8);
  private InstantTime blockInstant = InstantTime.ZERO;
  private @Nullable InstantTime oldest;
  private InstantTime newest = InstantTime.ZERO;
  private long length;

  /** The caller closes the stream. */
  public TombstoneWriter(OutputStream out) {
    this.out = new CheckedOutputStream(out, new CRC32C());
  }

  public void write(
      InstantTime instant, long hashHigh, long hashLow, Bytes ordering, Bytes logPosition)
      throws IOException {
    if (block.size() >= BLOCK_BYTES || !instant.equals(blockInstant)) {
      endBlock();
    }
    if (block.size() == 0) {
      blockInstant = instant;
      oldest = oldest == null || instant.isBefore(oldest) ? instant : oldest;
      newest = InstantTime.max(newest, instant);
      block.writeString(instant.text());
    }
    block.writeFixedLong(hashHigh);
    block.writeFixedLong(hashLow);
    block.writeBytes(ordering);
    block.writeBytes(logPosition);
  }

  /** Writes the last block and describes the file, which must hold at least one tombstone. */
  public TombstoneFile finish(String name) throws IOException {
    endBlock();
    return new TombstoneFile(
        name,
        requireNonNull(oldest, "no tombstone was written"),
        newest,
        length,
        out.getChecksum().getValue());
  }

  /**
   * CRC-32C, scrambled. Data followed by its bare CRC has the same CRC whatever the data, so
   * otherwise the whole file's checksum would not depend on the blocks' content.
   */
  static int blockChecksum(byte[] array, int offset, int length) {
    CRC32C checksum = new CRC32C();
    checksum.update(array, offset, length);
    return Integer.rotateLeft((int) checksum.getValue(), 13) + MAGIC;
  }

  private void endBlock() throws IOException {
    if (block.size() == 0) {
      return;
    }
    if (length == 0) {
      frame.writeFixedInt(MAGIC);
      frame.writeByte(VERSION);
    }
    frame.writeFixedInt(block.size());
    block.writeFixedInt(blockChecksum(block.array(), 0, block.size()));
    drain(frame);
    drain(block);
  }

  private void drain(DatumOutput bytes) throws IOException {
    out.write(bytes.array(), 0, bytes.size());
    length += bytes.size();
    bytes.clear();
  }

  /**
   * Stages one file with the tombstones of the committed inputs whose instant is to be kept.
   *
   * @return empty, leaving no file, if none is kept
   */
  public static Optional<TombstoneFile> fold(
      Storage storage,
      List<TombstoneFile> inputs,
      Predicate<InstantTime> keep,
      String stagingDirectory,
      String name)
      throws IOException {
    String path = stagingDirectory + "/" + name;
    try (OutputStream out = storage.create(path)) {
      TombstoneWriter writer = new TombstoneWriter(out);
      long kept = 0;
      for (TombstoneFile input : inputs) {
        kept += copy(storage, input, keep, writer);
      }
      if (kept > 0) {
        return Optional.of(writer.finish(name));
      }
    }
    storage.delete(path);
    return Optional.empty();
  }

  private static long copy(
      Storage storage, TombstoneFile input, Predicate<InstantTime> keep, TombstoneWriter writer)
      throws IOException {
    long copied = 0;
    try (TombstoneReader reader = TombstoneReader.open(storage, input)) {
      InstantTime judged = null;
      boolean kept = false;
      while (reader.next()) {
        if (!reader.instant().equals(judged)) {
          judged = reader.instant();
          kept = keep.test(judged);
        }
        if (kept) {
          writer.write(
              reader.instant(),
              reader.hashHigh(),
              reader.hashLow(),
              reader.ordering(),
              reader.logPosition());
          copied++;
        }
      }
    }
    return copied;
  }
}
