package io.lake.table;

import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitReader;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads a scan's splits one after another and decodes their rows. */
final class ScanRows extends Spliterators.AbstractSpliterator<Row> {
  private static final long MERGE_MEMORY =
      Math.min(256L << 20, Runtime.getRuntime().maxMemory() / 4);

  private final Storage storage;
  private final Iterator<ScanSplit> splits;
  private final List<String> columns;
  private final List<String> partitionColumns;
  private final @Nullable Predicate<Map<String, @Nullable Object>> partitions;
  private final Schema rowSchema;
  private final Schema deleteSchema;
  private final DatumInput in = new DatumInput();
  private @Nullable SplitReader reader;

  ScanRows(TableSnapshot snapshot, ScanRequest request, List<String> columns) throws IOException {
    super(Long.MAX_VALUE, NONNULL);
    TableDefinition table = snapshot.definition();
    this.storage = snapshot.storage();
    this.splits = snapshot.plan(request).iterator();
    this.columns = columns;
    this.partitions = request.partitions();
    // Planning keeps the partitions that it is unsure of, so the rows are tested too.
    this.partitionColumns = partitions == null ? List.of() : table.partitionFields();
    this.rowSchema =
        Schemas.project(
            table.schema(),
            Stream.concat(columns.stream(), partitionColumns.stream()).distinct().toList());
    this.deleteSchema = Schemas.allNullable(rowSchema);
  }

  @Override
  public boolean tryAdvance(Consumer<? super Row> action) {
    try {
      for (SplitReader rows = nextRow(); rows != null; rows = nextRow()) {
        Map<String, @Nullable Object> values =
            JavaValues.readRecord(rows.isDelete() ? deleteSchema : rowSchema, in.reset(rows.row()));
        if (rows.isDelete() || isInWantedPartition(values)) {
          if (values.size() > columns.size()) {
            values.keySet().retainAll(columns);
          }
          action.accept(new Row(values, rows.commitTime().toString(), rows.isDelete()));
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void close() {
    try {
      if (reader != null) {
        reader.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private @Nullable SplitReader nextRow() throws IOException {
    while (reader == null || !reader.next()) {
      close();
      reader = null;
      if (!splits.hasNext()) {
        return null;
      }
      reader = new SplitReader(storage, splits.next(), rowSchema, MERGE_MEMORY);
    }
    return reader;
  }

  private boolean isInWantedPartition(Map<String, @Nullable Object> row) {
    if (partitions == null) {
      return true;
    }
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    partitionColumns.forEach(column -> values.put(column, row.get(column)));
    return partitions.test(values);
  }
}
