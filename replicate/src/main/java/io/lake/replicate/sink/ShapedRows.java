package io.lake.replicate.sink;

import io.lake.LakeException;
import io.lake.flink.internal.convert.FromRow;
import io.lake.flink.internal.tables.TableFiller;
import io.lake.flink.internal.types.BadRows;
import io.lake.replicate.model.RowBatch;
import io.lake.replicate.model.RowDigest;
import io.lake.replicate.model.Shape;
import io.lake.replicate.model.SourceColumn;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.write.Change;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Writes batches of one shape to an open table. */
final class ShapedRows {
  private final List<SourceColumn> columns;
  private final boolean keyless;
  private final TableFiller table;
  private final TableFiller.Input input;
  private final FromRow converter;

  ShapedRows(Shape shape, TableFiller table, Schema schema) throws Exception {
    this.columns = shape.kept();
    this.keyless = shape.key().isEmpty();
    this.table = table;
    this.input = table.inputOf(shape.replicaType(), schema);
    this.converter = new FromRow(shape.replicaType());
  }

  void write(byte[] batch) throws Exception {
    RowBatch.read(batch, columns.size(), this::write);
  }

  private void write(boolean delete, byte[][] cells) throws Exception {
    @Nullable Object[] values = Shape.valuesOf(columns, cells, cells.length + (keyless ? 1 : 0));
    GenericRowData row =
        (GenericRowData)
            converter.map(Row.ofKind(delete ? RowKind.DELETE : RowKind.INSERT, values));
    if (keyless) {
      KeyHash hash = RowDigest.of(Arrays.asList(values).subList(0, cells.length));
      String digest =
          HexFormat.of().toHexDigits(hash.high()) + HexFormat.of().toHexDigits(hash.low());
      long equal = countEqual(row, digest);
      if (delete && equal == 0) {
        throw new LakeException("The source has deleted or changed a row that the replica lacks.");
      }
      number(row, digest, delete ? equal : equal + 1);
    }
    table.write(input, row, delete ? null : omissionsOf(cells));
  }

  /** Equal rows are numbered from 1 with no gap, so the index tells their number in a few steps. */
  private long countEqual(GenericRowData row, String digest) throws Exception {
    long present = 0;
    long absent = 1;
    for (; table.hasKeyOf(input, number(row, digest, absent)); absent *= 2) {
      present = absent;
    }
    while (absent - present > 1) {
      long middle = (present + absent) / 2;
      if (table.hasKeyOf(input, number(row, digest, middle))) {
        present = middle;
      } else {
        absent = middle;
      }
    }
    return present;
  }

  private RowData number(GenericRowData row, String digest, long number) {
    row.setField(columns.size(), StringData.fromString(digest + "-" + number));
    return row;
  }

  private static BadRows.@Nullable Omissions omissionsOf(byte[][] cells) {
    BitSet unsent = null;
    for (int i = 0; i < cells.length; i++) {
      if (cells[i] == RowBatch.UNSENT) {
        unsent = unsent == null ? new BitSet() : unsent;
        unsent.set(i);
      }
    }
    return unsent == null ? null : new BadRows.Omissions(Change.Part.UPDATES, unsent);
  }
}
