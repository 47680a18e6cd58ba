package io.lake.table.internal.parquet;

import java.io.IOException;
import java.util.List;

/** Advances column readers through the row groups that pass all filters. */
final class RowGroups {
  private final Footer footer;
  private final List<ColumnReader> columns;
  private final List<RowGroupFilter> filters;
  private int next;

  RowGroups(Footer footer, List<ColumnReader> columns, List<RowGroupFilter> filters) {
    this.footer = footer;
    this.columns = columns;
    this.filters = List.copyOf(filters);
  }

  /** Returns the number of rows in the row group, or 0 after the last. */
  long openNext() throws IOException {
    while (next < footer.rowGroups()) {
      int rowGroup = next++;
      if (footer.rows(rowGroup) > 0
          && filters.stream().allMatch(filter -> filter.keeps(footer, rowGroup))) {
        for (ColumnReader column : columns) {
          column.open(footer, rowGroup);
        }
        return footer.rows(rowGroup);
      }
    }
    return 0;
  }

  int current() {
    return next - 1;
  }

  void skipRow() {
    for (int i = 0; i < columns.size(); i++) {
      columns.get(i).skipRow();
    }
  }

  void checkExhausted() {
    columns.forEach(ColumnReader::checkExhausted);
  }
}
