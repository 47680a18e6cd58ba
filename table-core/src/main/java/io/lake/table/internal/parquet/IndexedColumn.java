package io.lake.table.internal.parquet;

import org.jspecify.annotations.Nullable;

/** Finds the rows of a {@link PlainColumn} that no longer changes. */
final class IndexedColumn {
  final PlainColumn source;

  /**
   * Each entry's start as {@link PlainColumn#add} takes it; null if all have a value of one width.
   */
  private final int @Nullable [] starts;

  /** Each row's first entry, and last their number; null if every entry is a row. */
  private final int @Nullable [] firstEntries;

  private final int[] picked = new int[Picks.MOST_ROWS];

  IndexedColumn(PlainColumn source, int rows) {
    this.source = source;
    this.starts = needsStarts(source) ? locateValues(source) : null;
    this.firstEntries = source.column.repetition() > 0 ? locateRows(source, rows) : null;
  }

  /** The memory that a column of so many rows takes once it is indexed. */
  static long memoryBytes(PlainColumn column, int rows) {
    long ints =
        (needsStarts(column) ? column.entries : 0L) + (column.column.repetition() > 0 ? rows : 0);
    return column.plain.size()
        + column.repetitions.memoryBytes(column.entries)
        + column.definitions.memoryBytes(column.entries)
        + ints * Integer.BYTES;
  }

  /** Where an entry's plain value starts; negative for a null. */
  int start(int entry) {
    return starts == null ? entry * source.width : starts[entry];
  }

  /** Appends a range of the listed rows, of at most {@link Picks#MOST_ROWS}, to another column. */
  void copy(int[] rows, int from, int to, PlainColumn target) {
    byte[] data = source.plain.array();
    if (firstEntries == null) {
      for (int i = from; i < to; i++) {
        picked[i - from] = start(rows[i]);
      }
      target.addAll(data, picked, 0, to - from);
      return;
    }
    for (int i = from; i < to; i++) {
      for (int entry = firstEntries[rows[i]]; entry < firstEntries[rows[i] + 1]; entry++) {
        target.add(data, start(entry), source.repetitions.get(entry));
      }
    }
  }

  private static boolean needsStarts(PlainColumn column) {
    return column.width == 0 || column.nulls > 0;
  }

  private static int[] locateValues(PlainColumn source) {
    int[] starts = new int[source.entries];
    byte[] data = source.plain.array();
    int present = source.column.definition();
    for (int entry = 0, at = 0; entry < starts.length; entry++) {
      int level = source.definitions.get(entry);
      starts[entry] = level == present ? at : ~level;
      at += level == present ? source.lengthAt(data, at) : 0;
    }
    return starts;
  }

  private static int[] locateRows(PlainColumn source, int rows) {
    int[] firstEntries = new int[rows + 1];
    for (int entry = 0, row = 0; entry < source.entries; entry++) {
      if (source.repetitions.get(entry) == 0) {
        firstEntries[row++] = entry;
      }
    }
    firstEntries[rows] = source.entries;
    return firstEntries;
  }
}
