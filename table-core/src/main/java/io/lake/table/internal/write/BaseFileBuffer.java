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
import java.util.List;
import org.apache.avro.Schema;

/** Buffers one base file of an append-only table. */
final class BaseFileBuffer extends RowFileBuffer {
  private final String partition;
  private final FileName name;
  private final String stagedPath;
  private final TableDefinition table;
  private final byte[] keyPrefix;
  private final Bytes head = new Bytes();

  /** The prefix, which no other file has, and a row's position make the row's record key. */
  BaseFileBuffer(
      String partition,
      FileName name,
      String stagedPath,
      TableDefinition table,
      String keyPrefix,
      WriteBuffers buffers) {
    super(buffers);
    this.partition = partition;
    this.name = name;
    this.stagedPath = stagedPath;
    this.table = table;
    this.keyPrefix = keyPrefix.getBytes(US_ASCII);
  }

  String partition() {
    return partition;
  }

  /**
   * A row that an UPDATE has changed brings its record key, by which an erasure finds its earlier
   * versions.
   */
  void add(Bytes recordKey, Bytes row, DatumOutput scratch) {
    scratch.clear();
    scratch.writeBytes(recordKey);
    rows.add(scratch.view(head), row);
  }

  @Override
  public WrittenFile stage(Storage storage) throws IOException {
    Records records = rows.load();
    Bytes commitTime = Bytes.utf8(name.instant().text());
    DatumOutput key = new DatumOutput();
    Bytes keyView = new Bytes();
    Bytes row = new Bytes();
    DatumInput in = new DatumInput();
    Schema schema = table.baseFileSchema();
    Projection stored = new Projection(table.schema(), schema);
    try (BaseFileWriter writer =
        new BaseFileWriter(
            storage, stagedPath, partition, name.toString(), schema, List.of(), true)) {
      for (int position = 0; position < records.count(); ) {
        for (int end = records.locateMore(); position < end; position++) {
          if (in.reset(records.get(position, row)).readBytes(keyView).length() == 0) {
            key.clear();
            key.writeRaw(keyPrefix);
            writeDecimal(position, key);
            key.view(keyView);
          }
          writer.write(
              keyView,
              commitTime,
              stored.apply(row.set(in.array(), in.position(), in.remaining())));
        }
      }
      writer.finish();
      DataFile file = writer.as(name);
      return new WrittenFile(stagedPath, file, file.records(), 0, 0);
    }
  }

  private static void writeDecimal(int number, DatumOutput out) {
    if (number >= 10) {
      writeDecimal(number / 10, out);
    }
    out.writeByte('0' + number % 10);
  }
}
