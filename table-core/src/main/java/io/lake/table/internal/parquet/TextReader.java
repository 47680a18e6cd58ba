package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column of strings for whole batches, so that their rows can be asked for in any order.
 */
public final class TextReader {
  private final Picks batch;

  /** None if the file lacks the column, which then holds nulls. */
  private final List<ColumnReader> column;

  private final ChunkLoader chunks;
  private final DatumOutput text = new DatumOutput();

  /** Where each row's value starts, at its length; negative for a null. */
  private final int[] starts = new int[Picks.MOST_ROWS];

  private final Bytes view = new Bytes();
  private int rowGroup = -1;
  private long first;

  TextReader(Footer footer, String name, Picks batch) {
    Optional<SchemaNode> node = footer.root().child(name);
    if (node.isPresent() && !holdsStrings(node.get())) {
      throw node.get().unsupported("does not hold strings");
    }
    this.batch = batch;
    this.column = node.map(ColumnReader::new).stream().toList();
    this.chunks = new ChunkLoader(footer, column);
    Arrays.fill(starts, -1);
  }

  /** The value of a row of the current batch, valid until the next call; null for a null. */
  public @Nullable Bytes get(int row) throws IOException {
    if (batch.first != first || batch.rowGroup != rowGroup) {
      load();
    }
    int start = starts[row];
    return start < 0
        ? null
        : view.set(text.array(), start + Integer.BYTES, Binary.intAt(text.array(), start));
  }

  private void load() throws IOException {
    chunks.open(batch.rowGroup);
    column.forEach(reader -> reader.copyText(batch.first, batch.batchSize(), text, starts));
    rowGroup = batch.rowGroup;
    first = batch.first;
  }

  private static boolean holdsStrings(SchemaNode node) {
    return node.isLeaf() && !node.isRepeated() && LeafType.of(node).isBinary();
  }
}
