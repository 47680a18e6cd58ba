package io.lake.table.internal.compact;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lake.table.internal.basefile.BaseFileWriter;
import io.lake.table.internal.basefile.SortingWriter;
import io.lake.table.internal.datum.ColumnHistory;
import io.lake.table.internal.key.Defaults;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.layout.FileSlice;
import io.lake.table.internal.merge.MergeRules;
import io.lake.table.internal.merge.Selection;
import io.lake.table.internal.merge.SliceReader;
import io.lake.table.internal.records.RecordBatch;
import io.lake.table.internal.records.RecordBatches;
import io.lake.table.internal.write.WrittenFile;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.FileGroupId;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.avro.Schema;

/**
 * The work of writing one base file of a plan. Any process can run it.
 *
 * @param stagedPath where the base file is written; no other attempt uses it
 */
public record CompactionTask(
    InstantTime plan, Rewrite rewrite, Schema schema, List<String> sortColumns, String stagedPath)
    implements Serializable {
  private static final String WRITE_TOKEN = "0-0-0";

  /** Writes the new base file, even if no row is left, and leaves nothing behind on failure. */
  public WrittenFile run(Storage storage, long memoryBytes) throws IOException {
    return run(storage, MergeRules.COMMIT_TIME, memoryBytes);
  }

  WrittenFile run(Storage storage, MergeRules rules, long memoryBytes) throws IOException {
    try {
      DataFile file = write(rewrite.hidden().within(storage), rules, memoryBytes);
      List<WrittenFile> logs = rewrite.hidden().logs();
      long inserts = Math.min(file.records(), logs.stream().mapToLong(WrittenFile::inserts).sum());
      return new WrittenFile(
          stagedPath,
          file,
          inserts,
          file.records() - inserts,
          logs.stream().mapToLong(WrittenFile::deletes).sum());
    } catch (IOException | RuntimeException | Error e) {
      try {
        storage.delete(stagedPath);
      } catch (IOException notDeleted) {
        e.addSuppressed(notDeleted);
      }
      throw e;
    }
  }

  private DataFile write(Storage storage, MergeRules rules, long memoryBytes) throws IOException {
    FileGroupId target = rewrite.target();
    FileName name = FileName.base(target.fileId(), plan, WRITE_TOKEN);
    Set<DataFile> hidden =
        rewrite.hidden().logs().stream().map(WrittenFile::file).collect(Collectors.toSet());
    Schema stored = ColumnHistory.forFiles(schema);
    UnaryOperator<Bytes> expand =
        ColumnHistory.isPending(schema) ? Defaults.upgrade(schema, stored) : null;
    try (BaseFileWriter file =
        new BaseFileWriter(
            storage, stagedPath, target.partition(), name.toString(), stored, sortColumns, true)) {
      SortingWriter writer = new SortingWriter(file, sortColumns, memoryBytes / 2);
      for (FileSlice input : rewrite.inputs()) {
        try (RecordBatches batches =
            SliceReader.openBatches(
                storage, input, schema, rules, Selection.ALL, memoryBytes / 2)) {
          for (RecordBatch batch = batches.next(); batch != null; batch = batches.next()) {
            dropEarlierRows(batch);
            writer.add(batch, hidden.contains(batch.file()) ? plan : null, expand);
          }
        }
      }
      writer.finish();
      return file.as(name);
    }
  }

  private void dropEarlierRows(RecordBatch batch) throws IOException {
    InstantTime time = rewrite.keepsAfter();
    if (time != null) {
      byte[] digits = time.text().getBytes(UTF_8);
      batch.retain(record -> batch.commitTime(record).compare(digits) > 0);
    }
  }
}
