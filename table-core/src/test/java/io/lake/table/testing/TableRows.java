package io.lake.table.testing;

import io.lake.table.internal.datum.JavaValues;
import io.lake.table.internal.journal.Journal;
import io.lake.table.internal.journal.TableState;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.scan.ScanSplit;
import io.lake.table.internal.scan.SplitReader;
import io.lake.table.internal.scan.TableSnapshot;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.scan.ScanRequest;
import io.lake.table.spi.storage.Storage;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.Schema;

/** Reads a table of {@link Batches}. */
public final class TableRows {
  private TableRows() {}

  public static Map<Long, Batches.Value> of(Storage storage) throws IOException {
    return of(storage, TableSnapshot.latest(storage), ScanRequest.ALL);
  }

  public static Map<Long, Batches.Value> inBaseFiles(Storage storage) throws IOException {
    return of(storage, TableSnapshot.latest(storage), ScanRequest.ALL.baseFilesOnly());
  }

  /** With the rows that a copy-on-write table has yet to merge. */
  public static Map<Long, Batches.Value> committed(Storage storage) throws IOException {
    TableState state = Journal.read(storage).orElseThrow().state();
    Schema schema = state.schema().orElseThrow();
    Map<Long, Batches.Value> rows = new TreeMap<>();
    for (FileSlice slice : state.waitingLogs().onTopOf(state.slices())) {
      try (RowCursor reader =
          SliceReader.open(
              state.waitingLogs().within(storage),
              slice,
              schema,
              MergeRules.COMMIT_TIME,
              1 << 20)) {
        addAll(reader, schema, rows);
      }
    }
    return rows;
  }

  /** As a reader finds the table that knows only Hudi's files, and so goes by listings. */
  public static Map<Long, Batches.Value> byListing(MemoryStorage storage) throws IOException {
    MemoryStorage hudiFiles = storage.copy();
    hudiFiles.deleteTree(".hoodie/.lake");
    return of(hudiFiles);
  }

  public static Map<Long, Batches.Value> of(
      Storage storage, TableSnapshot snapshot, ScanRequest request) throws IOException {
    Schema schema = snapshot.definition().schema();
    Map<Long, Batches.Value> rows = new TreeMap<>();
    for (ScanSplit split : snapshot.plan(request)) {
      try (SplitReader reader = new SplitReader(storage, split, schema, 1 << 20)) {
        addAll(reader, schema, rows);
      }
    }
    return rows;
  }

  private static void addAll(RowCursor reader, Schema schema, Map<Long, Batches.Value> rows)
      throws IOException {
    while (reader.next()) {
      Map<String, Object> row = JavaValues.readRecord(schema, new DatumInput().reset(reader.row()));
      if (rows.put(
              (Long) row.get("id"),
              new Batches.Value((Long) row.get("batch"), (String) row.get("part")))
          != null) {
        throw new AssertionError("A key is live twice: " + row);
      }
    }
  }
}
