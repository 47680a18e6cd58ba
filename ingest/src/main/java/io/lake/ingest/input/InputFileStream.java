package io.lake.ingest.input;

import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.io.InputStream;

/** Reads a stored file up to the length that it had when it was listed. */
final class InputFileStream extends InputStream {
  private final InputFile file;
  private final long length;
  private long position;
  private boolean reading;

  InputFileStream(InputFile file, long length) {
    this.file = file;
    this.length = length;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] target, int offset, int wanted) throws IOException {
    if (position == length) {
      return -1;
    }
    int count = Math.min(wanted, available());
    reading = true;
    file.readFully(position, target, offset, count);
    reading = false;
    position += count;
    return count;
  }

  /** Whether the store has failed, as opposed to whatever decodes its bytes. */
  boolean hasFailed() {
    return reading;
  }

  /** Exact, because {@code GZIPInputStream} drops the later members of a file when this is zero. */
  @Override
  public int available() {
    return (int) Math.min(Integer.MAX_VALUE, length - position);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
