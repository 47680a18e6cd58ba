package io.lake.table.internal.write;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lake.table.internal.basefile.BaseFileWriter;
import io.lake.table.internal.datum.Projection;
import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.table.TableDefinition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;

/**
 * Buffers one base file of an append-only table. Its rows are encoded as Parquet on the thread that
 * stages it.
 */
final class BaseFileBuffer implements FileBuffer<WrittenFile> {
  private static final int READ_BYTES = 64 << 10;

  private final String partition;
  private final FileName name;
  private final String stagedPath;
  private final TableDefinition table;
  private final byte[] keyPrefix;

  /** Each row after its length in four bytes. */
  private final ChunkedBuffer rows;

  /** Where runs of whole rows end, each small enough to copy out in one piece. */
  private final List<Integer> runEnds = new ArrayList<>();

  private int runStart;

  /** The prefix, which no other file has, and a row's position make the row's record key. */
  BaseFileBuffer(
      String partition,
      FileName name,
      String stagedPath,
      TableDefinition table,
      String keyPrefix,
      ChunkPool pool) {
    this.partition = partition;
    this.name = name;
    this.stagedPath = stagedPath;
    this.table = table;
    this.keyPrefix = keyPrefix.getBytes(US_ASCII);
    this.rows = new ChunkedBuffer(pool);
  }

  String partition() {
    return partition;
  }

  void add(Bytes row, DatumOutput scratch) {
    scratch.clear();
    scratch.writeFixedInt(row.length());
    rows.write(scratch.array(), 0, Integer.BYTES);
    rows.write(row.array(), row.offset(), row.length());
    if (rows.size() - runStart >= READ_BYTES) {
      runStart = rows.size();
      runEnds.add(runStart);
    }
  }

  @Override
  public long bytes() {
    return rows.capacity();
  }

  @Override
  public WrittenFile stage(Storage storage) throws IOException {
    runEnds.add(rows.size());
    Bytes commitTime = Bytes.utf8(name.instant().text());
    DatumOutput run = new DatumOutput();
    DatumOutput key = new DatumOutput();
    DatumInput in = new DatumInput();
    Bytes keyView = new Bytes();
    Bytes row = new Bytes();
    Schema schema = table.baseFileSchema();
    Projection stored = new Projection(table.schema(), schema);
    try (BaseFileWriter writer = new BaseFileWriter(storage, stagedPath, partition, name, schema)) {
      int start = 0;
      int position = 0;
      for (int end : runEnds) {
        rows.copyTo(run, start, end);
        start = end;
        for (in.reset(run.array(), 0, run.size()); in.remaining() > 0; position++) {
          int length = in.readFixedInt();
          key.clear();
          key.writeRaw(keyPrefix);
          writeDecimal(position, key);
          writer.write(
              key.view(keyView),
              commitTime,
              stored.apply(row.set(in.array(), in.skip(length), length)));
        }
      }
      DataFile file = writer.finish();
      return new WrittenFile(stagedPath, file, file.records(), 0, 0);
    }
  }

  @Override
  public void release() {
    rows.release();
  }

  private static void writeDecimal(int number, DatumOutput out) {
    if (number >= 10) {
      writeDecimal(number / 10, out);
    }
    out.writeByte('0' + number % 10);
  }
}
