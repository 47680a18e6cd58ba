package io.lake.table.internal.write;

/** Buffers the rows of a data file, which are encoded on the thread that stages it. */
abstract class RowFileBuffer implements FileBuffer<WrittenFile> {
  final RowBuffer rows;

  RowFileBuffer(WriteBuffers buffers) {
    this.rows = new RowBuffer(buffers);
  }

  @Override
  public final long bytes() {
    return rows.memoryBytes();
  }

  @Override
  public final void release() {
    rows.release();
  }
}
