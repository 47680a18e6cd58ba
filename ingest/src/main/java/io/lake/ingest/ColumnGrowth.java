package io.lake.ingest;

import io.lake.ingest.input.InputSettings;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.Records;
import io.lake.ingest.schema.BadValueException;
import io.lake.ingest.schema.ColumnFormats;
import io.lake.ingest.schema.ColumnNames;
import io.lake.ingest.schema.Converter;
import io.lake.ingest.schema.SchemaText;
import io.lake.ingest.schema.TextFormats;
import io.lake.ingest.schema.TypeGuess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** Reads all of an input to see which of a table's columns must grow to hold it. */
final class ColumnGrowth {
  private final RowType table;
  private final List<String> names;
  private final List<Column> columns;
  private final AllowedChanges allowed;

  ColumnGrowth(RowType table, ColumnFormats columnFormats, AllowedChanges allowed) {
    this.table = table;
    this.allowed = allowed;
    this.names = table.getFieldNames();
    this.columns =
        table.getFields().stream()
            .map(field -> new Column(field, columnFormats.ofColumn(field.getName())))
            .toList();
  }

  /** The table's type with those columns grown, which it also prints. */
  RowType toHold(List<? extends RecordSource> files, InputSettings input, Reporter reporter)
      throws IOException {
    RecordSource.readAll(files, input, records -> scan(records, input));
    List<RowType.RowField> fields = columns.stream().map(Column::grown).toList();
    List<RowType.RowField> wider =
        fields.stream()
            .filter(
                field -> !field.getType().equals(table.getTypeAt(names.indexOf(field.getName()))))
            .toList();
    if (wider.isEmpty()) {
      return table;
    }
    reporter.message("Wider columns: " + SchemaText.columnsOf(new RowType(wider)));
    return new RowType(false, fields);
  }

  private void scan(Records records, InputSettings input) throws IOException {
    for (RowType.RowField field : SchemaFinder.declaredBy(records, input.ignored())) {
      int slot = ColumnNames.find(names, field.getName());
      if (slot >= 0) {
        columns.get(slot).hold(field.getType());
      }
    }
    List<Integer> slots = new ArrayList<>();
    while (records.nextReadable(input)) {
      for (int column = 0; column < records.columns().size(); column++) {
        if (column == slots.size()) {
          String name = records.columns().get(column);
          slots.add(
              ColumnNames.find(input.ignored(), name) >= 0 ? -1 : ColumnNames.find(names, name));
        }
        Object value = records.value(column);
        if (value != null && slots.get(column) >= 0) {
          columns.get(slots.get(column)).add(value);
        }
      }
    }
  }

  private final class Column {
    private final String name;
    private final TextFormats formats;
    private final Converter converter;
    private final TypeGuess misfits;
    private LogicalType type;

    Column(RowType.RowField stored, TextFormats formats) {
      this.name = stored.getName();
      this.type = stored.getType();
      this.formats = formats;
      this.converter = Converter.to(type, formats);
      this.misfits = new TypeGuess(formats);
    }

    void hold(LogicalType seen) {
      type = allowed.grow(name, type, seen);
    }

    void add(Object value) {
      try {
        Object unused = converter.convert(value);
      } catch (BadValueException e) {
        // A value that no growth helps must not spoil the type for those that it does.
        if (allowed.makesGrow(name, type, value, formats)) {
          misfits.add(value, true, () -> "");
        }
      }
    }

    RowType.RowField grown() {
      return new RowType.RowField(name, allowed.grow(name, type, misfits.exactType()));
    }
  }
}
