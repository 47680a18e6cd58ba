package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.MalformedDataException;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import org.apache.avro.Schema;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.ColumnOrder;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TypeDefinedOrder;

/**
 * Writes Avro binary rows as a Zstandard-compressed Parquet file. It holds one compressed row group
 * in memory. After an exception the file cannot be finished.
 */
public final class ParquetWriter implements Closeable {
  private static final long ROW_GROUP_BYTES = 32 << 20;
  private static final int PAGE_ROWS = 16_384;

  private final OutputStream out;
  private final Schema schema;
  private final long rowGroupBytes;
  private final int pageInputBytes;
  private final List<SchemaElement> elements;
  private final List<ColumnWriter> columns;
  private final BitSet constantColumns = new BitSet();
  private final Shredder[] fields;
  private final DatumInput in = new DatumInput();
  private final List<RowGroup> rowGroups = new ArrayList<>();
  private final List<Integer> checksums = new ArrayList<>();
  private long position;
  private long rowsInGroup;
  private int rowsInPage;
  private long bytesInPage;
  private long footerChecksum;
  private boolean usable = true;

  public ParquetWriter(OutputStream out, Schema schema) {
    this(out, schema, Map.of());
  }

  /**
   * A writer whose rows leave out some columns, because they are the same throughout.
   *
   * @param constants the Avro datum of each such column, which must be a short string or null
   */
  public ParquetWriter(OutputStream out, Schema schema, Map<String, byte[]> constants) {
    this(out, schema, constants, ROW_GROUP_BYTES);
  }

  ParquetWriter(
      OutputStream out, Schema schema, Map<String, byte[]> constants, long rowGroupBytes) {
    this.out = out;
    this.schema = schema;
    this.rowGroupBytes = rowGroupBytes;
    this.elements = SchemaWriter.elementsOf(schema);
    SchemaNode root = SchemaNode.parse(elements);
    ChunkBuilder.Scratch scratch = new ChunkBuilder.Scratch();
    this.columns = root.leaves().map(leaf -> new ColumnWriter(leaf, scratch)).toList();
    this.pageInputBytes = (int) Math.min(rowGroupBytes / 4, (1 << 20) + 16_384L * columns.size());
    List<Shredder> varying = new ArrayList<>();
    for (Schema.Field field : schema.getFields()) {
      SchemaNode node = root.child(field.pos());
      Shredder shredder = new Shredder(field.schema(), node, columns);
      byte[] constant = constants.get(field.name());
      if (constant == null) {
        varying.add(shredder);
      } else {
        shredder.write(in.reset(Bytes.of(constant)), 0);
        constantColumns.set(node.column());
      }
    }
    this.fields = varying.toArray(Shredder[]::new);
  }

  public void write(Bytes datum) throws IOException {
    begin();
    in.reset(datum);
    for (Shredder field : fields) {
      field.write(in, 0);
    }
    if (in.remaining() != 0) {
      throw new MalformedDataException(
          "a row has " + in.remaining() + " bytes after its last column");
    }
    bytesInPage += datum.length();
    if (++rowsInPage == PAGE_ROWS || bytesInPage >= pageInputBytes) {
      Limits.checkBytes("row", datum.length());
      endPages();
      if (columns.stream().mapToLong(ColumnWriter::memoryBytes).sum() >= rowGroupBytes) {
        endRowGroup();
      }
    }
    usable = true;
  }

  /** Completes the file, with these pairs in its footer, and flushes the stream. */
  public void finish(Map<String, String> footer) throws IOException {
    begin();
    endPages();
    endRowGroup();
    Map<String, String> pairs = new TreeMap<>(footer);
    pairs.put("parquet.avro.schema", schema.toString());
    pairs.put(Footer.CHECKSUMS_KEY, Footer.formatChecksums(checksums));
    long rows = rowGroups.stream().mapToLong(RowGroup::getNum_rows).sum();
    byte[] bytes =
        Thrift.toBytes(
            new FileMetaData(1, elements, rows, rowGroups)
                .setCreated_by(Footer.CREATED_BY)
                .setColumn_orders(
                    Collections.nCopies(
                        columns.size(), ColumnOrder.TYPE_ORDER(new TypeDefinedOrder())))
                .setKey_value_metadata(
                    pairs.entrySet().stream()
                        .map(pair -> new KeyValue(pair.getKey()).setValue(pair.getValue()))
                        .toList()));
    Limits.checkBytes("footer", bytes.length);
    footerChecksum = Bytes.crc32c(bytes, bytes.length);
    out.write(bytes);
    position += bytes.length;
    writeInt(bytes.length);
    writeInt(Footer.MAGIC);
    out.flush();
  }

  /** The length of the finished file. */
  public long length() {
    return position;
  }

  /** The CRC-32C of the finished file's footer, which holds that of each column chunk. */
  public long footerChecksum() {
    return footerChecksum;
  }

  /** Closes the stream, finished or not. */
  @Override
  public void close() throws IOException {
    usable = false;
    out.close();
  }

  /** A call that fails may leave the columns at different rows, so only success allows another. */
  private void begin() {
    if (!usable) {
      throw new IllegalStateException("The Parquet writer has finished or failed");
    }
    usable = false;
  }

  private void endPages() {
    if (rowsInPage == 0) {
      return;
    }
    for (int i = 0; i < columns.size(); i++) {
      if (constantColumns.get(i)) {
        columns.get(i).endConstantPage(rowsInPage);
      } else {
        columns.get(i).endPage();
      }
    }
    rowsInGroup += rowsInPage;
    rowsInPage = 0;
    bytesInPage = 0;
  }

  private void endRowGroup() throws IOException {
    if (position == 0) {
      writeInt(Footer.MAGIC);
    }
    if (rowsInGroup == 0) {
      return;
    }
    long start = position;
    long uncompressed = 0;
    List<ColumnChunk> chunks = new ArrayList<>();
    for (ColumnWriter column : columns) {
      CRC32C crc = new CRC32C();
      ColumnMetaData meta = column.endChunk(new CheckedOutputStream(out, crc), position);
      checksums.add((int) crc.getValue());
      chunks.add(new ColumnChunk().setFile_offset(position).setMeta_data(meta));
      position += meta.getTotal_compressed_size();
      uncompressed += meta.getTotal_uncompressed_size();
    }
    rowGroups.add(
        new RowGroup(chunks, uncompressed, rowsInGroup)
            .setFile_offset(start)
            .setTotal_compressed_size(position - start));
    rowsInGroup = 0;
  }

  private void writeInt(int value) throws IOException {
    byte[] bytes = new byte[Integer.BYTES];
    Binary.putInt(bytes, 0, value);
    out.write(bytes);
    position += bytes.length;
  }
}
