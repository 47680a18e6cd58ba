package io.lake.table.internal.scan;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;

/** A cursor that filters or rewrites the rows of another, which it owns. */
abstract class ForwardingCursor implements RowCursor {
  final RowCursor source;

  ForwardingCursor(RowCursor source) {
    this.source = source;
  }

  @Override
  public boolean isDelete() {
    return source.isDelete();
  }

  @Override
  public Bytes key() throws IOException {
    return source.key();
  }

  @Override
  public Bytes logPosition() throws IOException {
    return source.logPosition();
  }

  @Override
  public Bytes commitTime() throws IOException {
    return source.commitTime();
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
