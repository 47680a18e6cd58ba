package io.lake.table.internal.write;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.io.OutputStream;

/** One file of bad rows in the making. */
final class BadRowBuffer extends ChunkedFileBuffer {

  BadRowBuffer(String stagingDirectory, String name, ChunkPool pool) {
    super(stagingDirectory, name, pool);
  }

  void add(Bytes line) {
    content.write(line.array(), line.offset(), line.length());
    content.write('\n');
  }

  BadRowFile written() {
    return new BadRowFile(name, content.size());
  }



}
