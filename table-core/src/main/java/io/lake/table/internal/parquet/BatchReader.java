package io.lake.table.internal.parquet;

import io.lake.LakeException;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.InputFile;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** Reads flat columns in batches of rows, one column at a time. */
public final class BatchReader implements ColumnBatches {
  private static final int MOST_ROWS = 256;
  private static final long BYTES_PER_BATCH = 1 << 18;

  private final InputFile file;
  private final Footer footer;
  private final UnaryOperator<LakeException> nameFile;
  private final RowGroups rowGroups;
  private final Assembler[] fields;
  private final ColumnBatch[] batches;
  private long leftInGroup;
  private int batchRows;

  BatchReader(
      InputFile file,
      Footer footer,
      List<Schema.Field> columns,
      List<RowGroupFilter> filters,
      UnaryOperator<LakeException> nameFile) {
    Resolver resolver = new Resolver(footer.calendar());
    this.file = file;
    this.footer = footer;
    this.nameFile = nameFile;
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

  @Override
  public int next() throws IOException {
    try {
      return fillBatches();
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  private int fillBatches() throws IOException {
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

  @Override
  public ColumnBatch column(int index) {
    return batches[index];
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
