package io.lake.table.internal.parquet;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.DatumOutput;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.parquet.format.BoundaryOrder;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/**
 * One column's finished pages in the current row group, with their dictionary and statistics. It
 * works a page at a time, in loops whose data fits the processor's cache.
 */
final class ChunkBuilder {
  /** Buffers that the columns of a file take turns to use. */
  static final class Scratch {
    private final DatumOutput page = new DatumOutput();
    final Compressor compressor = new Compressor();
    private int[] ids = new int[0];
  }

  private final SchemaNode column;
  private final boolean lasting;
  private final Scratch scratch;
  private final Deque<Bytes> parts = new ArrayDeque<>();
  private final List<PageLocation> pages = new ArrayList<>();
  private final Set<Encoding> encodings = EnumSet.of(Encoding.RLE);
  private final BoundsBuilder bounds;

  /** Null if the column is not indexed, or one of its pages has no bounds. */
  private @Nullable ColumnIndex pageBounds;

  private DictionaryBuilder dictionary;
  private boolean tryDictionary;
  private long entries;
  private long nulls;
  private long compressedBytes;
  private long uncompressedBytes;

  ChunkBuilder(SchemaNode column, ParquetLayout layout, Scratch scratch) {
    this.column = column;
    this.lasting = layout.lasting();
    this.scratch = scratch;
    this.bounds = new BoundsBuilder(column);
    this.dictionary = new DictionaryBuilder(column.width());
    this.tryDictionary = column.element().getType() != Type.BOOLEAN;
    if (lasting && column.path().size() == 1 && layout.indexed().contains(column.name())) {
      pageBounds = new ColumnIndex().setBoundary_order(BoundaryOrder.UNORDERED);
    }
  }

  long memoryBytes() {
    return compressedBytes + dictionary.memoryBytes();
  }

  /** Adds a page, whose first row has this position in the row group. */
  void addPage(PlainColumn page, long firstRow) {
    DatumOutput plain = page.plain;
    int values = page.entries - page.nulls;
    writeLevels(page.repetitions, page.definitions, page.entries);
    tryDictionary =
        tryDictionary && (values > 0 ? encodeIds(plain, values) : dictionary.size() > 0);
    if (pageBounds != null) {
      addPageBounds(pageBounds, page);
    } else if (lasting && !tryDictionary) {
      bounds.add(plain.array(), values);
    }
    Bytes tail = Bytes.NONE;
    // Readers expect no dictionary page after a plain one, so nulls alone keep the dictionary.
    if (tryDictionary) {
      RunEncoder.write(scratch.ids, values, writeIdWidth(), scratch.page);
    } else if (column.element().getType() == Type.BOOLEAN) {
      packBooleans(plain.array(), values);
    } else {
      tail = plain.view(new Bytes());
    }
    addDataPage(firstRow, page.entries, page.nulls, tail);
  }

  /** Adds the only page, in which every row repeats the column's one entry. */
  void addConstantPage(PlainColumn value, int rows) {
    int level = value.definitions.get(0);
    writeLevels(value.repetitions, new LevelBuffer(column.definition(), level), rows);
    tryDictionary = value.nulls == 0;
    if (tryDictionary) {
      if (!encodeIds(value.plain, 1)) {
        throw new IllegalArgumentException("The constant is too long for " + column.label());
      }
      RunEncoder.writeRepeated(0, rows, writeIdWidth(), scratch.page);
    }
    pageBounds = null;
    addDataPage(0, rows, value.nulls * rows, Bytes.NONE);
  }

  Chunk finish() {
    ColumnMetaData meta = new ColumnMetaData().setData_page_offset(0);
    Chunk chunk = new Chunk(meta, parts, pages, pageBounds);
    if (dictionary.size() > 0) {
      bounds.add(dictionary.entries().array(), dictionary.size());
      List<Bytes> dataPages = List.copyOf(parts);
      long dataBytes = compressedBytes;
      parts.clear();
      scratch.page.clear();
      seal(
          new PageHeader()
              .setType(PageType.DICTIONARY_PAGE)
              .setDictionary_page_header(
                  new DictionaryPageHeader(dictionary.size(), Encoding.PLAIN_DICTIONARY)),
          dictionary.entries().view(new Bytes()));
      parts.addAll(dataPages);
      chunk.moveBy(compressedBytes - dataBytes);
      meta.setDictionary_page_offset(0);
    }
    meta.setType(column.element().getType())
        .setEncodings(List.copyOf(encodings))
        .setPath_in_schema(column.path())
        .setCodec(CompressionCodec.ZSTD)
        .setNum_values(entries)
        .setTotal_uncompressed_size(uncompressedBytes)
        .setTotal_compressed_size(compressedBytes);
    if (lasting) {
      meta.setStatistics(bounds.toStatistics(nulls));
    }
    return chunk;
  }

  private void writeLevels(LevelBuffer repetitions, LevelBuffer definitions, int count) {
    scratch.page.clear();
    repetitions.writeTo(scratch.page, count);
    definitions.writeTo(scratch.page, count);
  }

  private void addPageBounds(ColumnIndex index, PlainColumn page) {
    BoundsBuilder own = new BoundsBuilder(column);
    own.add(page.plain.array(), page.entries - page.nulls);
    bounds.add(own);
    Statistics statistics = own.toStatistics(page.nulls);
    if (statistics.isSetMin_value()) {
      index.addToNull_pages(false);
      index.addToNull_counts(page.nulls);
      index.addToMin_values(statistics.bufferForMin_value());
      index.addToMax_values(statistics.bufferForMax_value());
    } else {
      pageBounds = null;
    }
  }

  /** A dictionary is kept if its first page repeats enough values, and until it is full. */
  private boolean encodeIds(DatumOutput plain, int count) {
    if (scratch.ids.length < count) {
      scratch.ids = new int[count];
    }
    boolean first = dictionary.size() == 0;
    if (dictionary.encode(
        plain.array(), count, scratch.ids, first ? count / 2 + 1 : Integer.MAX_VALUE)) {
      return true;
    }
    if (first) {
      dictionary = new DictionaryBuilder(column.width());
    }
    return false;
  }

  private int writeIdWidth() {
    int bitWidth = Math.max(1, Binary.bitWidth(dictionary.size() - 1));
    scratch.page.writeByte(bitWidth);
    return bitWidth;
  }

  private void packBooleans(byte[] values, int count) {
    for (int from = 0; from < count; from += Byte.SIZE) {
      int bits = 0;
      for (int i = Math.min(count, from + Byte.SIZE) - 1; i >= from; i--) {
        bits = bits << 1 | values[i];
      }
      scratch.page.writeByte(bits);
    }
  }

  private void addDataPage(long firstRow, int entryCount, int nullCount, Bytes tail) {
    Encoding encoding = tryDictionary ? Encoding.PLAIN_DICTIONARY : Encoding.PLAIN;
    entries += entryCount;
    nulls += nullCount;
    encodings.add(encoding);
    long start = compressedBytes;
    seal(
        new PageHeader()
            .setType(PageType.DATA_PAGE)
            .setData_page_header(
                new DataPageHeader(entryCount, encoding, Encoding.RLE, Encoding.RLE)),
        tail);
    pages.add(new PageLocation(start, (int) (compressedBytes - start), firstRow));
  }

  /** Compresses a page, which is the scratch page and then the tail. */
  private void seal(PageHeader header, Bytes tail) {
    long size = (long) scratch.page.size() + tail.length();
    Limits.checkBytes("page", size);
    List<Bytes> content = scratch.compressor.compress(scratch.page, tail);
    int compressed = content.stream().mapToInt(Bytes::length).sum();
    byte[] head =
        Thrift.toBytes(
            header.setUncompressed_page_size((int) size).setCompressed_page_size(compressed));
    parts.add(Bytes.of(head));
    parts.addAll(content);
    compressedBytes += (long) head.length + compressed;
    uncompressedBytes += head.length + size;
  }
}
