package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** Reads flat columns in batches of rows, one column at a time. */
public final class BatchReader {
  private static final int MOST_ROWS = 256;
  private static final long BYTES_PER_BATCH = 1 << 18;

  private final Footer footer;
  private final RowGroups rowGroups;
  private final Assembler[] fields;
  private final ColumnBatch[] batches;
  private long leftInGroup;
  private int batchRows;

  BatchReader(Footer footer, List<Schema.Field> columns, List<RowGroupFilter> filters) {
    Resolver resolver = new Resolver(footer.calendar());
    this.footer = footer;
    this.fields = resolver.fields(footer.root(), columns).fields();
    this.rowGroups = new RowGroups(footer, resolver.columns(), filters);
    this.batches =
        Stream.generate(() -> new ColumnBatch(MOST_ROWS))
            .limit(fields.length)
            .toArray(ColumnBatch[]::new);
  }

  /** Whether none of a record's columns is nested. */
  public static boolean reads(Schema record) {
    return record.getFields().stream()
        .allMatch(
            field ->
                switch (Schemas.valueType(field.schema()).getType()) {
                  case RECORD, ARRAY, MAP, UNION -> false;
                  default -> true;
                });
  }

  /** Fills the batches and returns their number of rows, which is 0 at the end. */
  public int next() throws IOException {
    if (leftInGroup == 0) {
      leftInGroup = rowGroups.openNext();
      if (leftInGroup == 0) {
        return 0;
      }
      long rowBytes = Math.max(1, footer.uncompressedBytes(rowGroups.current()) / leftInGroup);
      batchRows = (int) Math.max(1, Math.min(MOST_ROWS, BYTES_PER_BATCH / rowBytes));
    }
    int rows = (int) Math.min(batchRows, leftInGroup);
    for (int i = 0; i < fields.length; i++) {
      fields[i].read(batches[i], rows);
    }
    leftInGroup -= rows;
    if (leftInGroup == 0) {
      rowGroups.checkExhausted();
    }
    return rows;
  }

  public ColumnBatch column(int index) {
    return batches[index];
  }
}
