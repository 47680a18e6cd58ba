package io.lake.table.internal.view;

import static java.util.Objects.requireNonNull;

import io.lake.table.internal.basefile.BaseFileReader;
import io.lake.table.internal.basefile.BaseFileWriter;
import io.lake.table.internal.basefile.QuickWriter;
import io.lake.table.internal.datum.FieldIds;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.RowLocator;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.parquet.DatumBatch;
import io.lake.table.internal.parquet.ParquetLayout;
import io.lake.table.internal.parquet.ParquetReader;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.internal.parquet.Picks;
import io.lake.table.internal.records.RecordBatch;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.spi.sync.FileView;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** Carries out a {@link GroupTask}. */
final class LayerWriter {
  /** A compaction may be running beside it. */
  private static final long MEMORY_BYTES = SliceReader.MERGE_BYTES / 2;

  /**
   * The rows of a base file this young will probably change again, so its index is made in advance.
   */
  private static final Duration RECENT = Duration.ofDays(1);

  /** Iceberg's position deletes. */
  private static final Schema POSITIONS =
      SchemaBuilder.record("positions")
          .fields()
          .name("file_path")
          .prop(FieldIds.RESERVED, 2147483546)
          .type()
          .stringType()
          .noDefault()
          .name("pos")
          .prop(FieldIds.RESERVED, 2147483545)
          .type()
          .longType()
          .noDefault()
          .endRecord();

  private final Storage storage;
  private final GroupTask task;
  private final FileSlice slice;
  private final FileView.Logs style;
  private final Schema schema;
  private final String attempt = DeltaName.newAttempt();
  private final NavigableMap<Integer, RowIndex> below = new TreeMap<>();
  private final List<FileView.File> added = new ArrayList<>();

  LayerWriter(Storage storage, GroupTask task) {
    this.storage = storage;
    this.task = task;
    this.slice = task.slice();
    this.style = task.settings().logs();
    this.schema = task.table().baseFileSchema();
  }

  List<FileView.File> write() throws IOException {
    task.rowFiles().forEach((end, path) -> below.put(end, indexOf(path, path)));
    if (task.newBase()) {
      addBase(requireNonNull(slice.base()));
    }
    if (task.from() < slice.logs().size()) {
      FileSlice changes =
          new FileSlice(
              slice.group(), slice.base(), slice.logs().subList(task.from(), slice.logs().size()));
      addRows(changes);
      if (!below.isEmpty() && style == FileView.Logs.BY_POSITION) {
        addReplacedRows(changes);
      } else if (!below.isEmpty()) {
        addDeletedKeys(changes);
      }
    }
    return List.copyOf(added);
  }

  private void addBase(DataFile base) throws IOException {
    String path = base.path();
    try (ParquetReader file = BaseFileReader.openParquet(storage, base)) {
      if (file.readsPlainlyAs(columnsOfReaders())) {
        added.add(describe(path, base.length(), file, null));
        below.put(0, indexOf(path, path));
      }
    }
    if (below.isEmpty()) {
      path = pathOf(0, DeltaName.ROWS);
      try (RecordBatches rows = BaseFileReader.open(storage, base, schema, List.of())) {
        copy(rows, path, base.name().toString());
      }
      added.add(describe(path, null));
      below.put(0, indexOf(path, staged(path)));
    }
    if (style == FileView.Logs.BY_POSITION
        && task.table().type() == TableDefinition.Type.MERGE_ON_READ
        && !task.table().isAppendOnly()
        && slice.logs().isEmpty()
        && base.instant().epochMilli() > task.now() - RECENT.toMillis()) {
      below.firstEntry().getValue().prepare();
    }
  }

  /** Columns that are only in paths may be missing from a file, or be in it. */
  private Schema columnsOfReaders() {
    Schema all = Schemas.allNullable(task.table().schema());
    return Schemas.withMetaColumns(
        Schemas.withColumns(
            schema, task.table().droppedColumns(), name -> Schemas.column(all, name)));
  }

  private void addRows(FileSlice changes) throws IOException {
    int end = slice.logs().size();
    String path = pathOf(end, DeltaName.ROWS);
    BitSet losers;
    try (RecordBatches winners = winners(changes, schema)) {
      losers = copy(winners, path, ranked(FileView.UPSERT));
    }
    addUnlessEmpty(path);
    addPositions(end, path, losers);
  }

  /** Returns the positions of the rows in the file that were not picked. */
  private BitSet copy(RecordBatches batches, String path, String fileName) throws IOException {
    boolean[] isRow = new boolean[Picks.MOST_ROWS];
    try (BaseFileWriter file = create(path, fileName, schema)) {
      QuickWriter writer = new QuickWriter(file, style == FileView.Logs.BY_POSITION);
      for (RecordBatch batch = batches.next(); batch != null; batch = batches.next()) {
        for (int record = 0; record < batch.picks().batchSize(); record++) {
          isRow[record] = !batch.isDelete(record);
        }
        batch.picks().retain(isRow);
        writer.add(batch);
      }
      return writer.finish();
    }
  }

  private void addDeletedKeys(FileSlice changes) throws IOException {
    String path = pathOf(slice.logs().size(), DeltaName.DELETED_KEYS);
    Schema row = Schemas.allNullable(schema);
    DatumOutput nulls = new DatumOutput();
    row.getFields().forEach(field -> nulls.writeLong(1 - Schemas.valueBranch(field.schema())));
    Bytes noValues = nulls.view(new Bytes());
    try (RowCursor keys = keysOf(changes);
        BaseFileWriter file = create(path, ranked(FileView.DELETE), row)) {
      while (keys.next()) {
        if (keys.isDelete()) {
          file.write(keys.key(), keys.commitTime(), noValues);
        }
      }
      file.finish();
    }
    addUnlessEmpty(path);
  }

  /** One file for each file below, so that a reader of that one loads no other's positions. */
  private void addReplacedRows(FileSlice changes) throws IOException {
    NavigableMap<Integer, RowIndex> newestFirst = below.descendingMap();
    Iterator<BitSet> found =
        RowLocator.locate(() -> keysOf(changes), List.copyOf(newestFirst.values()), MEMORY_BYTES)
            .iterator();
    for (Map.Entry<Integer, RowIndex> rows : newestFirst.entrySet()) {
      addPositions(rows.getKey(), rows.getValue().dataPath(), found.next());
    }
  }

  private void addPositions(int end, String dataPath, BitSet positions) throws IOException {
    if (!positions.isEmpty()) {
      String path = pathOf(slice.logs().size(), DeltaName.positionsIn(end));
      writePositions(staged(path), dataPath, positions);
      added.add(describe(path, dataPath));
    }
  }

  private void writePositions(String path, String dataPath, BitSet positions) throws IOException {
    DatumOutput datum = new DatumOutput();
    datum.writeString(task.settings().root() + "/" + dataPath);
    ParquetLayout layout =
        new ParquetLayout(POSITIONS, Map.of("file_path", datum.toByteArray()), Set.of(), true);
    Bytes view = new Bytes();
    DatumBatch rows = new DatumBatch();
    try (OutputStream out = storage.create(path);
        ParquetWriter writer = new ParquetWriter(out, layout)) {
      for (int row = positions.nextSetBit(0); row >= 0; row = positions.nextSetBit(row + 1)) {
        datum.clear();
        datum.writeLong(row);
        rows.add(datum.view(view));
        if (rows.isFull()) {
          writer.write(rows);
        }
      }
      writer.write(rows);
      writer.finish(Map.of());
    }
  }

  private RecordBatches winners(FileSlice changes, Schema columns) throws IOException {
    return SliceReader.openLogWinners(storage, changes, columns, task.rules(), MEMORY_BYTES);
  }

  private RowCursor keysOf(FileSlice changes) throws IOException {
    return new RecordCursor(winners(changes, Schemas.project(schema, List.of())));
  }

  private BaseFileWriter create(String path, String fileName, Schema row) throws IOException {
    return new BaseFileWriter(
        storage, staged(path), slice.group().partition(), fileName, row, List.of(), false);
  }

  private void addUnlessEmpty(String path) throws IOException {
    FileView.File file = describe(path, null);
    if (file.rows() > 0) {
      added.add(file);
    }
  }

  private FileView.File describe(String path, @Nullable String deletesFrom) throws IOException {
    try (InputFile input = storage.open(staged(path));
        ParquetReader file = ParquetReader.open(input)) {
      return describe(path, input.length(), file, deletesFrom);
    }
  }

  private FileView.File describe(
      String path, long length, ParquetReader file, @Nullable String deletesFrom)
      throws IOException {
    Map<String, FileView.Bounds> bounds =
        style == FileView.Logs.BY_POSITION && deletesFrom == null
            ? ColumnBounds.of(file, task.table())
            : Map.of();
    return new FileView.File(
        path, slice.group().partition(), length, file.rowCount(), bounds, deletesFrom);
  }

  private RowIndex indexOf(String path, String storedAt) {
    DataFile base = slice.base();
    return new RowIndex(
        storage,
        task.settings(),
        task.names().staging(),
        path,
        MEMORY_BYTES,
        () ->
            base != null && path.equals(base.path())
                ? BaseFileReader.openParquet(storage, base)
                : ParquetReader.open(storage.open(storedAt)));
  }

  private String ranked(String kind) {
    return String.format(
        Locale.ROOT, "%s_%09d%s", slice.group().fileId(), slice.logs().size(), kind);
  }

  private String pathOf(int end, String part) {
    GroupTask.Names names = task.names();
    return new DeltaName(
            names.group(), end, end == 0 ? names.baseSource() : names.layerSource(), attempt, part)
        .pathIn(slice.group(), style);
  }

  private String staged(String path) {
    return GroupTask.stagedPath(task.names().staging(), path);
  }
}
