package io.lake.table.spi.values;

import io.lake.table.internal.datum.FieldNames;
import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A Parquet file. */
final class ParquetFile implements RecordFile {
  private final ParquetReader reader;
  private final ParquetReader.Rows rows;
  private final Schema schema;
  private final DatumInput datum = new DatumInput();

  ParquetFile(InputFile content, Predicate<String> kept, UnaryOperator<String> naming)
      throws IOException {
    reader = ParquetReader.open(content);
    List<Schema.Field> stored = reader.columns(kept);
    schema = FieldNames.rename(stored, naming);
    rows = reader.rows(stored, List.of());
  }

  @Override
  public Schema schema() {
    return schema;
  }

  @Override
  public @Nullable List<@Nullable Object> next() throws IOException {
    if (!rows.next()) {
      return null;
    }
    datum.reset(rows.row());
    List<@Nullable Object> record = new ArrayList<>();
    schema.getFields().forEach(field -> record.add(JavaValues.read(field.schema(), datum)));
    return record;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
