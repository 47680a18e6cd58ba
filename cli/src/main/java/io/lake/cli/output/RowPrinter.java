package io.lake.cli.output;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints rows of Java values in bounded memory. */
public interface RowPrinter {

  void print(List<? extends @Nullable Object> row) throws IOException;

  /** Shows everything printed so far. It must follow the last row, and more rows may follow it. */
  void flush() throws IOException;

  /** The name for an added column, with underscores in front until it is none of the others. */
  static String unusedName(String name, List<String> columns) {
    return columns.contains(name) ? unusedName("_" + name, columns) : name;
  }
}
