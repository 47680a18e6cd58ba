package io.lake.cli.output;

import io.lake.ingest.value.ValueText;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** RFC 4180 with a header. Null is an empty cell, and the empty string is {@code ""}. */
final class CsvPrinter implements RowPrinter {
  private final Writer out;
  private final StringBuilder line = new StringBuilder();

  CsvPrinter(List<String> columns, Writer out) throws IOException {
    this.out = out;
    print(columns);
  }

  @Override
  public void print(List<? extends @Nullable Object> row) throws IOException {
    line.setLength(0);
    for (int i = 0; i < row.size(); i++) {
      if (i > 0) {
        line.append(',');
      }
      Object value = row.get(i);
      if (value != null) {
        String text = ValueText.of(value);
        line.append(needsQuotes(text) ? '"' + text.replace("\"", "\"\"") + '"' : text);
      }
    }
    out.append(line.append('\n'));
  }

  @Override
  public void flush() throws IOException {
    out.flush();
  }

  private static boolean needsQuotes(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == ',' || c == '"' || c == '\n' || c == '\r') {
        return true;
      }
    }
    return text.isEmpty() || text.strip().length() != text.length();
  }
}
