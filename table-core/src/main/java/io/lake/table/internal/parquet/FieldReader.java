package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.avro.Schema;

/**
 * Reads some top-level fields of chosen rows, in Avro's encoding. It only moves forward, and
 * fetches no row group that it is not asked about.
 */
public final class FieldReader {
  private final Footer footer;
  private final Assembler[] fields;
  private final List<List<ColumnReader>> columnsOfField = new ArrayList<>();
  private final List<ColumnReader> columns;
  private final int[] nestedFields;
  private final ChunkLoader chunks;
  private final Picks part = new Picks();
  private int rowsAtOnce;
  private final DatumOutput buffer = new DatumOutput();
  private final Bytes view = new Bytes();

  /** The row of the open row group that is in the buffer, which the columns are just past. */
  private long buffered = -1;

  FieldReader(Footer footer, List<Schema.Field> wanted) {
    Resolver resolver = new Resolver(footer.calendar());
    this.footer = footer;
    this.columns = resolver.columns();
    this.fields = new Assembler[wanted.size()];
    for (int i = 0; i < fields.length; i++) {
      int first = columns.size();
      fields[i] = resolver.field(footer.root(), wanted.get(i));
      columnsOfField.add(List.copyOf(columns.subList(first, columns.size())));
    }
    this.nestedFields =
        IntStream.range(0, fields.length).filter(i -> !fields[i].isFlat()).toArray();
    this.chunks = new ChunkLoader(footer, columns);
  }

  /** The fields of a row of a batch, as one datum that is valid until another row is read. */
  public Bytes row(Picks batch, int position) throws IOException {
    long row = batch.first + position;
    if (chunks.open(batch.rowGroup)) {
      buffered = -1;
    }
    if (row != buffered) {
      for (int i = 0; row != buffered + 1 && i < columns.size(); i++) {
        columns.get(i).moveTo(row);
      }
      buffer.clear();
      for (Assembler field : fields) {
        field.read(buffer);
      }
      buffered = row;
      checkIfLast(batch.rowGroup, row);
    }
    return buffer.view(view);
  }

  /**
   * Reads each field into its own batch, for the picked rows from this one on, and returns for how
   * many. That is fewer than all if dictionaries expand to much. Not to mix with {@link #row}.
   */
  public int read(Picks picks, int from, ColumnBatch[] batches) throws IOException {
    if (chunks.open(picks.rowGroup)) {
      rowsAtOnce = chunks.rowsAtOnce(picks.first + picks.rows[from]);
    }
    part.copyOf(picks, from, rowsAtOnce);
    readNested(batches);
    for (int i = 0; i < fields.length; i++) {
      if (fields[i].isFlat()) {
        fields[i].read(part, batches[i]);
      }
    }
    checkIfLast(part.rowGroup, part.first + part.rows[part.count - 1]);
    return part.count;
  }

  /**
   * Goes row by row, and cuts the part short once it is large: a list may repeat a value at no
   * cost.
   */
  private void readNested(ColumnBatch[] batches) {
    IntStream.of(nestedFields).forEach(field -> batches[field].clear());
    long bytes = 0;
    for (int i = 0; nestedFields.length > 0 && i < part.count; i++) {
      if (bytes > ChunkLoader.BYTES_AT_ONCE) {
        part.count = i;
        return;
      }
      bytes = 0;
      for (int field : nestedFields) {
        for (ColumnReader column : columnsOfField.get(field)) {
          column.moveTo(part.first + part.rows[i]);
        }
        ColumnBatch batch = batches[field];
        batch.entries[i] =
            fields[field].readUnlessNull(batch.values) ? ColumnBatch.INLINE : ColumnBatch.NULL;
        bytes += batch.values.size();
      }
    }
  }

  private void checkIfLast(int rowGroup, long row) {
    if (row + 1 == footer.rows(rowGroup)) {
      columns.forEach(ColumnReader::checkExhausted);
    }
  }
}
