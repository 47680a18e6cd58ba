package io.lake.cli.sql;

import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import io.lake.cli.output.RowPrinter;
import io.lake.table.spi.common.Threads;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.jspecify.annotations.Nullable;

/** Prints the rows of a query as they arrive. */
final class ResultPrinter {
  private static final long FLUSH_AFTER_MILLIS = 500;

  private final RowPrinter printer;
  private final List<LogicalType> types;
  private final boolean showChangeKind;

  ResultPrinter(TableResult result, boolean showChangeKind, Format format, Console console)
      throws IOException {
    List<String> columns = new ArrayList<>(result.getResolvedSchema().getColumnNames());
    if (showChangeKind) {
      columns.add(0, RowPrinter.unusedName("op", columns));
    }
    this.printer = format.printer(columns, console.results());
    this.types = result.getResolvedSchema().toSourceRowDataType().getLogicalType().getChildren();
    this.showChangeKind = showChangeKind;
  }

  /**
   * Flink's iterator blocks, so it runs on another thread, and a pause in the rows shows those so
   * far.
   */
  void print(CloseableIterator<Row> rows) throws IOException, InterruptedException {
    BlockingQueue<Optional<Row>> arrived = new LinkedBlockingQueue<>(1024);
    ExecutorService fetcher = Threads.lane("lake-sql-results", 1);
    try {
      Future<?> fetching = fetcher.submit(() -> fetch(rows, arrived));
      long nextFlush = Long.MAX_VALUE;
      while (true) {
        Optional<Row> row = arrived.poll(FLUSH_AFTER_MILLIS, TimeUnit.MILLISECONDS);
        if (row != null && row.isEmpty()) {
          break;
        }
        long now = TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
        if (row != null) {
          print(row.orElseThrow());
          nextFlush = Math.min(nextFlush, now + FLUSH_AFTER_MILLIS);
        }
        if (now >= nextFlush) {
          printer.flush();
          nextFlush = Long.MAX_VALUE;
        }
      }
      Threads.await(fetching);
      printer.flush();
    } finally {
      fetcher.shutdownNow();
    }
  }

  private static @Nullable Void fetch(Iterator<Row> rows, BlockingQueue<Optional<Row>> arrived)
      throws InterruptedException {
    try {
      while (rows.hasNext()) {
        arrived.put(Optional.of(rows.next()));
      }
    } catch (RuntimeException | Error e) {
      arrived.put(Optional.empty());
      throw e;
    }
    arrived.put(Optional.empty());
    return null;
  }

  private void print(Row row) throws IOException {
    List<@Nullable Object> values = new ArrayList<>();
    if (showChangeKind) {
      values.add(row.getKind().shortString());
    }
    for (int i = 0; i < types.size(); i++) {
      values.add(plain(row.getField(i), types.get(i)));
    }
    printer.print(values);
  }

  private static @Nullable Object plain(@Nullable Object value, LogicalType type) {
    if (value instanceof Row row && type instanceof RowType rowType) {
      Map<String, @Nullable Object> fields = new LinkedHashMap<>();
      for (int i = 0; i < row.getArity(); i++) {
        fields.put(rowType.getFieldNames().get(i), plain(row.getField(i), rowType.getTypeAt(i)));
      }
      return fields;
    }
    if (value instanceof Map<?, ?> map && type instanceof MapType mapType) {
      Map<@Nullable Object, @Nullable Object> entries = new LinkedHashMap<>();
      map.forEach(
          (key, each) ->
              entries.put(plain(key, mapType.getKeyType()), plain(each, mapType.getValueType())));
      return entries;
    }
    if (value != null && value.getClass().isArray() && type instanceof ArrayType arrayType) {
      List<@Nullable Object> elements = new ArrayList<>();
      for (int i = 0; i < Array.getLength(value); i++) {
        elements.add(plain(Array.get(value, i), arrayType.getElementType()));
      }
      return elements;
    }
    return value;
  }
}
