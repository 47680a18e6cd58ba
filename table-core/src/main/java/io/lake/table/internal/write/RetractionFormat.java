package io.lake.table.internal.write;

import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.write.Change;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Writes and reads a {@link RetractionFile}.
 *
 * <p>Version 1 is {@code LKRT}, a version byte, then retractions to the end of the file, oldest
 * first. Each is 16 bytes of hash, the key and the partition path as Avro bytes, and a byte that is
 * 1 if an ordering value follows as Avro bytes. Fixed-width numbers are little-endian. The journal
 * keeps the file's length and checksum.
 */
public final class RetractionFormat {
  private static final int MAGIC = 'L' | 'K' << 8 | 'R' << 16 | 'T' << 24;
  private static final int VERSION = 1;

  private RetractionFormat() {}

  /**
   * The retractions of a committed file, each encoded as a delete.
   *
   * @throws DamagedFileException if the file is missing or is not what was committed
   */
  public static List<byte[]> read(Storage storage, RetractionFile file) throws IOException {
    try {
      byte[] content = storage.read(file.path());
      if (!describe(file.name(), content).equals(file)) {
        throw new MalformedDataException("its length or checksum is not what was committed");
      }
      return decode(new DatumInput().reset(Bytes.of(content)));
    } catch (NoSuchFileException e) {
      throw new DamagedFileException(storage, file.path(), DamagedFileException.MISSING);
    } catch (MalformedDataException e) {
      throw new DamagedFileException(storage, file.path(), String.valueOf(e.getMessage()));
    }
  }

  public static byte[] encode(Collection<byte[]> retractions) {
    DatumOutput out = new DatumOutput();
    out.writeFixedInt(MAGIC);
    out.writeByte(VERSION);
    Change change = new Change();
    for (byte[] encoded : retractions) {
      change.wrap(Bytes.of(encoded));
      out.writeFixedLong(change.hashHigh());
      out.writeFixedLong(change.hashLow());
      out.writeBytes(change.key());
      out.writeBytes(change.partition());
      out.writeByte(change.isUnordered() ? 0 : 1);
      if (!change.isUnordered()) {
        out.writeBytes(change.ordering());
      }
    }
    return out.toByteArray();
  }

  public static RetractionFile describe(String name, byte[] content) {
    return new RetractionFile(name, content.length, Bytes.crc32c(content, content.length));
  }

  private static List<byte[]> decode(DatumInput in) {
    if (in.readFixedInt() != MAGIC) {
      throw new MalformedDataException("it is not a file of retractions");
    }
    int version = in.readByte();
    if (version != VERSION) {
      throw new MalformedDataException(
          "it is of version " + version + ", and this Lake reads version " + VERSION);
    }
    List<byte[]> deletes = new ArrayList<>();
    DatumOutput out = new DatumOutput();
    while (in.remaining() > 0) {
      KeyHash hash = new KeyHash(in.readFixedLong(), in.readFixedLong());
      Bytes key = in.readBytes(new Bytes());
      Bytes partition = in.readBytes(new Bytes());
      Bytes ordering = in.readByte() == 0 ? null : in.readBytes(new Bytes());
      out.clear();
      Change.write(out, hash, key, partition, ordering, null);
      deletes.add(out.toByteArray());
    }
    return deletes;
  }
}
