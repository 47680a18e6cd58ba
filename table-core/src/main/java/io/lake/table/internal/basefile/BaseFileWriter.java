package io.lake.table.internal.basefile;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.parquet.ParquetWriter;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.LogPosition;
import io.lake.table.spi.data.Schemas;
import io.lake.table.spi.storage.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;

/** Writes a base file. Closing it unfinished leaves a partial file at the staged path. */
public final class BaseFileWriter implements Closeable {
  private static final int VALUE_BRANCH = 1;

  private final String partition;
  private final FileName name;
  private final ParquetWriter parquet;
  private final KeyFilterBuilder keys = new KeyFilterBuilder();
  private final DatumOutput datum = new DatumOutput();
  private final Bytes view = new Bytes();
  private long records;
  private boolean closed;

  public BaseFileWriter(
      Storage storage, String stagedPath, String partition, FileName name, Schema rowSchema)
      throws IOException {
    this.partition = partition;
    this.name = name;
    Map<String, byte[]> constants =
        Map.of(
            Schemas.PARTITION_PATH, nullableString(partition),
            Schemas.FILE_NAME, nullableString(name.toString()));
    OutputStream out = storage.create(stagedPath);
    try {
      this.parquet = new ParquetWriter(out, Schemas.withMetaColumns(rowSchema), constants);
    } catch (RuntimeException e) {
      try (out) {
        throw e;
      }
    }
  }

  private static byte[] nullableString(String text) {
    DatumOutput out = new DatumOutput();
    out.writeLong(VALUE_BRANCH);
    out.writeString(text);
    return out.toByteArray();
  }

  public void write(Bytes key, Bytes commitTime, Bytes row) throws IOException {
    write(key, commitTime, Bytes.NONE, row);
  }

  /** The same for a row that may have an encoded {@link LogPosition}. */
  public void write(Bytes key, Bytes commitTime, Bytes logPosition, Bytes row) throws IOException {
    datum.clear();
    datum.writeLong(VALUE_BRANCH);
    datum.writeBytes(commitTime);
    LogPosition.writeColumn(logPosition, datum);
    datum.writeLong(VALUE_BRANCH);
    datum.writeBytes(key);
    datum.writeRaw(row);
    parquet.write(datum.view(view));
    keys.add(key);
    records++;
  }

  /** Completes and closes the file, which is then durable. */
  public DataFile finish() throws IOException {
    Map<String, String> footer = new HashMap<>(keys.toFooter());
    // Spark refuses dates before 1582 unless this entry says that the calendar is that of Spark 3.
    footer.put("org.apache.spark.version", "3.1.0");
    parquet.finish(footer);
    close();
    return new DataFile(partition, name, parquet.length(), parquet.footerChecksum(), records);
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      parquet.close();
    }
  }
}
