package io.lake.table.internal.write;

import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.Comparator;

/**
 * A file that is put together in memory. The writer's thread fills it, a background thread stages
 * it, and then the writer's thread releases it.
 *
 * @param <T> what describes the staged file
 */
interface FileBuffer<T> {
  Comparator<FileBuffer<?>> LARGEST_FIRST = Comparator.comparingLong(file -> -file.bytes());

  /** The memory held. */
  long bytes();

  /** Writes the file, durably. */
  T stage(Storage storage) throws IOException;

  void release();
}
