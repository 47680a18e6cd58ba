package io.lake.table.internal.records;

import io.lake.LakeException;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.parquet.ColumnBatch;
import io.lake.table.internal.parquet.FieldReader;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.Picks;
import io.lake.table.internal.parquet.RowBatches;
import io.lake.table.internal.parquet.RowGroupFilter;
import io.lake.table.internal.parquet.TextReader;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The rows of a Parquet file with Hudi's meta columns: a base file, or a block of a log. */
public final class ParquetRecords implements RecordBatches, RecordBatch {
  private final DataFile file;
  private final ParquetReader reader;
  private final UnaryOperator<LakeException> nameFile;
  private final RowBatches batches;
  private final TextReader keys;
  private final TextReader commitTimes;
  private final TextReader sequenceNumbers;
  private final FieldReader values;

  /**
   * Takes the reader over, unless this fails.
   *
   * @param nameFile adds the file's name to an error
   */
  public ParquetRecords(
      DataFile file,
      ParquetReader reader,
      Schema readSchema,
      List<RowGroupFilter> filters,
      UnaryOperator<LakeException> nameFile) {
    this.file = file;
    this.reader = reader;
    this.nameFile = nameFile;
    this.batches = reader.batches(filters);
    this.keys = reader.text(Schemas.RECORD_KEY, batches.picks());
    this.commitTimes = reader.text(Schemas.COMMIT_TIME, batches.picks());
    this.sequenceNumbers = reader.text(Schemas.COMMIT_SEQNO, batches.picks());
    this.values = reader.fields(readSchema.getFields());
  }

  /** The file, for moving columns out of it. */
  public ParquetReader reader() {
    return reader;
  }

  /** Adds the file's name to an error in using {@link #reader}. */
  public LakeException named(LakeException e) {
    return nameFile.apply(e);
  }

  @Override
  public @Nullable RecordBatch next() throws IOException {
    try {
      return batches.next() ? this : null;
    } catch (LakeException e) {
      throw named(e);
    }
  }

  @Override
  public Picks picks() {
    return batches.picks();
  }

  @Override
  public DataFile file() {
    return file;
  }

  @Override
  public Bytes key(int record) throws IOException {
    Bytes key = text(keys, record);
    if (key == null) {
      throw named(
          new LakeException(
              "A row has no "
                  + Schemas.RECORD_KEY
                  + ". Write the table with hoodie.populate.meta.fields=true."));
    }
    return key;
  }

  @Override
  public Bytes commitTime(int record) throws IOException {
    return Objects.requireNonNullElse(text(commitTimes, record), Bytes.NONE);
  }

  @Override
  public Bytes logPosition(int record) throws IOException {
    Bytes text = text(sequenceNumbers, record);
    try {
      return text == null ? Bytes.NONE : LogPosition.fromColumn(text);
    } catch (LakeException e) {
      throw named(e);
    }
  }

  @Override
  public Bytes row(int record) throws IOException {
    try {
      return values.row(picks(), record);
    } catch (LakeException e) {
      throw named(e);
    }
  }

  @Override
  public int readColumns(int from, ColumnBatch[] columns) throws IOException {
    try {
      return values.read(picks(), from, columns);
    } catch (LakeException e) {
      throw named(e);
    }
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private @Nullable Bytes text(TextReader column, int record) throws IOException {
    try {
      return column.get(record);
    } catch (LakeException e) {
      throw named(e);
    }
  }
}
