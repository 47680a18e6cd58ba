package io.lake.table.internal.write;

import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.Collection;

/** Holds one encoded file of retractions until it is staged. */
final class RetractionBuffer implements FileBuffer {
  private final String stagingDirectory;
  private final String name;
  private final byte[] content;

  RetractionBuffer(String stagingDirectory, String name, Collection<byte[]> retractions) {
    this.stagingDirectory = stagingDirectory;
    this.name = name;
    this.content = RetractionFormat.encode(retractions);
  }

  RetractionFile written() {
    return RetractionFormat.describe(name, content);
  }

  @Override
  public long bytes() {
    return content.length;
  }

  @Override
  public void stage(Storage storage) throws IOException {
    storage.write(stagingDirectory + "/" + name, content);
  }

  @Override
  public void release() {}
}
