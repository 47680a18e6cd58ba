package io.lake.table.internal.parquet;

/** Some rows of a batch, which is a short run of consecutive rows. */
public final class Picks {
  /** The most rows in a batch. */
  public static final int MOST_ROWS = 512;

  /** Positions in the batch, ascending. */
  final int[] rows = new int[MOST_ROWS];

  int count;

  // Where the batch begins, if it is in a Parquet file.
  int rowGroup;
  long first;

  private int batchSize;

  /** Picks every row of a batch. */
  public Picks all(int size) {
    return all(0, 0, size);
  }

  /** The same for a batch that begins at a row of a row group. */
  public Picks all(int group, long firstRow, int size) {
    for (int i = 0; i < size; i++) {
      rows[i] = i;
    }
    rowGroup = group;
    first = firstRow;
    batchSize = size;
    count = size;
    return this;
  }

  /** Picks at most so many of another's rows, from one of them on. */
  void copyOf(Picks other, int from, int most) {
    rowGroup = other.rowGroup;
    first = other.first;
    batchSize = other.batchSize;
    count = Math.min(most, other.count - from);
    System.arraycopy(other.rows, from, rows, 0, count);
  }

  public int count() {
    return count;
  }

  /** The position in the batch of one of the picked rows. */
  public int get(int index) {
    return rows[index];
  }

  /** The rows in the batch, picked or not. */
  public int batchSize() {
    return batchSize;
  }

  public int rowGroup() {
    return rowGroup;
  }

  /** The position of the batch in its row group. */
  public long first() {
    return first;
  }

  /** Keeps the rows whose flag is set, by their position in the batch. */
  public void retain(boolean[] flags) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
      int row = rows[i];
      rows[kept] = row;
      kept += flags[row] ? 1 : 0;
    }
    count = kept;
  }
}
