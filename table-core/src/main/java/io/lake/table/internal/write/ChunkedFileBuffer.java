package io.lake.table.internal.write;

import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;

/** A buffered file that is staged byte for byte as it was written. */
abstract class ChunkedFileBuffer<T> implements FileBuffer<T> {
  final String name;
  final ChunkedBuffer content;
  private final String stagingDirectory;

  ChunkedFileBuffer(String stagingDirectory, String name, ChunkPool pool) {
    this.stagingDirectory = stagingDirectory;
    this.name = name;
    this.content = new ChunkedBuffer(pool);
  }

  @Override
  public long bytes() {
    return content.capacity();
  }

  @Override
  public T stage(Storage storage) throws IOException {
    try (OutputStream out = storage.create(stagingDirectory + "/" + name)) {
      content.copyTo(out, 0, content.size());
    }
    return describe();
  }

  abstract T describe();

  @Override
  public void release() {
    content.release();
  }
}
