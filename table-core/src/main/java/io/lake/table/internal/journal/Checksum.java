package io.lake.table.internal.journal;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.util.zip.CRC32C;

/** The length and CRC-32C of a file's content. */
public record Checksum(long length, long crc) {

  public static Checksum of(byte[] content) {
    return new Checksum(content.length, Bytes.crc32c(content, content.length));
  }

  /** Reads the file a piece at a time, as the timeline's history can be large. */
  public static Checksum of(Storage storage, String path) throws IOException {
    try (InputFile file = storage.open(path)) {
      long length = file.length();
      CRC32C crc = new CRC32C();
      byte[] piece = new byte[(int) Math.min(length, 1 << 20)];
      for (long position = 0; position < length; position += piece.length) {
        int count = (int) Math.min(piece.length, length - position);
        file.readFully(position, piece, 0, count);
        crc.update(piece, 0, count);
      }
      return new Checksum(length, crc.getValue());
    }
  }
}
