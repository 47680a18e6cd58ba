package io.lake.table.internal.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.table.internal.log.LogFormat;
import io.lake.table.spi.table.InstantTime;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** Frames the blocks of one instant's log files as Hudi does. Immutable. */
final class LogBlocks {
  private static final byte[] MAGIC = LogFormat.MAGIC.getBytes(UTF_8);

  /** Writes a block's content. */
  interface Content {
    void write() throws IOException;
  }

  private final InstantTime instant;
  private final byte[] instantHeader;
  private final byte[] schemaHeader;

  /** The schema is that of the stored rows, meta columns included. */
  LogBlocks(InstantTime instant, String schema) {
    this.instant = instant;
    instantHeader = header(LogFormat.HEADER_INSTANT, instant.text());
    schemaHeader = header(LogFormat.HEADER_SCHEMA, schema);
  }

  InstantTime instant() {
    return instant;
  }

  /** The content is the rows, each after its length in four bytes. */
  void writeData(DataOutputStream out, int rows, int length, Content content) throws IOException {
    write(out, LogFormat.AVRO_BLOCK, List.of(instantHeader, schemaHeader), rows, length, content);
  }

  /** The content is an Avro array of delete records. */
  void writeDeletes(DataOutputStream out, int length, Content content) throws IOException {
    write(out, LogFormat.DELETE_BLOCK, List.of(instantHeader), length, length, content);
  }

  private static void write(
      DataOutputStream out, int type, List<byte[]> headers, int count, int length, Content content)
      throws IOException {
    long contentLength = 2L * Integer.BYTES + length;
    long headerLength = Integer.BYTES + headers.stream().mapToLong(header -> header.length).sum();
    long blockLength =
        2 * Integer.BYTES + headerLength + Long.BYTES + contentLength + Integer.BYTES + Long.BYTES;
    out.write(MAGIC);
    out.writeLong(blockLength);
    out.writeInt(LogFormat.VERSION);
    out.writeInt(type);
    out.writeInt(headers.size());
    for (byte[] header : headers) {
      out.write(header);
    }
    out.writeLong(contentLength);
    out.writeInt(LogFormat.CONTENT_VERSION);
    out.writeInt(count);
    content.write();
    out.writeInt(0); // No footer entries.
    out.writeLong(blockLength + MAGIC.length);
  }

  private static byte[] header(int key, String value) {
    byte[] text = value.getBytes(UTF_8);
    return ByteBuffer.allocate(2 * Integer.BYTES + text.length)
        .putInt(key)
        .putInt(text.length)
        .put(text)
        .array();
  }
}
