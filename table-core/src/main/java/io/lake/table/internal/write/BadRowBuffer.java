package io.lake.table.internal.write;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;

/** One file of bad rows in the making. */
final class BadRowBuffer implements FileBuffer {
  private final String stagingDirectory;
  private final String name;
  private final ChunkedBuffer content;

  BadRowBuffer(String stagingDirectory, String name, ChunkPool pool) {
    this.stagingDirectory = stagingDirectory;
    this.name = name;
    this.content = new ChunkedBuffer(pool);
  }

  void add(Bytes line) {
    content.write(line.array(), line.offset(), line.length());
    content.write('\n');
  }

  BadRowFile written() {
    return new BadRowFile(name, content.size());
  }

  @Override
  public long bytes() {
    return content.capacity();
  }

  @Override
  public void stage(Storage storage) throws IOException {
    try (OutputStream out = storage.create(stagingDirectory + "/" + name)) {
      content.copyTo(out, 0, content.size());
    }
  }

  @Override
  public void release() {
    content.release();
  }
}
