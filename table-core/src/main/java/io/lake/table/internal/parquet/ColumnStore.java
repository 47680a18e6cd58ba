package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import java.util.List;
import org.apache.avro.Schema;

/** Rows that are held in memory column by column, to be sorted. */
public final class ColumnStore {
  final Schema schema;
  final PlainRows plain;
  int rows;

  public ColumnStore(Schema schema) {
    this.schema = schema;
    this.plain = new PlainRows(schema);
  }

  /** Adds a row, which is one Avro datum cut in two between any two fields. */
  public void add(Bytes head, Bytes tail) {
    plain.add(head, tail);
    rows++;
  }

  /** Adds the rows of a batch, and empties it. */
  public void add(DatumBatch batch) {
    rows += batch.count;
    plain.add(batch);
  }

  public int rows() {
    return rows;
  }

  /**
   * The memory that the rows take while they are sorted. Arrays that grow may take as much again.
   */
  public long bytes() {
    long bytes = (long) rows * RowOrder.BYTES_PER_ROW;
    for (PlainColumn column : plain.columns) {
      bytes += IndexedColumn.memoryBytes(column, rows);
    }
    return bytes;
  }

  /** Orders the rows by top-level columns. The result is valid until the store changes. */
  public Sorted sort(List<String> by) {
    List<IndexedColumn> columns =
        plain.columns.stream().map(column -> new IndexedColumn(column, rows)).toList();
    List<IndexedColumn> keys =
        by.stream()
            .map(name -> columns.get(plain.root.child(name).orElseThrow().column()))
            .toList();
    return new Sorted(columns, RowOrder.of(keys, rows), plain.bytes() / Math.max(1, rows));
  }

  /** Drops the rows that rank before this one. */
  public void keepFrom(Sorted sorted, int rank) {
    for (IndexedColumn column : sorted.columns) {
      PlainColumn kept = new PlainColumn(column.source.column);
      for (int from = rank; from < rows; from += Picks.MOST_ROWS) {
        column.copy(sorted.order, from, Math.min(rows, from + Picks.MOST_ROWS), kept);
      }
      column.source.clear();
      column.source.addAll(kept);
    }
    rows -= rank;
  }

  /** A store's rows in order. */
  public static final class Sorted {
    final List<IndexedColumn> columns;
    final int[] order;
    final long meanRowBytes;

    private Sorted(List<IndexedColumn> columns, int[] order, long meanRowBytes) {
      this.columns = columns;
      this.order = order;
      this.meanRowBytes = meanRowBytes;
    }

    /** The number of the row that has this rank, counted as rows were added. */
    public int rowAt(int rank) {
      return order[rank];
    }
  }
}
