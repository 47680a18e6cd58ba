package io.lake.ingest.input;

import io.lake.LakeException;
import io.lake.ingest.schema.ColumnNames;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.data.Schemas.ColumnException;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.spi.values.RecordFile;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The records of a Parquet or Avro file, less the ignored columns and under a table's names. */
final class TypedRecords implements Records {
  private final SourceFile file;
  private final boolean parquet;
  private final RecordFile content;
  private final List<String> columns;
  private List<@Nullable Object> values = List.of();
  private long number;

  private TypedRecords(SourceFile file, boolean parquet, Threads.IoSupplier<RecordFile> open) {
    this.file = file;
    this.parquet = parquet;
    this.content = read(open);
    this.columns = Schemas.columnNames(content.schema());
  }

  /** Takes over the content, and closes it also on failure. */
  static Records ofParquet(SourceFile file, InputFile content, List<String> ignored)
      throws IOException {
    try {
      return new TypedRecords(
          file, true, () -> RecordFile.parquet(content, except(ignored), ColumnNames::forTable));
    } catch (LakeException e) {
      content.close();
      throw e;
    }
  }

  static Records ofAvro(SourceFile file, InputStream content, List<String> ignored) {
    return new TypedRecords(
        file, false, () -> RecordFile.avro(content, except(ignored), ColumnNames::forTable));
  }

  private static Predicate<String> except(List<String> ignored) {
    return name -> ColumnNames.find(ignored, name) < 0;
  }

  private <T> T read(Threads.IoSupplier<T> step) {
    try {
      return step.get();
    } catch (ColumnException e) {
      // Parquet's row would mislead: a dictionary's values are all checked at its first row.
      throw ColumnNames.adviseIgnoring(parquet ? file.toString() : position(), e);
    } catch (IOException | AvroRuntimeException | LakeException e) {
      String problem =
          e instanceof EOFException && e.getMessage() == null
              ? "the file ends too early."
              : e.getMessage();
      throw new LakeException(
          position()
              + ": the "
              + (parquet ? "Parquet" : "Avro")
              + " data cannot be read: "
              + problem,
          e);
    }
  }

  @Override
  public boolean next() {
    number++;
    Optional<List<@Nullable Object>> record = read(() -> Optional.ofNullable(content.next()));
    values = record.orElse(values);
    return record.isPresent();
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
    return Optional.of(content.schema());
  }

  @Override
  public String position() {
    return number == 0 ? file.toString() : file + (parquet ? ", row " : ", record ") + number;
  }

  @Override
  public void close() throws IOException {
    content.close();
  }
}
