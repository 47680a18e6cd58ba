package io.lake.table.internal.write;

import io.lake.table.spi.storage.Storage;
import java.io.IOException;

/**
 * A file that is put together in memory. The writer's thread fills it, a background thread stages
 * it, and then the writer's thread releases it.
 */
interface FileBuffer {

  /** The memory held. */
  long bytes();

  /** Writes the file, durably. */
  void stage(Storage storage) throws IOException;

  void release();
}
