package io.lake.cli.output;

import io.lake.ingest.value.ValueText;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Aligned columns for people. The first rows set the widths; a wider cell later is never cut. */
final class TablePrinter implements RowPrinter {
  private static final int MEASURED_CHARACTERS = 1 << 20;
  private static final int WIDEST_PADDING = 100;
  private static final String GAP = "  ";

  private final Writer out;
  private final List<String> header;
  private final int[] widths;
  private final boolean[] numeric;
  private final List<List<String>> held = new ArrayList<>();
  private long heldCharacters;
  private boolean measuring = true;

  TablePrinter(List<String> columns, Writer out) {
    this.out = out;
    this.header = columns.stream().map(Terminal::escape).toList();
    this.widths = header.stream().mapToInt(Terminal::width).toArray();
    this.numeric = new boolean[columns.size()];
  }

  @Override
  public void print(List<? extends @Nullable Object> row) throws IOException {
    List<String> cells = new ArrayList<>(row.size());
    for (Object value : row) {
      cells.add(value == null ? "NULL" : Terminal.escape(ValueText.of(value)));
    }
    if (!measuring) {
      write(cells);
      return;
    }
    for (int i = 0; i < cells.size(); i++) {
      widths[i] = Math.max(widths[i], Math.min(WIDEST_PADDING, Terminal.width(cells.get(i))));
      numeric[i] |= row.get(i) instanceof Number;
      heldCharacters += cells.get(i).length() + GAP.length();
    }
    held.add(cells);
    if (heldCharacters > MEASURED_CHARACTERS) {
      flush();
    }
  }

  @Override
  public void flush() throws IOException {
    if (measuring) {
      measuring = false;
      write(header);
      write(Arrays.stream(widths).mapToObj("-"::repeat).toList());
      for (List<String> cells : held) {
        write(cells);
      }
      held.clear();
    }
    out.flush();
  }

  private void write(List<String> cells) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int i = 0; i < cells.size(); i++) {
      String cell = cells.get(i);
      String padding = " ".repeat(Math.max(0, widths[i] - Terminal.width(cell)));
      if (numeric[i]) {
        line.append(padding).append(cell).append(GAP);
      } else {
        line.append(cell).append(padding).append(GAP);
      }
    }
    out.append(line.toString().stripTrailing()).append('\n');
  }
}
