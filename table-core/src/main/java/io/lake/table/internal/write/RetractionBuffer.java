package io.lake.table.internal.write;

import io.lake.table.spi.storage.Storage;
import java.io.IOException;

/** Holds one encoded file of retractions until it is staged. */
record RetractionBuffer(String stagingDirectory, String name, byte[] content)
    implements FileBuffer<RetractionFile> {
  @Override
  public long bytes() {
    return content.length;
  }

  @Override
  public RetractionFile stage(Storage storage) throws IOException {
    storage.write(stagingDirectory + "/" + name, content);
    return RetractionFormat.describe(name, content);
  }

  @Override
  public void release() {}
}
