package io.lake.table.internal.parquet;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumInput;
import io.lake.table.spi.data.DatumOutput;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.storage.Storage.InputFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** A file's validated footer, which locates its column chunks. */
final class Footer {
  /** {@code PAR1}, little-endian. */
  static final int MAGIC = 0x31524150;

  static final String CREATED_BY = "lake-parquet version 1.0.0";

  /** A version, a colon, and eight hex digits of CRC-32C for each column chunk in file order. */
  static final String CHECKSUMS_KEY = "lake.chunk.checksums";

  private static final String CHECKSUMS_VERSION = "1:";
  private static final int ENCRYPTED_MAGIC = 0x45524150;
  private static final int TAIL = 8;

  private final InputFile file;
  private final FileMetaData meta;
  private final long dataEnd;
  private final long rowCount;
  private final SchemaNode root;
  private final List<SchemaNode> columns;
  private final Map<String, String> pairs = new HashMap<>();
  private final int @Nullable [] checksums;

  private final PageIndex pageIndex;

  /** A range of the file's bytes. */
  record Extent(long start, long end) {
    int length() {
      return Math.toIntExact(end - start);
    }
  }

  static String formatChecksums(List<Integer> checksums) {
    return checksums.stream()
        .map(crc -> HexFormat.of().toHexDigits(crc.intValue()))
        .collect(Collectors.joining("", CHECKSUMS_VERSION, ""));
  }

  static Footer read(InputFile file, OptionalLong checksum) throws IOException {
    long length = file.length();
    if (length < Integer.BYTES + TAIL) {
      throw new MalformedDataException(length + " bytes are too few for a Parquet file");
    }
    byte[] ends = new byte[Integer.BYTES + TAIL];
    file.readFully(0, ends, 0, Integer.BYTES);
    file.readFully(length - TAIL, ends, Integer.BYTES, TAIL);
    if (Binary.intAt(ends, 0) == ENCRYPTED_MAGIC && Binary.intAt(ends, 8) == ENCRYPTED_MAGIC) {
      throw encrypted();
    }
    if (Binary.intAt(ends, 0) != MAGIC || Binary.intAt(ends, 8) != MAGIC) {
      throw new MalformedDataException(
          "it does not start and end with PAR1, so it is cut short or is not Parquet");
    }
    int size = Binary.intAt(ends, 4);
    if (size <= 0 || size > Math.min(length - ends.length, Limits.BYTES)) {
      throw new MalformedDataException("its footer cannot be " + size + " bytes long");
    }
    byte[] bytes = new byte[size];
    long start = length - TAIL - size;
    file.readFully(start, bytes, 0, size);
    if (checksum.isPresent() && checksum.getAsLong() != Bytes.crc32c(bytes, size)) {
      throw new MalformedDataException("its footer does not match its checksum");
    }
    DatumInput in = new DatumInput().reset(bytes, 0, size);
    return new Footer(file, Thrift.read(in, new FileMetaData(), "its footer"), start);
  }

  private Footer(InputFile file, FileMetaData meta, long dataEnd) {
    if (meta.isSetEncryption_algorithm()) {
      throw encrypted();
    }
    this.file = file;
    this.meta = meta;
    this.dataEnd = dataEnd;
    this.root = SchemaNode.parse(meta.getSchema());
    this.columns = root.leaves().toList();
    if (meta.isSetKey_value_metadata()) {
      meta.getKey_value_metadata().stream()
          .filter(KeyValue::isSetValue)
          .forEach(pair -> pairs.put(pair.getKey(), pair.getValue()));
    }
    long rows = 0;
    for (RowGroup group : meta.getRow_groups()) {
      rows += group.getNum_rows();
      if (group.getNum_rows() < 0 || rows < 0 || group.getColumnsSize() != columns.size()) {
        throw new MalformedDataException("a row group does not fit the schema");
      }
    }
    // Some writers leave the total at zero.
    if (rows != meta.getNum_rows() && meta.getNum_rows() != 0) {
      throw new MalformedDataException(
          "its row groups hold " + rows + " rows, not " + meta.getNum_rows());
    }
    this.rowCount = rows;
    // A tool that rewrites a file may copy the pairs, which then describe other chunks.
    this.checksums =
        CREATED_BY.equals(meta.getCreated_by())
            ? parseChecksums(
                pairs.getOrDefault(CHECKSUMS_KEY, ""),
                (long) meta.getRow_groupsSize() * columns.size())
            : null;
    this.pageIndex =
        new PageIndex(
            file,
            meta.getRow_groups(),
            dataEnd,
            checksums == null ? null : pairs.get(PageIndex.KEY));
  }

  private static int[] parseChecksums(String text, long chunks) {
    int start = CHECKSUMS_VERSION.length();
    if (!text.startsWith(CHECKSUMS_VERSION)) {
      throw new LakeException(
          "The Parquet file's checksums are "
              + Text.quote(text)
              + ", but this Lake reads version 1. Upgrade Lake.");
    }
    if (text.length() != start + 8 * chunks
        || !text.chars().skip(start).allMatch(HexFormat::isHexDigit)) {
      throw new MalformedDataException("its footer does not hold a checksum for each column chunk");
    }
    return IntStream.range(0, (int) chunks)
        .map(i -> HexFormat.fromHexDigits(text, start + 8 * i, start + 8 * i + 8))
        .toArray();
  }

  private static LakeException encrypted() {
    return new LakeException("Encrypted Parquet is not supported. Decrypt the file first.");
  }

  SchemaNode root() {
    return root;
  }

  List<SchemaNode> columns() {
    return columns;
  }

  Map<String, String> pairs() {
    return Collections.unmodifiableMap(pairs);
  }

  long rows() {
    return rowCount;
  }

  int rowGroups() {
    return meta.getRow_groupsSize();
  }

  long rows(int rowGroup) {
    return meta.getRow_groups().get(rowGroup).getNum_rows();
  }

  long uncompressedBytes(int rowGroup) {
    return meta.getRow_groups().get(rowGroup).getTotal_byte_size();
  }

  SparkCalendar calendar() {
    Map<String, String> all = new HashMap<>(pairs);
    if (meta.isSetKey_value_metadata()) {
      meta.getKey_value_metadata().forEach(pair -> all.putIfAbsent(pair.getKey(), ""));
    }
    return SparkCalendar.of(all::get);
  }

  /** Whether the column's statistics follow the order of its type. */
  boolean isOrdered(SchemaNode column) {
    return column.element().getType() != Type.INT96
        && meta.getColumn_ordersSize() == columns.size()
        && meta.getColumn_orders().get(column.column()).isSetTYPE_ORDER();
  }

  ColumnMetaData chunk(int rowGroup, SchemaNode column) {
    ColumnChunk chunk = meta.getRow_groups().get(rowGroup).getColumns().get(column.column());
    if (chunk.isSetFile_path() && !chunk.getFile_path().isEmpty()) {
      throw column.unsupported("is stored in another file");
    }
    if (!chunk.isSetMeta_data() || chunk.getMeta_data().getType() != column.element().getType()) {
      throw new MalformedDataException(
          "a chunk of column " + column.label() + " does not fit the schema");
    }
    return chunk.getMeta_data();
  }

  /** Where a column chunk lies in the file. */
  Extent extent(int rowGroup, SchemaNode column) {
    ColumnMetaData chunk = chunk(rowGroup, column);
    long start = chunk.getData_page_offset();
    if (chunk.getDictionary_page_offset() > 0 && chunk.getDictionary_page_offset() < start) {
      start = chunk.getDictionary_page_offset();
    }
    long length = chunk.getTotal_compressed_size();
    if (start < Integer.BYTES || length < 0 || length > dataEnd - start) {
      throw new MalformedDataException(
          "a chunk of column " + column.label() + " lies outside the file");
    }
    if (length > 1 << 30) {
      throw column.unsupported("has more than 1 GiB in one row group");
    }
    return new Extent(start, start + length);
  }

  /** Replaces the buffer's content with part of the file, and returns its array. */
  byte[] read(Extent extent, DatumOutput buffer) throws IOException {
    buffer.clear();
    buffer.reserve(extent.length());
    file.readFully(extent.start(), buffer.array(), 0, extent.length());
    return buffer.array();
  }

  /** Checks a column chunk against its checksum, if it has one. */
  void checkChunk(int rowGroup, SchemaNode column, Bytes content) {
    if (checksums != null
        && checksums[rowGroup * columns.size() + column.column()] != content.crc32c()) {
      throw new MalformedDataException(
          "column " + column.label() + " does not match its checksum in row group " + rowGroup);
    }
  }

  /** The checked content of a row group's chunks, by column. Only for a file that Lake wrote. */
  List<Bytes> readRowGroup(int rowGroup, DatumOutput buffer) throws IOException {
    List<Extent> chunks = columns.stream().map(column -> extent(rowGroup, column)).toList();
    long start = chunks.stream().mapToLong(Extent::start).min().orElseThrow();
    long end = chunks.stream().mapToLong(Extent::end).max().orElseThrow();
    byte[] content = read(new Extent(start, end), buffer);
    List<Bytes> views = new ArrayList<>();
    for (SchemaNode column : columns) {
      Extent chunk = chunks.get(column.column());
      views.add(new Bytes().set(content, (int) (chunk.start() - start), chunk.length()));
      checkChunk(rowGroup, column, views.get(column.column()));
    }
    return views;
  }

  boolean isLakesOwn() {
    return checksums != null;
  }

  PageIndex pageIndex() {
    return pageIndex;
  }
}
