package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import io.lake.cli.output.RowPrinter;
import io.lake.table.Row;
import io.lake.table.Scan;
import io.lake.table.Snapshot;
import io.lake.table.spi.data.Schemas;
import java.io.IOException;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Prints scans of a table under one header, or under a new one once the columns change. */
final class ScanPrinter {
  private final Format format;
  private final ScanOptions wanted;
  private final boolean markDeletes;
  private final Console console;
  private List<String> columns = List.of();
  private @Nullable RowPrinter printer;
  private long rowsLeft;

  ScanPrinter(Format format, ScanOptions wanted, boolean markDeletes, Console console) {
    this.wanted = wanted;
    this.rowsLeft = wanted.limit();
    this.format = format;
    this.markDeletes = markDeletes;
    this.console = console;
  }

  boolean isAtLimit() {
    return rowsLeft == 0;
  }

  void print(Snapshot snapshot, Scan whole) throws IOException {
    Scan scan = wanted.narrow(snapshot, whole);
    int[] times = format == Format.JSONL ? new int[0] : timeColumns(snapshot);
    try (Stream<Row> rows = scan.rows()) {
      RowPrinter out = printerFor(wanted.columns(snapshot));
      for (Iterator<Row> each = rows.iterator(); rowsLeft > 0 && each.hasNext(); rowsLeft--) {
        Row row = each.next();
        List<@Nullable Object> values = new ArrayList<>(row.values().values());
        for (int column : times) {
          if (values.get(column) instanceof Integer millis) {
            values.set(column, LocalTime.MIDNIGHT.plus(millis, ChronoUnit.MILLIS));
          }
        }
        if (markDeletes) {
          values.add(row.deleted());
        }
        out.print(values);
      }
      out.flush();
    }
  }

  private RowPrinter printerFor(List<String> current) throws IOException {
    if (printer == null || !current.equals(columns)) {
      columns = current;
      List<String> header = new ArrayList<>(current);
      if (markDeletes) {
        String marker = "_deleted";
        while (header.contains(marker)) {
          marker = "_" + marker;
        }
        header.add(marker);
      }
      printer = format.printer(header, console.results());
    }
    return printer;
  }

  /**
   * A TIME is stored as plain milliseconds. JSON lines keep it so, to agree with Hudi's readers.
   */
  private int[] timeColumns(Snapshot snapshot) {
    return Schemas.project(Schemas.parseRecord(snapshot.avroSchema()), wanted.columns(snapshot))
        .getFields()
        .stream()
        .filter(field -> "TIME".equals(Schemas.valueType(field.schema()).getProp("lake.type")))
        .mapToInt(Schema.Field::pos)
        .toArray();
  }
}
