package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Gives column readers their chunks of one row group after another. Chunks that lie close together
 * are fetched in one read, since on an object store each read is a request.
 */
final class ChunkLoader {
  static final int BYTES_AT_ONCE = 1 << 20;

  private static final long WIDEST_GAP = 64 << 10;
  private static final long LONGEST_READ = 16 << 20;

  private final Footer footer;
  private final List<ColumnReader> columns;
  private final List<DatumOutput> buffers = new ArrayList<>();
  private int current = -1;

  ChunkLoader(Footer footer, List<ColumnReader> columns) {
    this.footer = footer;
    this.columns = columns;
  }

  /** Does nothing, and returns false, if the row group is open already. */
  boolean open(int rowGroup) throws IOException {
    if (rowGroup == current) {
      return false;
    }
    record Located(ColumnReader reader, Footer.Extent extent) {}
    List<Located> chunks =
        columns.stream()
            .map(reader -> new Located(reader, footer.extent(rowGroup, reader.column())))
            .sorted(Comparator.comparingLong(chunk -> chunk.extent().start()))
            .toList();
    for (int from = 0, to = 0, reads = 0; from < chunks.size(); from = to, reads++) {
      Footer.Extent all = chunks.get(from).extent();
      for (to = from + 1; to < chunks.size() && adjoins(all, chunks.get(to).extent()); to++) {
        all = new Footer.Extent(all.start(), Math.max(all.end(), chunks.get(to).extent().end()));
      }
      if (reads == buffers.size()) {
        buffers.add(new DatumOutput(0));
      }
      byte[] content = footer.read(all, buffers.get(reads));
      for (Located chunk : chunks.subList(from, to)) {
        SchemaNode column = chunk.reader().column();
        Bytes bytes =
            new Bytes()
                .set(
                    content, (int) (chunk.extent().start() - all.start()), chunk.extent().length());
        footer.checkChunk(rowGroup, column, bytes);
        chunk.reader().open(footer.chunk(rowGroup, column), bytes);
      }
    }
    current = rowGroup;
    return true;
  }

  /**
   * Moves the columns to a row, and says how many rows to read at once. A row group's size does not
   * show how much its dictionaries expand to.
   */
  int rowsAtOnce(long firstRow) {
    long rowBytes = 1;
    for (ColumnReader column : columns) {
      column.moveTo(firstRow);
      rowBytes += column.longestInDictionary();
    }
    return (int) Math.max(1, BYTES_AT_ONCE / rowBytes);
  }

  private static boolean adjoins(Footer.Extent first, Footer.Extent next) {
    return next.start() - first.end() <= WIDEST_GAP && next.end() - first.start() <= LONGEST_READ;
  }
}
