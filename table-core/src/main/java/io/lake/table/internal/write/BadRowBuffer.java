package io.lake.table.internal.write;

import io.lake.table.spi.data.Bytes;

/** Buffers one file of bad rows. */
final class BadRowBuffer extends ChunkedFileBuffer<BadRowFile> {

  BadRowBuffer(String stagingDirectory, String name, ChunkPool pool) {
    super(stagingDirectory, name, pool);
  }

  void add(Bytes line) {
    content.write(line.array(), line.offset(), line.length());
    content.write('\n');
  }

  @Override
  BadRowFile describe() {
    return new BadRowFile(name, content.size());
  }
}
