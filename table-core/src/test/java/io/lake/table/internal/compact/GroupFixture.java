package io.lake.table.internal.compact;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.basefile.BaseFileReader;
import io.lake.table.internal.datum.FieldOffsets;
import io.lake.table.internal.datum.Skipper;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.internal.records.RecordColumns;
import io.lake.table.internal.records.RecordCursor;
import io.lake.table.internal.write.HiddenLogs;
import io.lake.table.internal.write.InstantWriter;
import io.lake.table.internal.write.WriteBuffers;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.ColumnBatches;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import io.lake.table.spi.table.TableDefinition;
import io.lake.table.spi.write.Change;
import io.lake.table.spi.write.ChangeEncoder;
import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.RandomData;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;

/**
 * One file group that a test writes logs to and compacts, with a plain map of what it should hold.
 */
final class GroupFixture {
  private static final FileGroupId GROUP = new FileGroupId("", "g");

  final MemoryStorage files = new MemoryStorage();
  final Map<String, GenericRecord> model = new HashMap<>();
  final List<WrittenFile> logs = new ArrayList<>();
  DataFile base;
  InstantTime now = new InstantTime("20260101000000000");
  TableDefinition table;

  GroupFixture(Schema schema, String... key) {
    table = TableDefinition.of("t", schema, List.of(key), List.of(), null);
  }

  /** Writes one log, in which the rows that the test accepts are deletes. */
  void write(List<GenericRecord> rows, Predicate<GenericRecord> deletes) throws IOException {
    now = now.plusMillis(1);
    ChangeEncoder encoder = new ChangeEncoder(table);
    FieldOffsets fields = new FieldOffsets(table.schema(), table.schema().getFields().size());
    try (InstantWriter writer =
        new InstantWriter(files, table, "staging", "0-1-0", new WriteBuffers(256 << 20))) {
      writer.begin(now);
      for (GenericRecord row : rows) {
        Bytes datum = Bytes.of(RandomData.encode(row));
        fields.locate(new DatumInput().reset(datum));
        int[] offsets =
            table.schema().getFields().stream()
                .mapToInt(field -> fields.valueStart(field, datum.array()))
                .toArray();
        Change change = new Change().wrap(encoder.upsert(datum, offsets));
        if (deletes.test(row)) {
          model.remove(change.key().toString());
          writer.delete(GROUP, change);
        } else if (model.put(change.key().toString(), row) == null) {
          writer.insert(GROUP, change);
        } else {
          writer.update(GROUP, change);
        }
      }
      for (WrittenFile log : writer.finish().files()) {
        files.write(log.file().path(), files.read(log.stagedPath()));
        logs.add(log);
      }
    }
  }

  FileSlice slice() {
    return new FileSlice(GROUP, base, logs.stream().map(WrittenFile::file).toList());
  }

  /** Compacts, taking the logs as hidden or as published. */
  void compact(long memoryBytes, boolean hidden) throws IOException {
    now = now.plusMillis(1);
    Rewrite rewrite = Rewrite.of(slice(), hidden ? new HiddenLogs(logs) : HiddenLogs.NONE);
    base =
        new CompactionTask(now, rewrite, table.schema(), table.sortColumns(), "staged")
            .run(files, memoryBytes)
            .file();
    files.move("staged", base.path());
    logs.clear();
    BaseFileReader.verify(files, base);
  }

  /** Puts the base file where parquet-java can read it. */
  Path saveBase(Path directory) throws IOException {
    return Files.write(directory.resolve(base.name().toString()), files.read(base.path()));
  }

  /** The datum of each row, read one at a time. */
  List<ByteBuffer> rows(Selection selection) throws IOException {
    List<ByteBuffer> rows = new ArrayList<>();
    try (RowCursor cursor = new RecordCursor(open(selection))) {
      while (cursor.next()) {
        rows.add(ByteBuffer.wrap(cursor.row().copy()));
      }
    }
    return rows;
  }

  /** The same, put together from batches of columns. */
  List<ByteBuffer> rowsFromColumns() throws IOException {
    List<ByteBuffer> rows = new ArrayList<>();
    try (ColumnBatches batches = new RecordColumns(open(Selection.ALL), table.schema())) {
      for (int count = batches.next(); count > 0; count = batches.next()) {
        List<DatumOutput> batch = Stream.generate(DatumOutput::new).limit(count).toList();
        table
            .schema()
            .getFields()
            .forEach(field -> append(batches.column(field.pos()), field.schema(), batch));
        batch.forEach(row -> rows.add(ByteBuffer.wrap(row.toByteArray())));
      }
    }
    return rows;
  }

  RecordBatches open(Selection selection) throws IOException {
    return SliceReader.openBatches(
        files, slice(), table.schema(), MergeRules.COMMIT_TIME, selection, 64 << 20);
  }

  void assertHoldsModel() throws IOException {
    List<ByteBuffer> rows = rows(Selection.ALL);
    assertThat(rows.equals(rowsFromColumns()))
        .as("batches give the same rows in the same order")
        .isTrue();
    List<ByteBuffer> expected =
        model.values().stream()
            .map(row -> ByteBuffer.wrap(RandomData.encode(row)))
            .sorted()
            .toList();
    assertThat(rows).hasSameSizeAs(expected);
    assertThat(rows.stream().sorted().toList().equals(expected))
        .as("the rows are the model's")
        .isTrue();
  }

  private static void append(ColumnBatches.Column column, Schema type, List<DatumOutput> rows) {
    DatumInput inline = new DatumInput().reset(column.values());
    Skipper skipper = Skipper.of(Schemas.valueType(type));
    for (int i = 0; i < rows.size(); i++) {
      int entry = column.entry(i);
      if (type.isUnion()) {
        rows.get(i)
            .writeLong(
                entry == ColumnBatches.Column.NULL
                    ? type.getIndexNamed("null")
                    : Schemas.valueBranch(type));
      }
      if (entry == ColumnBatches.Column.INLINE) {
        int start = inline.position();
        skipper.skip(inline);
        rows.get(i).writeRaw(inline.array(), start, inline.position() - start);
      } else if (entry >= 0) {
        rows.get(i).writeRaw(column.dictionaryValue(entry));
      }
    }
  }
}
