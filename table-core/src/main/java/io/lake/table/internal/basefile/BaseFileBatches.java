package io.lake.table.internal.basefile;

import io.lake.LakeException;
import io.lake.table.internal.parquet.BatchReader;
import io.lake.table.internal.parquet.ColumnBatch;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.RowGroupFilter;
import io.lake.table.spi.data.ColumnBatches;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;

/** A base file's rows in batches of columns. It reads none of Hudi's meta columns. */
public final class BaseFileBatches implements ColumnBatches {
  private final ParquetReader reader;
  private final BatchReader batches;
  private final UnaryOperator<LakeException> nameFile;

  /** Takes the reader over, even if this fails. */
  BaseFileBatches(
      ParquetReader reader,
      Schema readSchema,
      List<RowGroupFilter> filters,
      UnaryOperator<LakeException> nameFile)
      throws IOException {
    this.reader = reader;
    this.nameFile = nameFile;
    try {
      this.batches = reader.batches(readSchema.getFields(), filters);
    } catch (LakeException e) {
      try (reader) {
        throw nameFile.apply(e);
      }
    }
  }

  @Override
  public int next() throws IOException {
    try {
      return batches.next();
    } catch (LakeException e) {
      throw nameFile.apply(e);
    }
  }

  @Override
  public ColumnBatch column(int index) {
    return batches.column(index);
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
