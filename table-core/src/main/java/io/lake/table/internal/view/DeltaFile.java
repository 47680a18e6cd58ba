package io.lake.table.internal.view;

import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.merge.VisibleCommits;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.RowCursor;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.sync.SyncTable;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import java.util.TreeSet;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** The delta file of a file slice, which holds each key's latest change in the logs. */
record DeltaFile(TableDefinition table, MergeRules rules, FileSlice slice)
    implements SyncTable.Delta {
  @Override
  public FileGroupId group() {
    return slice.group();
  }

  @Override
  public String identity() {
    // In table version 6, a commit adds a block to a log that is already there.
    VisibleCommits commits = rules.commits();
    return slice.files().stream().map(file -> file.path() + " " + file.length()).toList()
        + (commits == null ? "" : new TreeSet<>(commits.active()).toString());
  }

  @Override
  public void write(Storage storage, String path) throws IOException {
    Schema row = Schemas.allNullable(table.baseFileSchema());
    Bytes partition = Bytes.utf8(slice.group().partition());
    Bytes upsert = Bytes.utf8(slice.group().fileId() + UPSERT);
    Bytes delete = Bytes.utf8(slice.group().fileId() + DELETE);
    DatumOutput nulls = new DatumOutput();
    row.getFields().forEach(field -> nulls.writeLong(1 - Schemas.valueBranch(field.schema())));
    Bytes noValues = nulls.view(new Bytes());
    DatumOutput datum = new DatumOutput();
    Bytes view = new Bytes();
    try (RowCursor changes =
            SliceReader.openLogWinners(storage, slice, row, rules, SliceReader.MERGE_BYTES / 8);
        ParquetWriter out = open(storage, path, row)) {
      while (changes.next()) {
        if (!changes.isDelete() || slice.base() != null) {
          datum.clear();
          writeMeta(datum, changes.commitTime());
          writeMeta(datum, null);
          writeMeta(datum, changes.key());
          writeMeta(datum, partition);
          writeMeta(datum, changes.isDelete() ? delete : upsert);
          datum.writeRaw(changes.isDelete() ? noValues : changes.row());
          out.write(datum.view(view));
        }
      }
      out.finish(Map.of());
    }
  }

  static ParquetWriter open(Storage storage, String path, Schema row) throws IOException {
    OutputStream out = storage.create(path);
    try {
      return new ParquetWriter(out, Schemas.withMetaColumns(row));
    } catch (RuntimeException e) {
      try (out) {
        throw e;
      }
    }
  }

  private static void writeMeta(DatumOutput datum, @Nullable Bytes text) {
    datum.writeLong(text == null ? 0 : 1);
    if (text != null) {
      datum.writeBytes(text);
    }
  }
}
