package io.lake.cli.input;

import io.lake.LakeException;
import io.lake.table.internal.datum.DatumInput;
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

/** The rows of a Parquet file. */
final class ParquetRecords implements Records {
  private final SourceFile file;
  private final InputFile content;
  private final ParquetReader reader;
  private final ParquetReader.Rows rows;
  private final List<String> columns;
  private final DatumInput datum = new DatumInput();
  private final List<@Nullable Object> values = new ArrayList<>();
  private long number;

  private ParquetRecords(SourceFile file, InputFile content) throws IOException {
    this.file = file;
    this.content = content;
    this.reader = ParquetReader.open(content);
    this.rows = reader.rows(reader.schema());
    this.columns = Schemas.columnNames(reader.schema());
  }

  /** Takes over the content, and closes it also on failure. */
  static Records open(SourceFile file, InputFile content, List<String> ignored) throws IOException {
    try {
      return new ParquetRecords(file, content);
    } catch (IOException | LakeException e) {
      content.close();
      throw unreadable(file.toString(), e);
    }
  }

  private static LakeException unreadable(String position, Exception cause) {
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
      for (Schema.Field field : reader.schema().getFields()) {
        values.add(JavaValues.read(field.schema(), datum));
      }
      return true;
    } catch (IOException | LakeException e) {
      throw unreadable(position(), e);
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
    return Optional.of(reader.schema());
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
