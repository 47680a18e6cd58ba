package io.lake.table.spi.storage;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;

/** An open file, read by position from one thread at a time. */
public interface InputFile extends Closeable {

  long length() throws IOException;

  /** Reads exactly {@code length} bytes, or throws {@link EOFException}. */
  void readFully(long position, byte[] target, int offset, int length) throws IOException;
}
