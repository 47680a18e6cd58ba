package io.lake.flink.internal.types;

import io.lake.table.spi.data.ColumnBatches;
import org.apache.avro.Schema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Turns batches of columns into Flink's rows. Each row is new, and Flink may keep it. A value from
 * a dictionary is decoded once and shared by its rows. Not thread-safe.
 */
public final class BatchDecoder {
  private final ValueLayout root;
  private final RowDecoder inline;
  private final RowDecoder fromDictionary;
  private final @Nullable Object[][] dictionaries;

  /** Takes what {@link RowDecoder#RowDecoder(RowType, Schema)} does. */
  public BatchDecoder(RowType type, Schema schema) {
    root = ValueLayout.of(type, schema);
    inline = new RowDecoder(root);
    fromDictionary = new RowDecoder(root);
    dictionaries = new Object[root.children.length][0];
  }

  /** Must see every batch of a file, in order. */
  public RowData[] decode(ColumnBatches batch, int count) {
    GenericRowData[] rows = new GenericRowData[count];
    for (int i = 0; i < count; i++) {
      rows[i] = new GenericRowData(root.arity);
    }
    for (int i = 0; i < dictionaries.length; i++) {
      ColumnBatches.Column column = batch.column(i);
      if (column.hasNewDictionary()) {
        dictionaries[i] = new Object[column.dictionarySize()];
      }
      if (root.children[i].position != ValueLayout.ABSENT) {
        fill(rows, root.children[i], column, dictionaries[i]);
      }
    }
    return rows;
  }

  private void fill(
      GenericRowData[] rows,
      ValueLayout layout,
      ColumnBatches.Column column,
      @Nullable Object[] dictionary) {
    inline.begin(column.values());
    for (int i = 0; i < rows.length; i++) {
      int entry = column.entry(i);
      if (entry >= 0) {
        Object known = dictionary[entry];
        rows[i].setField(
            layout.position, known != null ? known : lookUp(layout, column, dictionary, entry));
      } else if (entry == ColumnBatches.Column.INLINE) {
        rows[i].setField(layout.position, inline.readValue(layout));
      } else if (!layout.nullable) {
        throw layout.unexpectedNull();
      }
    }
  }

  private Object lookUp(
      ValueLayout layout, ColumnBatches.Column column, @Nullable Object[] dictionary, int entry) {
    fromDictionary.begin(column.dictionaryValue(entry));
    Object value = fromDictionary.readValue(layout);
    // A job may change an array, so no two rows get the same one.
    if (layout.kind != ValueLayout.Kind.BINARY) {
      dictionary[entry] = value;
    }
    return value;
  }
}
