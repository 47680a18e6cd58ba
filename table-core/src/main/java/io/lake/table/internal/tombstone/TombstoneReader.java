package io.lake.table.internal.tombstone;

import io.lake.LakeException;
import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.write.ChangeEncoder;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.zip.CRC32C;

/**
 * Reads a committed tombstone file, one block in memory at a time. No tombstone is shown before its
 * block's checksum has matched; the whole file's is checked at its end.
 *
 * @see TombstoneWriter for the format
 */
public final class TombstoneReader implements Closeable {
  private static final int LARGEST_BLOCK = 2 * TombstoneWriter.BLOCK_BYTES;

  private final Storage storage;
  private final TombstoneFile file;
  private final InputFile input;
  private final CRC32C fileChecksum = new CRC32C();
  private final DatumOutput buffer = new DatumOutput();
  private final DatumInput block = new DatumInput();
  private final Bytes ordering = new Bytes();
  private final Bytes logPosition = new Bytes();
  private int version;
  private long position;
  private InstantTime instant = InstantTime.ZERO;
  private long hashHigh;
  private long hashLow;

  private TombstoneReader(Storage storage, TombstoneFile file, InputFile input) {
    this.storage = storage;
    this.file = file;
    this.input = input;
  }

  public static TombstoneReader open(Storage storage, TombstoneFile file) throws IOException {
    try {
      return new TombstoneReader(storage, file, storage.open(file.path()));
    } catch (NoSuchFileException e) {
      throw new DamagedFileException(storage, file.path(), DamagedFileException.MISSING);
    }
  }

  public boolean next() throws IOException {
    try {
      if (block.remaining() == 0 && !nextBlock()) {
        return false;
      }
      hashHigh = block.readFixedLong();
      hashLow = block.readFixedLong();
      block.readBytes(ordering);
      if (version > 1) {
        block.readBytes(logPosition);
      }
      if (ordering.length() > ChangeEncoder.MAX_ORDERING_BYTES) {
        throw new MalformedDataException("an ordering value takes " + ordering.length() + " bytes");
      }
      return true;
    } catch (MalformedDataException e) {
      throw new DamagedFileException(storage, file.path(), String.valueOf(e.getMessage()));
    }
  }

  /** The instant that deleted the key. */
  public InstantTime instant() {
    return instant;
  }

  public long hashHigh() {
    return hashHigh;
  }

  public long hashLow() {
    return hashLow;
  }

  /** Valid until the next call of {@link #next}. */
  public Bytes ordering() {
    return ordering;
  }

  /** Empty if the delete had none. Valid until the next call of {@link #next}. */
  public Bytes logPosition() {
    return logPosition;
  }

  @Override
  public void close() throws IOException {
    input.close();
  }

  private boolean nextBlock() throws IOException {
    if (position == 0) {
      readHeader();
    }
    if (position == file.length()) {
      if (fileChecksum.getValue() != file.checksum()) {
        throw new MalformedDataException("its checksum is not the one that was committed");
      }
      return false;
    }
    int length = read(Integer.BYTES).readFixedInt();
    if (length <= 0 || length > LARGEST_BLOCK) {
      throw new MalformedDataException("a block claims to take " + length + " bytes");
    }
    read(length + Integer.BYTES).skip(length);
    if (block.readFixedInt() != TombstoneWriter.blockChecksum(buffer.array(), 0, length)) {
      throw new MalformedDataException(
          "the block that ends at byte " + position + " fails its checksum");
    }
    String time = block.reset(buffer.array(), 0, length).readString();
    try {
      instant = new InstantTime(time);
    } catch (LakeException e) {
      throw new MalformedDataException("a block's instant is " + Text.quote(time));
    }
    return true;
  }

  private void readHeader() throws IOException {
    if (input.length() != file.length()) {
      throw new MalformedDataException(
          "it has " + input.length() + " bytes, but " + file.length() + " were committed");
    }
    if (read(Integer.BYTES + 1).readFixedInt() != TombstoneWriter.MAGIC) {
      throw new MalformedDataException("it is not a tombstone file");
    }
    version = block.readByte();
    if (version < 1 || version > TombstoneWriter.VERSION) {
      throw new LakeException(
          "Table "
              + storage.location()
              + ": the file "
              + file.path()
              + " is of version "
              + version
              + ", and this Lake reads up to version "
              + TombstoneWriter.VERSION
              + ". Use the release of Lake that last wrote to the table.");
    }
  }

  private DatumInput read(int length) throws IOException {
    if (length > file.length() - position) {
      throw new MalformedDataException("it ends in the middle of a block");
    }
    buffer.clear();
    buffer.reserve(length);
    input.readFully(position, buffer.array(), 0, length);
    fileChecksum.update(buffer.array(), 0, length);
    position += length;
    return block.reset(buffer.array(), 0, length);
  }
}
