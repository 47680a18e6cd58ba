package io.lake.table.internal.write;

import io.lake.table.spi.common.SpillFile;
import io.lake.table.spi.data.Bytes;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The local file that {@link RowBuffer}s spill to. It is deleted whenever none has anything in it.
 */
final class SpillArea {
  private final SpillFile file;
  private long end;
  private int users;

  SpillArea(Path directory) {
    file = new SpillFile(directory, "write buffer");
  }

  void retain() {
    users++;
  }

  void release() {
    if (--users == 0) {
      clear();
    }
  }

  /** Returns where the bytes are. */
  long append(Bytes bytes) throws IOException {
    file.write(end, bytes.array(), bytes.offset(), bytes.length());
    end += bytes.length();
    return end - bytes.length();
  }

  /** For any thread. */
  byte[] read(long position, int length) throws IOException {
    byte[] content = new byte[length];
    file.read(position, content, 0, length);
    return content;
  }

  void clear() {
    file.close();
    end = 0;
    users = 0;
  }
}
