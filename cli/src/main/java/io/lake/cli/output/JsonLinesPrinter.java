package io.lake.cli.output;

import com.fasterxml.jackson.core.JsonGenerator;
import io.lake.ingest.value.Json;
import java.io.IOException;
import java.io.Writer;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One object a line, its columns sorted by name so that outputs compare as text. */
final class JsonLinesPrinter implements RowPrinter {
  private final List<String> columns;
  private final int[] order;
  private final JsonGenerator json;

  JsonLinesPrinter(List<String> columns, Writer out) throws IOException {
    this.columns = columns;
    this.order =
        IntStream.range(0, columns.size())
            .boxed()
            .sorted(Comparator.comparing(columns::get))
            .mapToInt(Integer::intValue)
            .toArray();
    this.json = Json.generator(out);
  }

  @Override
  public void print(List<? extends @Nullable Object> row) throws IOException {
    json.writeStartObject();
    for (int column : order) {
      json.writeFieldName(columns.get(column));
      Json.write(json, row.get(column));
    }
    json.writeEndObject();
    json.writeRaw('\n');
  }

  @Override
  public void flush() throws IOException {
    json.flush();
  }
}
