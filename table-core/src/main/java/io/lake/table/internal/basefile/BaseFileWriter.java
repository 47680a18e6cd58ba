package io.lake.table.internal.basefile;

import io.lake.table.internal.layout.DataFile;
import io.lake.table.internal.layout.FileName;
import io.lake.table.internal.parquet.ParquetLayout;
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
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;

/** Writes a base file. Closing it unfinished leaves a partial file at the staged path. */
public final class BaseFileWriter implements Closeable {
  final ParquetLayout layout;
  final ParquetWriter parquet;
  private final String partition;
  private final FileName name;
  private final KeyFilterBuilder keys = new KeyFilterBuilder();
  private final DatumOutput meta = new DatumOutput();
  private final Bytes view = new Bytes();
  private long records;
  private boolean closed;

  /**
   * @param sortColumns those whose pages get bounds. The caller brings the rows in their order.
   */
  public BaseFileWriter(
      Storage storage,
      String stagedPath,
      String partition,
      FileName name,
      Schema rowSchema,
      List<String> sortColumns)
      throws IOException {
    this.partition = partition;
    this.name = name;
    this.layout =
        new ParquetLayout(
            Schemas.withMetaColumns(rowSchema),
            Map.of(
                Schemas.PARTITION_PATH, MetaColumns.datum(partition),
                Schemas.FILE_NAME, MetaColumns.datum(name.toString())),
            sortColumns.isEmpty() ? Set.of() : MetaColumns.indexed(sortColumns),
            true);
    OutputStream out = storage.create(stagedPath);
    try {
      this.parquet = new ParquetWriter(out, layout);
    } catch (RuntimeException e) {
      try (out) {
        throw e;
      }
    }
  }

  public void write(Bytes key, Bytes commitTime, Bytes row) throws IOException {
    parquet.write(metaOf(key, commitTime, Bytes.NONE), row);
    count(key);
  }

  /** Completes and closes the file, which is then durable. */
  public DataFile finish() throws IOException {
    Map<String, String> footer = new HashMap<>(keys.toFooter());
    footer.putAll(MetaColumns.CALENDAR);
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

  /** The part of a datum that precedes the user's columns; valid until the next call. */
  Bytes metaOf(Bytes key, Bytes commitTime, Bytes logPosition) {
    meta.clear();
    MetaColumns.write(commitTime, meta);
    LogPosition.writeColumn(logPosition, meta);
    MetaColumns.write(key, meta);
    return meta.view(view);
  }

  /** Takes the key of a row that reaches {@link #parquet} sooner or later. */
  void count(Bytes key) {
    keys.add(key);
    records++;
  }
}
