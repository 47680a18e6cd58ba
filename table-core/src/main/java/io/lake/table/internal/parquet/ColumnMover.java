package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/**
 * Moves chosen rows of a file into a {@link ColumnStore}, a column at a time. Values stay in
 * Parquet's plain encoding, unless another writer made the file or their field's type has changed.
 */
public final class ColumnMover {
  /** Moves a range of the picked rows of one field or column. */
  private interface Step {
    void move(Picks picks, int from, int to);
  }

  private final Footer footer;
  private final ColumnStore store;
  private final List<Step> steps = new ArrayList<>();
  private final List<ColumnReader> columns = new ArrayList<>();
  private final ChunkLoader chunks;
  private final DatumOutput avro = new DatumOutput();
  private final DatumInput in = new DatumInput();
  private int rowsAtOnce;

  /**
   * @param replaced the Avro datum of each field that is to hold it, whatever the file has
   */
  public ColumnMover(ParquetReader source, ColumnStore store, Map<String, byte[]> replaced) {
    this.footer = source.footer();
    this.store = store;
    for (Schema.Field field : store.schema.getFields()) {
      byte[] constant = replaced.get(field.name());
      SchemaNode stored = footer.root().child(field.name()).orElse(null);
      if (constant != null) {
        addConstant(field, Bytes.of(constant));
      } else if (footer.isLakesOwn()
          && stored != null
          && stored.isSameAs(store.plain.root.child(field.pos()))) {
        addCopies(field, stored);
      } else {
        addConversion(field);
      }
    }
    this.chunks = new ChunkLoader(footer, columns);
  }

  /** How many of a row group's rows make a batch. */
  public int batchRows(int rowGroup) {
    return RowBatches.batchRows(footer, rowGroup);
  }

  /**
   * Moves some of the picked rows from this one on, which follow all moved so far. Returns the
   * index of the next.
   */
  public int move(Picks picks, int from) throws IOException {
    if (chunks.open(picks.rowGroup)) {
      rowsAtOnce = chunks.rowsAtOnce(picks.first + picks.rows[from]);
    }
    int to = Math.min(picks.count, from + rowsAtOnce);
    for (Step step : steps) {
      step.move(picks, from, to);
    }
    store.rows += to - from;
    return to;
  }

  private void addConstant(Schema.Field field, Bytes datum) {
    steps.add(
        (picks, from, to) -> {
          for (int i = from; i < to; i++) {
            store.plain.addField(field.pos(), in.reset(datum));
          }
        });
  }

  private void addCopies(Schema.Field field, SchemaNode stored) {
    Iterator<SchemaNode> leaves = stored.leaves().iterator();
    for (PlainColumn target : store.plain.columnsOf(field.pos())) {
      ColumnReader column = new ColumnReader(leaves.next());
      columns.add(column);
      steps.add((picks, from, to) -> column.copy(picks, from, to, target));
    }
  }

  private void addConversion(Schema.Field field) {
    Resolver resolver = new Resolver(footer.calendar());
    Assembler assembler = resolver.field(footer.root(), field);
    columns.addAll(resolver.columns());
    steps.add(
        (picks, from, to) -> {
          for (int i = from; i < to; i++) {
            for (ColumnReader column : resolver.columns()) {
              column.moveTo(picks.first + picks.rows[i]);
            }
            avro.clear();
            assembler.read(avro);
            store.plain.addField(field.pos(), in.reset(avro.array(), 0, avro.size()));
          }
        });
  }
}
