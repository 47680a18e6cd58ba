package io.lake.ingest.input;

import io.lake.LakeException;
import io.lake.ingest.schema.ColumnNames;
import io.lake.table.internal.datum.ColumnException;
import io.lake.table.internal.datum.DatumInput;
import io.lake.table.internal.datum.FieldNames;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.datum.Schemas;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.storage.InputFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The rows of a Parquet file, without the ignored columns and under the names for a table. */
final class ParquetRecords implements Records {
  private final SourceFile file;
  private final InputFile content;
  private final ParquetReader reader;
  private final ParquetReader.Rows rows;
  private final Schema schema;
  private final List<String> columns;
  private final DatumInput datum = new DatumInput();
  private final List<@Nullable Object> values = new ArrayList<>();
  private long number;

  private ParquetRecords(SourceFile file, InputFile content, List<String> ignored)
      throws IOException {
    this.file = file;
    this.content = content;
    this.reader = ParquetReader.open(content);
    List<Schema.Field> stored = reader.columns(name -> ColumnNames.find(ignored, name) < 0);
    this.schema = FieldNames.rename(stored, ColumnNames::forTable);
    this.rows = reader.rows(stored, List.of());
    this.columns = Schemas.columnNames(schema);
  }

  /** Takes over the content, and closes it also on failure. */
  static Records open(SourceFile file, InputFile content, List<String> ignored) throws IOException {
    try {
      return new ParquetRecords(file, content, ignored);
    } catch (IOException | LakeException e) {
      content.close();
      throw unreadable(file, file.toString(), e);
    }
  }

  private static LakeException unreadable(SourceFile file, String position, Exception cause) {
    if (cause instanceof ColumnException refusal) {
      // The row would mislead: a dictionary's values are all checked at its first row.
      return ColumnNames.adviseIgnoring(file.toString(), refusal);
    }
    return new LakeException(
        position + ": the Parquet data cannot be read: " + cause.getMessage(), cause);
  }

  @Override
  public boolean next() {
    number++;
    try {
      if (!rows.next()) {
        return false;
      }
      datum.reset(rows.row());
      values.clear();
      for (Schema.Field field : schema.getFields()) {
        values.add(JavaValues.read(field.schema(), datum));
      }
      return true;
    } catch (IOException | LakeException e) {
      throw unreadable(file, position(), e);
    }
  }

  @Override
  public List<String> columns() {
    return columns;
  }

  @Override
  public @Nullable Object value(int column) {
    return values.get(column);
  }

  @Override
  public Optional<Schema> schema() {
    return Optional.of(schema);
  }

  @Override
  public String position() {
    return number == 0 ? file.toString() : file + ", row " + number;
  }

  @Override
  public void close() throws IOException {
    try (content) {
      reader.close();
    }
  }
}
