package io.lake.table.internal.log;

import io.lake.table.spi.storage.Storage.InputFile;
import java.io.EOFException;
import java.io.IOException;

/** Bytes in memory, read as a file. */
record BufferedFile(byte[] array, int start, int size) implements InputFile {

  @Override
  public long length() {
    return size;
  }

  @Override
  public void readFully(long position, byte[] target, int offset, int length) throws IOException {
    if (position < 0 || length < 0 || position > size - length) {
      throw new EOFException(
          "A log block of " + size + " bytes has no byte " + (position + length));
    }
    System.arraycopy(array, start + (int) position, target, offset, length);
  }

  @Override
  public void close() {}
}
